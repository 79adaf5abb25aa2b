package tenant

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"gridis/internal/share"
	"gridis/store"
)

// baseBytes is about what a tenant costs before it holds anything.
const baseBytes = 16 << 10

// Overhead is the memory that a tenant holds outside its shards. Anything new that holds some must be added
// here and to OverheadBytes. Indexes count in the shards, and clients in Buffers.
type Overhead struct{ Users, Keysets, Code, Timers, Journals, Tracking, Logs, Intents, Replies, Cursors int64 }

// Overhead takes no lock.
func (t *Tenant) Overhead() Overhead {
	return Overhead{
		Users: t.Users.Bytes(), Keysets: t.Keysets.Bytes(), Code: t.Lua.Bytes(), Timers: t.Timers.Bytes(),
		Journals: t.Journals.Bytes(), Tracking: t.Tracking.Bytes() + t.Watches.Bytes(), Logs: t.Slowlog.Bytes() + t.HotKeys.Bytes() + t.Users.Log.Bytes(),
		Intents: t.Intents.Bytes(), Replies: t.Replies.Bytes(), Cursors: t.Cursors.Bytes(),
	}
}

// A NamedSize is one use of a tenant's memory, under its name in INFO.
type NamedSize struct {
	Name  string
	Bytes int64
}

// Sizes lists all but Code, which INFO gives with the other figures of scripts.
func (o Overhead) Sizes() []NamedSize {
	return []NamedSize{
		{"mem_users", o.Users}, {"mem_keysets", o.Keysets}, {"mem_timers", o.Timers}, {"mem_journals", o.Journals}, {"mem_tracking", o.Tracking},
		{"mem_logs", o.Logs}, {"mem_intents", o.Intents}, {"mem_once_replies", o.Replies}, {"mem_cursors", o.Cursors},
	}
}

// OverheadBytes is the sum of Overhead, and of what the tenant's clients have taken of the room for its data.
func (t *Tenant) OverheadBytes() int64 {
	// Every write under a limit comes here, so it makes no Overhead.
	return baseBytes + t.Users.Bytes() + t.Keysets.Bytes() + t.Lua.Bytes() + t.Timers.Bytes() + t.Journals.Bytes() +
		t.Tracking.Bytes() + t.Watches.Bytes() + t.Slowlog.Bytes() + t.HotKeys.Bytes() + t.Users.Log.Bytes() + t.Intents.Bytes() + t.Replies.Bytes() +
		t.Cursors.Bytes() + t.clients.borrowed.Load()
}

// memory is a tenant's limit: its own reservation, or else a pool that it shares.
type memory struct {
	pool     *pool
	reserved atomic.Int64
	overhead atomic.Int64 // the OverheadBytes last charged to the store's account
	peak     atomic.Int64
	fitted   atomic.Int64 // the limit that fitToLimit last applied

	// goal, unless 0, is what maintenance must evict down to because the pool has shrunk.
	goal       atomic.Int64
	exhausted  atomic.Bool   // the last sampling found nothing to evict
	compacting atomic.Uint32 // the shard that writers are compacting
}

// pool is the part of maxmemory that no tenant has reserved. Tenants with no MAXMEMORY share it.
type pool struct {
	share.Pool
	maxMemory, reserved int64 // guarded by the default tenant's locks
}

// MaxMemory is the most that the tenant may hold, or 0 for no limit. Others may share it.
func (t *Tenant) MaxMemory() int64 {
	if reserved := t.memory.reserved.Load(); reserved != 0 {
		return reserved
	}
	return t.memory.pool.Size()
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

// Room is how much more the tenant may hold, and is negative if it is over a limit. With none it is share.Unlimited.
func (t *Tenant) Room() int64 { return t.RoomIn(t.Store.Led()) }

// RoomIn is Room for a write to some shards. In a cluster, every member that holds them has a say.
func (t *Tenant) RoomIn(shards store.Shards) int64 {
	if t.cluster() == nil {
		return t.roomHere()
	}
	return -t.tightest(cmp.Or(shards, store.AllShards)).excess
}

// roomHere goes by MaxMemory alone.
func (t *Tenant) roomHere() int64 {
	if t.MaxMemory() == 0 {
		return share.Unlimited
	}
	if reserved := t.memory.reserved.Load(); reserved != 0 {
		return reserved - t.TotalMemory()
	}
	t.UsedMemory() // brings the overhead up to date
	return t.Store.Account().Share.Room()
}

// Slack is how far one transaction may take the tenant past its limit.
func (t *Tenant) Slack() int64 { return max(t.MaxMemory()/10, 1<<20) }

// IndexRoom implements query.Memory. Each member builds its own indexes, so only its own limit counts.
func (t *Tenant) IndexRoom() int64 { return t.roomHere() + t.Slack() }

// outOfMemory reports whether the tenant has no room.
func (t *Tenant) outOfMemory() bool { return t.roomHere() < 0 }

// FarOverMemory reports whether the tenant has used its Slack too. That stops even the writes
// that Redis allows without bound when memory is full, such as those of allow-oom scripts.
func (t *Tenant) FarOverMemory() bool { return t.Room() < -t.Slack() }

// usedByOthers is the part of MaxMemory that other tenants hold, or are guaranteed.
func (t *Tenant) usedByOthers() int64 {
	return max(t.MaxMemory()-t.roomHere()-t.Store.Account().Used(), 0)
}

// fitToLimit bounds what the tenant can do without, so that none of it can leave its keys no room.
func (t *Tenant) fitToLimit() {
	limit := t.MaxMemory()
	if t.memory.fitted.Swap(limit) == limit {
		return
	}
	part := func(divisor int64) int64 {
		const leastBytes = 64 << 10
		if limit == 0 {
			return share.Unlimited
		}
		return max(limit/divisor, leastBytes)
	}
	t.Journals.SetMaxBytes(part(2))
	t.Lua.Scripts.SetMaxCachedBytes(part(8))
	t.Tracking.SetMaxBytes(part(8))
	t.Slowlog.SetMaxBytes(part(32))
	t.Users.Log.SetMaxBytes(part(32))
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
		t.Store.Account().Share.Join(&r.pool.Pool)
	} else {
		t.Store.Account().Share.Join(nil)
	}
	if before := t.memory.reserved.Swap(bytes); before != bytes {
		t.memory.goal.Store(0)
		r.pool.reserved += bytes - before
		r.resizePool()
	}
	t.fitToLimit()
}

// resizePool recomputes the pool's size. If the pool is now overfull, each tenant in it must evict the
// same fraction of what it has beyond its guarantee.
func (r *Registry) resizePool() {
	r.member.limit.Store(r.pool.maxMemory)
	r.recount(r.pool.reserved)
	for _, t := range r.All() {
		if t.memory.reserved.Load() == 0 && t.outOfMemory() {
			t.memory.goal.Store(t.Store.Account().Share.Fair())
		}
	}
}
