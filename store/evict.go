package store

import (
	"sync"
	"sync/atomic"

	"gridis/store/alloc"
	"gridis/store/table"
)

// Victim is a key that a Survey has chosen. No lock is held in between, so it is spared if it is used meanwhile.
type Victim struct {
	worth int64
	slot  table.Slot
	use   use
	db    uint16
	shard uint8
}

// Shard is what Evict needs locked.
func (v Victim) Shard() Shards { return 1 << v.shard }

// victims is the last survey's choice. They are taken one by one, so no more goes than must.
type victims struct {
	population atomic.Int64 // keys that it chose among

	mu    sync.Mutex
	queue []Victim
	next  int
}

func (vs *victims) replace(chosen []Victim) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	vs.queue, vs.next = append(vs.queue[:0], chosen...), 0
}

// NextVictim reports false if it is time for another Survey.
func (s *Store) NextVictim() (Victim, bool) {
	vs := &s.victims
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.next == len(vs.queue) {
		return Victim{}, false
	}
	vs.next++
	return vs.queue[vs.next-1], true
}

// Evict deletes a victim, unless it has gone or been used since it was chosen.
func (tx *Tx) Evict(v Victim) {
	policy, sp := tx.store.Policy(), tx.store.shards[v.shard].space(int(v.db))
	if !tx.led.Covers(v.Shard()) || sp.evictable(policy) == 0 || sp.keys.Find(v.slot.Hash(), func(ref alloc.Ref) bool { return ref == v.slot.Ref() }) == 0 {
		return
	}
	if tx.store.Follows() {
		return
	}
	e := tx.entryAt(int(v.shard), int(v.db), v.slot)
	if e.record.lastUse() != v.use || e.isFenced() || e.isPinned() || policy.volatile() && e.record.deadline() == 0 {
		return
	}
	e.key = tx.Keep(e.key)
	if e.expired() {
		e.expire()
		return
	}
	e.DeleteAs(EventEvicted)
	e.shard.counts.Evicted++
	if policy.CountsFrequency() || policy.keepsHeat() {
		sp.ghosts.fit(sp.heap, sp.keys.Len())
		sp.ghosts.remember(sp.heap, e.hash, v.use.uses(policy, tx.seconds()))
	} else {
		sp.ghosts.drop(sp.heap)
	}
}

func (e *Entry) isPinned() bool {
	pinned := e.tx.store.options.Pinned
	return pinned != nil && pinned(e.key)
}
