package hash

import (
	"gridis/store"
	"gridis/store/pack"
)

// Copier is the store.Copier of hashes. The zero Copier has copied nothing.
type Copier struct{ cursor uint64 }

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	h := Hash{e}
	cp.cursor = h.Scan(cp.cursor, count, func(p pack.Pair) {
		emit(store.Change{Op: OpSet, Field: p.Field, Value: p.Value, N: p.Deadline})
	})
	return cp.cursor == 0
}

// Follow implements store.Copier. A field that is still to come is overwritten when it does.
func (*Copier) Follow(c store.Change, emit func(store.Change)) bool {
	emit(c)
	return true
}
