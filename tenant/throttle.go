package tenant

import (
	"sync/atomic"
	"time"
)

// burst is how much of its rate an idle tenant may save up.
const burst = 100 * time.Millisecond

// Throttle enforces MAXOPS. It gives each command the next free time slot, so a tenant's clients are slowed in the
// order in which they ask, and none is refused.
type Throttle struct {
	spacing atomic.Int64 // nanoseconds from one command to the next, or 0 for no limit
	next    atomic.Int64 // nanoseconds since began
	waits   atomic.Int64
	began   time.Time
}

// Active reports whether there is a limit.
func (th *Throttle) Active() bool { return th.spacing.Load() != 0 }

// Reserve takes the next free time slot, and returns how long to wait for it. A wait too short to be worth a sleep is
// 0: later commands make up for it.
func (th *Throttle) Reserve() time.Duration {
	now := int64(time.Since(th.began))
	for {
		next := th.next.Load()
		turn := max(next, now-int64(burst))
		if !th.next.CompareAndSwap(next, turn+th.spacing.Load()) {
			continue
		}
		if wait := time.Duration(turn - now); wait >= time.Millisecond {
			th.waits.Add(1)
			return wait
		}
		return 0
	}
}

// Waits counts the commands that were held back.
func (th *Throttle) Waits() int64 { return th.waits.Load() }

func (th *Throttle) setRate(perSecond int64) {
	var spacing int64
	if perSecond > 0 {
		spacing = max(int64(time.Second)/perSecond, 1)
	}
	if th.spacing.Swap(spacing) != spacing {
		th.next.Store(0)
	}
}
