package store

import "slices"

// expiryHold keeps a transaction that only reads from deleting what has expired. The keys and fields
// are expired as usual, so that no command sees them, and are put back before the transaction commits.
type expiryHold struct {
	on    bool
	open  bool   // it has a savepoint, from before the first expiry
	depth int    // of the savepoints, when that was opened
	mark  uint64 // what Tx.Mark is, as long as expiry has made the only changes
}

// HoldExpiry makes this transaction leave expired keys and fields in the store, though out of its sight.
// A transaction that also writes deletes them after all, since its changes may depend on their being gone.
func (tx *Tx) HoldExpiry() { tx.hold = expiryHold{on: true, mark: tx.Mark()} }

// expireUndoably is expire under a hold.
func (e *Entry) expireUndoably() {
	tx, counts := e.tx, &e.shard.counts
	if !tx.hold.open {
		tx.hold.open, tx.hold.depth = true, tx.savepoints
		tx.Savepoint()
	}
	before, mark := *counts, tx.Mark()
	tx.OnUndo(0, func() {
		counts.Expired, counts.ExpiredElements, counts.Changes = before.Expired, before.ExpiredElements, before.Changes
	})
	e.expire()
	tx.hold.mark += tx.Mark() - mark
}

// endHold puts back what has expired, unless the transaction has made changes of its own.
func (tx *Tx) endHold() {
	switch {
	case !tx.hold.open:
	case tx.deliberate || tx.Changed(tx.hold.mark):
		tx.Release()
	default:
		messages := slices.DeleteFunc(slices.Clone(tx.changes), func(c Change) bool { return c.Op != OpMiss && c.Op != OpPublish })
		tx.Rollback(Savepoint{})
		tx.changes = append(tx.changes, messages...)
	}
	tx.hold = expiryHold{}
}
