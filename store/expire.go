package store

import (
	"gridis/store/alloc"
	"gridis/store/table"
)

// expire deals with an entry that is due: a deadline is the last millisecond of its life.
func (e *Entry) expire() {
	if IsStaged(e.db) || e.tx.store.Follows() && !e.tx.hold.on {
		return
	}
	if !e.tx.led.Covers(1<<e.shardIndex) || e.isFenced() {
		return
	}
	if e.expired() {
		e.DeleteAs(EventExpired)
		e.shard.counts.Expired++
		return
	}
	e.tx.store.options.ExpireElements(*e)
	e.current()
}

func (e *Entry) isFenced() bool {
	fenced := e.tx.store.options.Fenced
	return fenced != nil && fenced(e.key)
}

func (e *Entry) expired() bool {
	deadline := e.record.deadline()
	return deadline != 0 && deadline < e.tx.now
}

// CountExpiredElement adds to Counts.ExpiredElements.
func (e *Entry) CountExpiredElement() { e.shard.counts.ExpiredElements++ }

// expect lowers the time at which Due next says yes.
func (s *Store) expect(due int64) {
	for earliest := s.earliest.Load(); due < earliest && !s.earliest.CompareAndSwap(earliest, due); {
		earliest = s.earliest.Load()
	}
}

// Due reports whether any key may be due.
func (s *Store) Due(now int64) bool { return s.earliest.Load() < now }

// BeginExpiry makes Due false. The caller must go on to call ExpireSome on every
// shard until it reports no more, or else PostponeExpiry.
func (s *Store) BeginExpiry() { s.earliest.Store(table.Never) }

// PostponeExpiry makes Due true.
func (s *Store) PostponeExpiry() { s.expect(0) }

// ExpireSome expires a bounded number of a locked shard's keys that are due,
// and reports whether there are more.
func (tx *Tx) ExpireSome(shardIndex int) (more bool) {
	if !tx.led.Covers(1 << shardIndex) {
		return false
	}
	if tx.store.Follows() {
		return false
	}
	regionsLeft := 16
	var buffer [64]table.Slot
	for db, sp := range tx.store.shards[shardIndex].spaces() {
		if IsStaged(db) {
			continue
		}
		dueAt := func(ref alloc.Ref) int64 { return sp.record(ref).due() }
		for ; sp.deadlines.Earliest() < tx.now; regionsLeft-- {
			if regionsLeft == 0 {
				return true
			}
			for _, slot := range sp.deadlines.TakeDue(buffer[:0], &sp.keys, tx.now, dueAt) {
				e := tx.entryAt(shardIndex, db, slot)
				e.key = tx.Keep(e.key)
				if e.isFenced() {
					const retryMillis = 100
					sp.deadlines.Note(&sp.keys, e.hash, tx.now+retryMillis)
					continue
				}
				e.expire()
			}
		}
		tx.store.expect(sp.deadlines.Earliest())
	}
	return false
}
