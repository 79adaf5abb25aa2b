package store

// An attempt is a savepoint that covers the Counts too, so that work which is done twice is counted once.

// BeginAttempt opens a savepoint, which Release, Undo or Retract must close.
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
	tx.store.shards[tx.locked.First()].counts.add(lookups)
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
