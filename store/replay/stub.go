package replay

import (
	"gridis/store"
	"gridis/store/list"
)

// Stub makes the changes that build a stand-in for an entry: one of the same kind and deadline, with next to
// nothing in it. A command that only overwrites the entry, or adds to it, does to the stub what it would to the entry.
func Stub(e *store.Entry, emit func(*store.Change)) {
	named := func(c store.Change) {
		c.Kind, c.DB, c.Key = e.Kind(), e.DB(), e.Key()
		emit(&c)
	}
	switch {
	case e.Kind() == store.String:
		named(store.Change{Op: store.OpPut})
	case e.Kind() == store.List:
		named(store.Change{Op: list.OpInsert})
	case e.Object() == nil:
		Whole(e, emit)
		return
	default:
		copier, copied := types[e.Kind()].newCopier(), false
		for done := false; !done && !copied; {
			done = copier.Step(*e, 1, func(c store.Change) {
				named(c)
				copied = true
			})
		}
	}
	copyDeadline(e, emit)
}

// FromStub turns a change to an entry's Stub into the same change to the entry, which has not been cleared meanwhile.
func FromStub(e store.Entry, c *store.Change) {
	if c.Kind == store.List && c.Op == list.OpInsert && c.N > 0 {
		c.N = int64((&list.List{Entry: e}).Len()) // the stub's tail is the list's
	}
}
