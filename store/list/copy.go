package list

import (
	"gridis/store"
	"gridis/store/pack"
)

// Copier is the store.Copier of lists: the copy is the first elements of the list. The zero Copier has copied nothing.
type Copier struct{ copied, length int }

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	l := List{e}
	cp.length = l.Len()
	for index, element := range l.Range(cp.copied, min(cp.copied+count, cp.length), Head) {
		emit(store.Change{Op: OpInsert, Value: element, N: int64(index)})
		cp.copied++
	}
	return cp.copied == cp.length
}

// Follow implements store.Copier.
func (cp *Copier) Follow(c store.Change, emit func(store.Change)) bool {
	n, grown, copyGrown := int(c.N), 0, 0
	concernsCopy := n < cp.copied
	switch c.Op {
	case OpInsert:
		grown, copyGrown = 1, 1
	case OpDropHead, OpDropTail:
		dropped := min(n, cp.copied)
		if c.Op == OpDropTail {
			dropped = cp.copied - (cp.length - n)
		}
		grown, copyGrown, concernsCopy, c.N = -n, -dropped, dropped > 0, int64(dropped)
	case OpRemove:
		if end, _ := pack.Uvarint(c.Field); end-n > 1 {
			return false
		}
		grown, copyGrown = -1, -1
	}
	cp.length += grown
	if concernsCopy {
		cp.copied += copyGrown
		emit(c)
	}
	return true
}
