package query

import (
	"gridis/query/attribute"
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/stream"
)

// observer is one Tx's store.Observer. It notes how an entry was before its first
// change, and compares that with how it is only when it must, so the cost does
// not depend on how many records a command makes or on what they say.
type observer struct {
	registry *Registry
	tx       *store.Tx
	view     attribute.View

	unindexed writeSet[[]byte] // see appendRanks
	ranks     attribute.Ranks
	buffer    []byte
	item      []byte

	used      writeSet[usage]
	unchecked writeSet[[]byte] // see appendConstrained
	ended     writeSet[Claim]  // the claims of entries that have been deleted

	changing    writeSet[opening]
	transitions []Transition
	overflowed  map[overflow]bool

	made derived
}

// observerOf needs a registry that has had a keyset.
func observerOf(tx *store.Tx) *observer { return tx.Observer().(*observer) }

// Changing implements store.Observer.
func (o *observer) Changing(e store.Entry, op store.Op, event string) {
	c, live := o.registry.catalog.Load(), !o.tx.Replaying() && !store.IsStaged(e.DB())
	_, settled := o.tx.Adopted()
	derives := live && !settled // otherwise the records have all that follows from the change
	if derives && (op == store.OpMoveOut || op == store.OpDelete && event != "") {
		o.noteEnd(&e)
	}
	if c == nil || op >= stream.OpIdempotence && e.Kind() == store.Stream {
		return
	}
	if derives && len(c.constrained) > 0 && event != store.EventExpired && event != store.EventEvicted {
		o.noteConstrained(c, &e)
	}
	if op == store.OpRenew || op == hash.OpDeadline && e.Kind() == store.Hash {
		return
	}
	if derives && !o.tx.Store().Follows() && len(c.expiring) > 0 {
		o.noteWrite(c, &e, op, event)
	}
	if op == store.OpDeadline {
		return
	}
	o.noteRanks(c, &e)
	if live && o.registry.listener != nil {
		o.openTransitions(c, &e, event)
	}
}

// Replacing implements store.Observer.
func (o *observer) Replacing(db, other int) {
	o.settle()
	o.replaceClaims(db, other)
	if !o.tx.Replaying() && o.registry.listener != nil {
		o.noteCleared(db, other)
		if other != db {
			o.noteCleared(other, db)
		}
	}
}

// Committing implements store.Observer.
func (o *observer) Committing() {
	o.settle()
	o.made, o.unchecked = derived{}, writeSet[[]byte]{}
	if len(o.transitions) > 0 {
		transitions := o.transitions
		o.transitions, o.overflowed = nil, nil
		o.registry.listener.Changed(o.tx, transitions)
	}
}

// settle deals with every entry noted so far.
func (o *observer) settle() {
	if len(o.used.lines)+len(o.unindexed.lines)+len(o.changing.lines)+len(o.ended.lines) == 0 {
		return
	}
	o.applyPolicies()
	o.forgetEnded()
	o.updateIndexes()
	o.closeTransitions()
	o.view.Release()
	if cap(o.buffer) > 1<<12 {
		o.buffer, o.item = nil, nil
	}
}

// pace passes on the work that the view has done.
func (o *observer) pace() {
	o.tx.Work(o.view.Work)
	o.view.Work = 0
}
