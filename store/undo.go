package store

import "slices"

// Savepoint is a point in a transaction that it can go back to. While one is
// open, each change saves what it overwrites, and nothing is freed.
type Savepoint struct {
	undo, garbage, changes int
	mark                   uint64
}

// Savepoint opens one, which Release or Rollback must close. They nest.
func (tx *Tx) Savepoint() Savepoint {
	s := Savepoint{len(tx.undo), len(tx.garbage), len(tx.changes), tx.Mark()}
	if tx.savepoints == 0 {
		tx.outermost = s
	}
	tx.savepoints++
	return s
}

// Release closes the innermost savepoint and keeps the changes made since.
func (tx *Tx) Release() {
	tx.savepoints--
	if tx.savepoints > 0 {
		return
	}
	for _, free := range tx.garbage {
		free()
	}
	clear(tx.undo)
	clear(tx.garbage)
	tx.undo, tx.garbage = recycle(tx.undo), recycle(tx.garbage)
}

// Rollback closes the innermost savepoint, and undoes and forgets the changes made since.
func (tx *Tx) Rollback(to Savepoint) {
	for _, undo := range slices.Backward(tx.undo[to.undo:]) {
		undo()
		tx.Work(1)
	}
	for i := range tx.locked.All() {
		tx.store.shards[i].epoch++
	}
	clear(tx.undo[to.undo:])
	clear(tx.garbage[to.garbage:])
	tx.undo, tx.garbage, tx.changes = tx.undo[:to.undo], tx.garbage[:to.garbage], tx.changes[:to.changes]
	tx.Release()
}

// Try runs work under a savepoint, and undoes it if it fails.
func (tx *Tx) Try(work func() error) error {
	savepoint := tx.Savepoint()
	err := work()
	if err != nil {
		tx.Rollback(savepoint)
	} else {
		tx.Release()
	}
	return err
}

// CanAbort reports whether all that has been written since mark can be undone. Keys that a read has expired stay so.
func (tx *Tx) CanAbort(mark uint64) bool {
	uncovered := tx.Mark()
	if tx.savepoints > 0 {
		uncovered = tx.outermost.mark
	}
	return uncovered == mark || tx.locked == 0 || !tx.deliberate && tx.access&Writes == 0
}

// Abort closes every savepoint of a transaction that cannot go on, and undoes what they cover. It needs CanAbort.
func (tx *Tx) Abort() {
	if tx.savepoints > 0 {
		tx.savepoints, tx.hold.open = 1, false
		tx.Rollback(tx.outermost)
	}
}

// Depth is the number of open savepoints.
func (tx *Tx) Depth() int { return tx.savepoints }

// Unwind forgets the savepoints that a panic has left open above a depth. The one at that depth must be rolled back.
func (tx *Tx) Unwind(depth int) {
	if tx.hold.open && tx.hold.depth >= depth {
		depth++ // the hold's is closed when the transaction ends
	}
	tx.savepoints = depth
}

// Undoable reports whether a savepoint is open. If so, whoever changes an
// Object or a definition must call OnUndo. Records look after themselves.
func (tx *Tx) Undoable() bool { return tx.savepoints > 0 }

// OnUndo adds a step that reverses the change about to be made, and holds
// about savedBytes to do so. Steps run newest first, and must not use the Tx.
func (tx *Tx) OnUndo(savedBytes int, undo func()) {
	const stepBytes = 64
	tx.undo = append(tx.undo, undo)
	tx.heldBytes += stepBytes + savedBytes
}

// HeldBytes is about how much memory the transaction's changes and undo steps hold.
func (tx *Tx) HeldBytes() int {
	const changeBytes = 112
	return tx.heldBytes + changeBytes*len(tx.changes)
}
