package tenant

import (
	"sync"
	"time"
)

// overLimit is the last run of samples that have found a tenant over its memory limit. A run of one lasts no time.
type overLimit struct {
	mu          sync.Mutex
	first, last time.Time
}

// timeOverLimit takes a sample. Maintenance calls it, since a reading for each command would be shared by all cores.
func (t *Tenant) timeOverLimit(now time.Time) {
	o, over := &t.overLimit, t.MaxMemory() != 0 && t.outOfMemory()
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case !over:
		o.first, o.last = time.Time{}, time.Time{}
	case o.first.IsZero():
		o.first, o.last = now, now
	default:
		t.Stats.Update(0, func(totals *Totals) { totals.OverLimit += now.Sub(o.last) })
		o.last = now
	}
}

// OverLimitFor is how long the tenant has been over its memory limit, or 0 if it is not.
func (t *Tenant) OverLimitFor() time.Duration {
	o := &t.overLimit
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.last.Sub(o.first)
}
