package store

// Widen adds shards to the transaction under way, if it can without waiting: they may be out of order.
// It also fails if the shards' leadership, or what must be recorded of changes, is no longer as it was at Lock,
// or if they have been written at a later time than the transaction's, whose clock would then seem to run backwards.
func (tx *Tx) Widen(shards Shards) bool {
	var taken Shards
	later := false
	for i := range (shards &^ tx.locked).All() {
		if tx.heldUp&(1<<i) != 0 || !tx.store.shards[i].lock.tryLock() {
			break
		}
		taken |= 1 << i
		later = later || tx.store.shards[i].writtenAfter(tx.now)
	}
	if later || !(tx.locked | taken).Covers(shards) || tx.store.Led() != tx.led || tx.store.placement.Load() != tx.placement || !tx.lockedWith.covers(tx.store.demanded()) {
		tx.store.unlock(taken)
		return false
	}
	before := tx.Usage().Used
	tx.locked |= taken
	tx.widenedBytes += tx.Usage().Used - before
	tx.countsBefore.Add(tx.store.counts(taken))
	return true
}

// writtenAfter allows for clocks that lag by a millisecond.
func (sh *shard) writtenAfter(now int64) bool {
	const longestTransaction = 1 << 20 // what seems further ahead is from an earlier turn of the 32 bits
	ahead := sh.writtenAt - uint32(now)
	return sh.writtenAt != 0 && 1 < ahead && ahead < longestTransaction
}

// UsedBytes is for measuring growth: the difference of two readings is what the transaction has added between them, even if it has widened.
func (tx *Tx) UsedBytes() int64 { return tx.Usage().Used - tx.widenedBytes }

// BeginAttempt opens a savepoint, which Release or Retract must close.
func (tx *Tx) BeginAttempt() Savepoint {
	tx.countsBefore = tx.Counts()
	return tx.Savepoint()
}

// Undo is Rollback for work whose changes will be adopted later. Its lookups count now, and its changes then.
func (tx *Tx) Undo(attempt Savepoint) {
	lookups := tx.Counts()
	lookups.subtract(tx.countsBefore)
	tx.Retract(attempt)
	lookups.Changes = 0
	tx.store.shards[tx.locked.First()].counts.Add(lookups)
}

// Retract is Rollback for work that is to be done again, and so also takes back what it has added to the Counts.
func (tx *Tx) Retract(attempt Savepoint) {
	tx.Rollback(attempt)
	added := tx.Counts()
	added.subtract(tx.countsBefore)
	if tx.locked != 0 {
		tx.store.shards[tx.locked.First()].counts.subtract(added) // only their sum has a meaning
	}
}
