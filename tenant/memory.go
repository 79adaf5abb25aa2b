package tenant

import (
	"fmt"
	"gridis/store"
	"sync/atomic"
)

// baseBytes is about what a tenant costs before it holds anything.
const baseBytes = 16 << 10

// OverheadBytes is the memory that the tenant holds outside its shards. Anything new that holds some must be added
// here. Indexes count in the shards.
func (t *Tenant) OverheadBytes() int64 {
	return baseBytes + t.Users.Bytes() + t.Lua.Bytes() + t.Timers.Bytes() + t.Journals.Bytes()
}

// memory is a tenant's limit: its own reservation, or else a pool that it shares.
type memory struct {
	pool     *pool
	reserved atomic.Int64
	overhead atomic.Int64 // the OverheadBytes last charged to the store's account
	peak     atomic.Int64

	// goal, unless 0, is what maintenance must evict down to because the pool has shrunk.
	goal       atomic.Int64
	exhausted  atomic.Bool   // the last sampling found nothing to evict
	compacting atomic.Uint32 // the shard that writers are compacting
}

// pool is the part of maxmemory that no tenant has reserved. Tenants with no MAXMEMORY share it.
type pool struct {
	size atomic.Int64 // 0 if there is no limit
	_    [56]byte     // padding: every command reads size, and many write used
	used atomic.Int64

	maxMemory, reserved int64 // guarded by the default tenant's locks
}

// MaxMemory is the most that the tenant may hold, or 0 for no limit. Others may share it.
func (t *Tenant) MaxMemory() int64 {
	if reserved := t.memory.reserved.Load(); reserved != 0 {
		return reserved
	}
	return t.memory.pool.size.Load()
}

// UsedMemory is what counts against MaxMemory. It takes no lock, and may be up to 1% too high.
func (t *Tenant) UsedMemory() int64 {
	account := t.Store.Account()
	if overhead := t.OverheadBytes(); overhead != t.memory.overhead.Load() {
		t.memory.overhead.Store(overhead)
		account.SetBeside(overhead)
	}
	return account.Used()
}

// PeakMemory records used, and returns the highest value recorded so far.
func (t *Tenant) PeakMemory(used int64) int64 {
	for {
		if peak := t.memory.peak.Load(); used <= peak || t.memory.peak.CompareAndSwap(peak, used) {
			return max(peak, used)
		}
	}
}

// OutOfMemory reports whether the tenant, with any that share its limit, is over it.
func (t *Tenant) OutOfMemory() bool {
	limit := t.MaxMemory()
	return limit != 0 && t.UsedMemory()+t.usedByOthers() > limit
}

// FarOverMemory reports whether the tenant is a quarter, and at least 16 MB, over its limit. That stops even the writes
// that Redis allows without bound when memory is full, such as those of allow-oom scripts.
func (t *Tenant) FarOverMemory() bool {
	limit := t.MaxMemory()
	return limit != 0 && t.UsedMemory()+t.usedByOthers()-limit > max(limit/4, 16<<20)
}

func (t *Tenant) usedByOthers() int64 {
	if t.memory.reserved.Load() != 0 {
		return t.correction(store.AllShards) // its own shards on other members
	}
	return max(t.memory.pool.used.Load()-t.Store.Account().Used(), 0)
}

// UsedMemory is the sum over all tenants.
func (r *Registry) UsedMemory() (bytes int64) {
	for _, t := range r.All() {
		bytes += t.UsedMemory()
	}
	return bytes
}

// CheckMaxMemory reports why the server's limit cannot be this.
func (r *Registry) CheckMaxMemory(bytes int64) error {
	return checkFit(r.pool.reserved, r.capacity(bytes))
}

// SetMaxMemory sets the server's limit, or with 0 removes it. It must have passed CheckMaxMemory.
func (r *Registry) SetMaxMemory(bytes int64) {
	r.pool.maxMemory = bytes
	r.resizePool()
}

func checkFit(reserved, maxMemory int64) error {
	if maxMemory != 0 && reserved > maxMemory {
		return fmt.Errorf("the tenants' MAXMEMORY would add up to %d bytes, and maxmemory to only %d", reserved, maxMemory)
	}
	return nil
}

// reserve gives a tenant memory of its own, or with 0 a place in the pool.
func (r *Registry) reserve(t *Tenant, bytes int64) {
	t.UsedMemory() // brings the account's overhead up to date
	if bytes == 0 {
		t.Store.Account().AddTo(&r.pool.used)
	} else {
		t.Store.Account().AddTo(nil)
	}
	if before := t.memory.reserved.Swap(bytes); before != bytes {
		t.memory.goal.Store(0)
		r.pool.reserved += bytes - before
		r.resizePool()
	}
}

// resizePool recomputes the pool's size. If the pool is now overfull, each tenant in it must evict the
// same fraction of its memory.
func (r *Registry) resizePool() {
	used, size := r.pool.used.Load(), r.sizePool()
	if size == 0 || used <= size {
		return
	}
	for _, t := range r.All() {
		if t.memory.reserved.Load() == 0 {
			t.memory.goal.Store(1 + int64(float64(t.UsedMemory())*float64(size)/float64(used)))
		}
	}
}
