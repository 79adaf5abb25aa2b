package store

// Widen adds shards to the transaction under way, if it can without waiting: they may be out of order.
// It also fails if the shards' leadership, or what must be recorded of changes, is no longer as it was at Lock.
func (tx *Tx) Widen(shards Shards) bool {
	var taken Shards
	for i := range (shards &^ tx.locked).All() {
		if tx.heldUp&(1<<i) != 0 || !tx.store.shards[i].lock.tryLock() {
			break
		}
		taken |= 1 << i
	}
	if !(tx.locked | taken).Covers(shards) || tx.store.Led() != tx.led || !tx.lockedWith.covers(tx.store.demanded()) {
		tx.store.unlock(taken)
		return false
	}
	tx.locked |= taken
	tx.countsBefore.Add(tx.store.counts(taken))
	return true
}

// BeginAttempt opens a savepoint, which Release or Retract must close.
func (tx *Tx) BeginAttempt() Savepoint {
	tx.countsBefore = tx.Counts()
	return tx.Savepoint()
}

// Retract is Rollback for work that is to be done again, and so also takes back what it has added to the Counts.
func (tx *Tx) Retract(attempt Savepoint) {
	tx.Rollback(attempt)
	added := tx.Counts()
	added.subtract(tx.countsBefore)
	tx.store.shards[tx.locked.First()].counts.subtract(added) // only their sum has a meaning
}
