package store

// Observer sees one Tx's entries as they were, which change records cannot show.
// To forget what a rollback undoes, it uses Tx.OnUndo.
type Observer interface {
	// Changing is called before each change to an entry, which may not exist yet. It must not write.
	Changing(e Entry, op Op, event string)
	// Replacing is called before a database is flushed, or with another swapped. It may write.
	Replacing(db, other int)
	// Committing is called as each transaction ends. It may write.
	Committing()
}

// Observe gives each of the store's transactions an Observer from now on. It needs
// the lock of every shard that the Observer has anything to do in yet. Only the first call counts.
func (tx *Tx) Observe(newObserver func(*Tx) Observer) {
	tx.store.newObserver.CompareAndSwap(nil, &newObserver)
}

// Observer returns the transaction's own, or nil if the store is not observed.
func (tx *Tx) Observer() Observer {
	if tx.observer == nil {
		if newObserver := tx.store.newObserver.Load(); newObserver != nil {
			tx.observer = (*newObserver)(tx)
		}
	}
	return tx.observer
}
