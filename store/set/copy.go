package set

import "gridis/store"

// Copier is the store.Copier of sets. The zero Copier has copied nothing.
type Copier struct{ cursor uint64 }

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	s := Set{e}
	cp.cursor = s.Scan(cp.cursor, count, func(member []byte) { emit(store.Change{Op: OpAdd, Field: member}) })
	return cp.cursor == 0
}

// Follow implements store.Copier. Adding or removing a member twice does no harm.
func (*Copier) Follow(c store.Change, emit func(store.Change)) bool {
	emit(c)
	return true
}
