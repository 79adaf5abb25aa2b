package tenant

import (
	"math/bits"
	"math/rand/v2"

	"gridis/resp"
	"gridis/store"
)

// ErrOutOfMemory refuses a command that may use more memory.
const ErrOutOfMemory resp.Error = "OOM command not allowed when used memory > 'maxmemory'."

// MakeRoom comes before a command that may use more memory, with no lock held. It
// evicts the tenant's own keys, each in a transaction of its own, until it is within its limit.
func (tx *Tx) MakeRoom() error {
	if t := tx.tenant; t.cluster() == nil && t.Store.Fragmented() == 0 && t.roomHere() >= 0 {
		return nil
	}
	return tx.MakeRoomFor(0)
}

// MakeRoomFor is MakeRoom that goes on until so many bytes are free.
func (tx *Tx) MakeRoomFor(bytes int64) error {
	t, evictUntilFit := tx.tenant, tx.evictHere
	if t.cluster() != nil {
		evictUntilFit = tx.evictInCluster
	}
	evicted, err := evictUntilFit(bytes)
	if err != nil {
		return err
	}
	// Writes and evictions fragment the slabs faster than maintenance compacts them, so writers must help, or the
	// memory held would exceed the limit.
	for steps := 4 + evicted/4; steps > 0 && t.wastesMemory(); steps-- {
		if err := tx.compact(); err != nil {
			return err
		}
	}
	return nil
}

// evictHere is evictInCluster for a single node.
func (tx *Tx) evictHere(bytes int64) (steps int, err error) {
	t := tx.tenant
	for ; t.roomHere() < bytes; steps++ {
		// If there could never be room, our keys would be lost for nothing.
		if t.usedByOthers()+bytes >= t.MaxMemory() {
			return steps, ErrOutOfMemory
		}
		if err := tx.evict(store.AllShards); err != nil {
			return steps, err
		}
	}
	return steps, nil
}

// MakeRoomForClients evicts until the tenant's clients may take so many more bytes.
func (tx *Tx) MakeRoomForClients(bytes int64) error {
	t := tx.tenant
	if !t.lendsToClients() || t.MaxMemory() == 0 {
		return ErrClientMemory
	}
	return tx.MakeRoomFor(t.withMargin(bytes) - max(t.sharedClientRoom(), 0))
}

// Trim comes before a command that needs no more memory. It evicts a few keys if the tenant alone is over its limit.
// Another tenant's writes to a shared pool must not evict this one's keys.
func (tx *Tx) Trim() {
	const few = 256
	t := tx.tenant
	for n := 0; n < few && t.Store.Account().Used() > t.MaxMemory() && t.mayEvict() && t.isOverAlone(); n++ {
		if t.memory.exhausted.Load() || tx.evictOwn(t.isOverAlone) != nil {
			return
		}
	}
}

func (t *Tenant) isOverAlone() bool { return t.ownUse() > t.MaxMemory() }

// evictOwn takes one step of eviction from the shards that the tenant's own limit covers.
func (tx *Tx) evictOwn(needed func() bool) error {
	return tx.evictAmong(tx.tenant.limitedShards(), tx.tenant.MaxMemory(), needed)
}

func (t *Tenant) mayEvict() bool {
	return t.MaxMemory() != 0 && t.Store.Led() != 0 && t.Store.Policy() != store.NoEviction && !t.Pause.Active()
}

// mustEvict reports whether the tenant must evict even if no command comes.
func (t *Tenant) mustEvict() bool {
	if !t.mayEvict() {
		return false
	}
	used, goal := t.ownUse(), t.memory.goal.Load()
	if goal != 0 && (used <= goal || !t.outOfMemory()) {
		t.memory.goal.CompareAndSwap(goal, 0)
		goal = 0
	}
	return goal != 0 || used > t.MaxMemory()
}

// evict evicts the next candidate key, or if there is none samples some shards for more.
func (tx *Tx) evict(among store.Shards) error {
	s := tx.tenant.Store
	if s.Policy() == store.NoEviction {
		return ErrOutOfMemory
	}
	victim, found := s.NextVictim()
	if !found {
		return tx.sampleVictims(among)
	}
	if !among.Covers(victim.Shard()) {
		return nil // it was chosen for another limit
	}
	tracker := tx.Tracker
	tx.Tracker = nil // the client did not cause the eviction, so NOLOOP must not hide it
	err := tx.Run(victim.Shard(), func() {
		before := tx.Usage().Used
		tx.Evict(victim)
		tx.evictedBytes += max(before-tx.Usage().Used, 0)
	})
	tx.Tracker = tracker
	return err
}

func (tx *Tx) sampleVictims(among store.Shards) error {
	var survey store.Survey
	first := rand.IntN(store.ShardCount) // ties go to the first key seen, so vary the first shard
	for i := range store.ShardCount {
		shard := (first + i) % store.ShardCount
		if !(among & tx.tenant.Store.Led()).Covers(1 << shard) {
			continue
		}
		if err := tx.Run(1<<shard, func() { tx.Survey(&survey, shard) }); err != nil {
			return err
		}
	}
	found := tx.tenant.Store.Nominate(&survey)
	tx.tenant.memory.exhausted.Store(!found)
	if !found {
		return ErrOutOfMemory
	}
	tx.tenant.clusterMemory.worth.Store(tx.Worth(&survey))
	return nil
}

// wastesMemory reports whether holes in slabs take the tenant well past its limit.
func (t *Tenant) wastesMemory() bool {
	if t.Store.Fragmented() == 0 {
		return false
	}
	used, held := t.Store.Account().Used(), t.Store.Account().Held()
	return held > used+used/8 && held+t.usedByOthers() > t.MaxMemory()
}

// compact takes one step of slab compaction. It keeps to one shard until that is done, since slabs
// come free only near the end.
func (tx *Tx) compact() error {
	compacting := &tx.tenant.memory.compacting
	last := int(compacting.Load())
	shard := (last + bits.TrailingZeros32(bits.RotateLeft32(uint32(tx.tenant.Store.Fragmented()), -last))) % store.ShardCount
	return tx.Run(1<<shard, func() {
		if !tx.CompactSome(shard) {
			shard++
		}
		compacting.Store(uint32(shard))
	})
}
