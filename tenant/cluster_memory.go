package tenant

import (
	"slices"
	"sync"
	"sync/atomic"

	"gridis/internal/share"
	"gridis/store"
)

// In a cluster, a write must fit twice. One copy of all the tenant's shards must be within its MAXMEMORY. And each
// member that has a replica of the written shards must have room for its copy of them, whether it leads or follows.
//
// A shard's size is always taken from its leader. A follower's copy lags, so evicting by it would evict too much.

// Unlimited is the Allowance of a member without maxmemory.
const Unlimited = share.Unlimited

// Cluster is what the limits on memory need from the other members. RegistryOptions.Log implements it in a cluster.
type Cluster interface {
	// Held is the tenant's shards of which this member has a replica.
	Held(*Tenant) store.Shards
	// Capacity is how much data, counted once, the cluster can hold if each member has maxMemory.
	Capacity(maxMemory int64) int64
	// KeptLogBytes is the log that this member keeps in memory for replicas that are behind.
	KeptLogBytes() int64
	// Refresh brings the tenant's Remote up to date. It waits for the other members.
	Refresh(*Tenant)
	// Evict has whichever leader of some shards has the least valued keys evict a batch, and updates the tenant's
	// Remote. It reports false if none has anything to evict. It waits for the other members.
	Evict(t *Tenant, among store.Shards, bytes int64, needed func() bool) bool
}

// Remote is what the other members have reported of a tenant. Once shared it is never changed.
type Remote struct {
	Sizes    [store.ShardCount]int64 // as the shards' leaders have them
	Replicas []Replica
}

// Replica is the part of a tenant that one member holds.
type Replica struct {
	Shards store.Shards
	// Allowance is the most that the tenant may use there, given what else the member holds.
	Allowance int64
}

// clusterMemory is a tenant's part of memberMemory.
type clusterMemory struct {
	member *memberMemory
	remote atomic.Pointer[Remote]
	own    atomic.Int64 // its part of memberMemory.reservedUse
	worth  atomic.Int64 // of the keys that the last survey nominated
}

// memberMemory divides a member's maxmemory between the pool and the rest.
type memberMemory struct {
	cluster Cluster // nil on a single node

	mu          sync.Mutex // orders recounts
	limit       atomic.Int64
	reservedUse atomic.Int64 // what is held here outside the pool, as of the last recount
}

// SetRemote takes the other members' latest figures.
func (t *Tenant) SetRemote(r *Remote) { t.clusterMemory.remote.Store(r) }

func (t *Tenant) cluster() Cluster { return t.clusterMemory.member.cluster }

// SizeOf is the size of one copy of some shards, wherever they are.
func (t *Tenant) SizeOf(shards store.Shards) int64 {
	remote := t.clusterMemory.remote.Load()
	if remote == nil {
		return t.Store.Account().UsedBy(shards)
	}
	led := t.Store.Led()
	bytes := t.Store.Account().UsedBy(shards & led)
	for i := range (shards &^ led).All() {
		bytes += remote.Sizes[i]
	}
	return bytes
}

// TotalMemory is one copy of all that the tenant holds, on all members. It is what MAXMEMORY limits.
func (t *Tenant) TotalMemory() int64 { return t.UsedMemory() + t.correction(store.AllShards) }

// correction is what to add to UsedMemory to have it count just some shards, as their leaders have them.
func (t *Tenant) correction(shards store.Shards) int64 {
	led := t.Store.Led()
	if t.cluster() == nil || led == store.AllShards {
		return 0
	}
	return t.SizeOf(shards&^led) - t.Store.Account().UsedBy(^led)
}

// limitedShards is those that MaxMemory limits: a reservation covers the cluster, and a pool one member.
func (t *Tenant) limitedShards() store.Shards {
	if t.cluster() == nil || t.memory.reserved.Load() != 0 {
		return store.AllShards
	}
	return t.cluster().Held(t)
}

// ownUse is the tenant's own part of what counts against MaxMemory.
func (t *Tenant) ownUse() int64 { return t.UsedMemory() + t.correction(t.limitedShards()) }

// Allowance is the most that the tenant may use on this member, given what else the member holds.
func (t *Tenant) Allowance() int64 {
	member := t.clusterMemory.member
	switch limit := member.limit.Load(); {
	case limit == 0:
		return Unlimited
	case t.memory.reserved.Load() == 0:
		return t.MaxMemory() - t.usedByOthers()
	default:
		return limit - t.memory.pool.Used() - member.reservedUse.Load() + t.clusterMemory.own.Load()
	}
}

// A shortage is a limit, and how far some of a tenant's shards are over it. Evicting from any other would not help.
type shortage struct {
	among         store.Shards
	limit, excess int64
	// local says that nothing that another member reports has a part in it.
	local bool
}

// tightest finds the limit that leaves the least room for a write to some shards.
func (t *Tenant) tightest(written store.Shards) shortage {
	t.UsedMemory() // brings the overhead up to date
	overhead, led := t.memory.overhead.Load(), t.Store.Led()
	worst, size := shortage{excess: -Unlimited}, int64(0)
	sized := store.Shards(0)
	consider := func(among store.Shards, limit int64, here bool) {
		if limit == Unlimited || among&written == 0 {
			return
		}
		if among != sized {
			sized, size = among, t.SizeOf(among)
		}
		if excess := size + overhead - limit; excess > worst.excess {
			worst = shortage{among, limit, excess, here && led.Covers(among)}
		}
	}
	if reserved := t.memory.reserved.Load(); reserved != 0 {
		consider(store.AllShards, reserved, true)
	}
	consider(t.cluster().Held(t), t.Allowance(), true)
	if remote := t.clusterMemory.remote.Load(); remote != nil {
		for _, replica := range remote.Replicas {
			consider(replica.Shards, replica.Allowance, false)
		}
	}
	return worst
}

// IsOutgrowing reports whether the tenant has used half of what it may on some member that holds one of some shards.
// It never has if its MAXMEMORY fits there.
func (t *Tenant) IsOutgrowing(shards store.Shards) bool {
	replicas := []Replica{{t.cluster().Held(t), t.Allowance()}}
	if remote := t.clusterMemory.remote.Load(); remote != nil {
		replicas = append(replicas, remote.Replicas...)
	}
	quota := t.memory.reserved.Load()
	return slices.ContainsFunc(replicas, func(r Replica) bool {
		return r.Shards&shards != 0 && (quota == 0 || quota > r.Allowance) && t.SizeOf(r.Shards) > r.Allowance/2
	})
}

// evictInCluster evicts until the shards that the transaction will write have room for bytes more, on every replica.
// It returns the number of steps that took.
func (tx *Tx) evictInCluster(bytes int64) (steps int, err error) {
	t, written := tx.tenant, tx.RequireLeader
	if written == 0 {
		written = store.AllShards // a change of definitions, or a command that goes shard by shard
	}
	isShort := func() bool { return t.tightest(written).excess+bytes > 0 }
	for refreshed := false; ; steps++ {
		s := t.tightest(written)
		if s.excess+bytes <= 0 {
			return steps, nil
		}
		// If others have filled the member by themselves, our keys would be lost for nothing.
		err = ErrOutOfMemory
		if s.limit > bytes {
			err = tx.evictAmong(s.among, s.limit, isShort)
		}
		if err == ErrOutOfMemory && !refreshed && !s.local {
			// Another member may have freed memory since it last reported.
			tx.Detach()
			t.cluster().Refresh(t)
			refreshed, err = true, nil
		}
		if err != nil {
			return steps, err
		}
	}
}

// evictAmong takes one step of eviction from some shards, which share a limit. If other members lead some of them,
// the step is a batch, so that few writes wait for a round trip. needed says whether it is still called for.
func (tx *Tx) evictAmong(among store.Shards, limit int64, needed func() bool) error {
	const batchesPerLimit, minBatchBytes, maxBatchBytes = 128, 4 << 10, 1 << 20
	t := tx.tenant
	if t.cluster() == nil || t.Store.Led().Covers(among) || t.Store.Policy() == store.NoEviction {
		return tx.evict(among)
	}
	tx.Detach()
	found := t.cluster().Evict(t, among, min(max(limit/batchesPerLimit, minBatchBytes), maxBatchBytes), needed)
	t.memory.exhausted.Store(!found)
	if !found {
		return ErrOutOfMemory
	}
	return nil
}

// EvictBatch serves Cluster.Evict. It evicts about bytes from those of some shards that this member leads, or with 0
// only surveys them. It returns the worth of the keys that are next, and reports false if there are none.
func (t *Tenant) EvictBatch(pacer store.Pacer, among store.Shards, bytes int64) (worth int64, more bool) {
	if t.Store.Policy() == store.NoEviction || t.Pause.Active() {
		return 0, false
	}
	tx := t.NewTx(pacer)
	var err error
	if bytes == 0 {
		err = tx.sampleVictims(among)
	}
	for err == nil && tx.evictedBytes < bytes {
		err = tx.evict(among)
	}
	return t.clusterMemory.worth.Load(), err == nil
}

// capacity is what the tenants' reservations may add up to.
func (r *Registry) capacity(maxMemory int64) int64 {
	if r.member.cluster == nil {
		return maxMemory
	}
	return r.member.cluster.Capacity(maxMemory)
}

// checkReservation reports why a tenant's MAXMEMORY cannot change. It may always fall, even in a cluster that has
// lost members and so holds less than has been reserved.
func (r *Registry) checkReservation(from, to int64) error {
	if to <= from {
		return nil
	}
	return checkFit(r.pool.reserved-from+to, r.capacity(r.pool.maxMemory))
}

// Recount works out again how much of this member's maxmemory is left for the pool. A cluster calls it regularly.
func (r *Registry) Recount() { r.recount(0) }

// recount sizes the pool. On a single node the reservations are withheld from it whole. In a cluster each is withheld
// in proportion to the shards that are held here, or by what those use if that is more. So are the near caches, and
// the log that is kept for others.
func (r *Registry) recount(reserved int64) {
	m := &r.member
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cluster != nil {
		used := m.cluster.KeptLogBytes()
		reserved = used
		for _, t := range r.All() {
			var own int64
			if quota := t.memory.reserved.Load(); quota != 0 {
				own = t.Store.Account().Used()
				reserved += max(own, quota/store.ShardCount*int64(m.cluster.Held(t).Len()))
			}
			t.clusterMemory.own.Store(own)
			cached := t.Near().Bytes()
			reserved, used = reserved+cached, used+own+cached
		}
		m.reservedUse.Store(used)
	}
	var size int64
	if limit := m.limit.Load(); limit != 0 {
		size = max(limit-reserved, 1)
	}
	r.pool.Resize(size)
	for _, t := range r.All() {
		t.fitToLimit()
	}
}
