package json

import (
	"cmp"
	"slices"

	"gridis/store"
)

// Copier is the store.Copier of documents. The zero Copier has copied nothing.
//
// The copy is all that comes before some address in the document's text. The containers on the way there are in it, in part.
type Copier struct{ next Address }

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	const elementBytes = 128
	d := Document{e}
	if d.tree() == nil {
		emit(store.Change{Op: OpReplace, Value: d.Bytes()})
		return true
	}
	if cp.next == nil {
		emit(store.Change{Op: OpReplace, Value: Empty(d.Root().Kind()).data})
		cp.next = Address{0}
	}
	for budget := count * elementBytes; budget > 0 && len(cp.next) > 0; {
		budget -= elementBytes + cp.copySome(d.Root(), budget, emit)
	}
	return len(cp.next) == 0
}

// copySome goes on in one container: to its end, into the next node, or for about budget bytes. It returns how many it copied.
func (cp *Copier) copySome(root Value, budget int, emit func(store.Change)) int {
	last := len(cp.next) - 1
	container := root.At(cp.next[:last])
	kind, count, entering := container.Kind(), 0, false
	data := openContainer(nil, kind)
	for item := container.Items(cp.next[last]); len(data) < shortHeadBytes+budget && !entering && item.Next(); count++ {
		v := item.Value
		entering = v.node() != nil
		if entering {
			v = Empty(v.Kind())
		}
		data = appendItem(data, kind, item.Name, v)
	}
	if count > 0 {
		emit(splice{at: cp.next, added: Value{data: closeContainer(data, 0, count)}}.change())
	}
	cp.next[last] += count
	switch {
	case entering:
		cp.next[last]--
		cp.next = append(cp.next, 0)
	case cp.next[last] < container.Len():
	case last == 0:
		cp.next = cp.next[:0]
	default:
		cp.next = cp.next[:last]
		cp.next[last-1]++
	}
	return len(data)
}

// Follow implements store.Copier.
func (cp *Copier) Follow(c store.Change, emit func(store.Change)) bool {
	if c.Op != OpSplice {
		return false
	}
	s := spliceOf(&c)
	level := len(s.at) - 1
	shared := min(level, len(cp.next))
	// A splice within the item that is to be copied next is ahead of the copy.
	switch cmp.Or(slices.Compare(s.at[:shared], cp.next[:shared]), max(level-len(cp.next)+1, 0)) {
	case -1:
		emit(c)
		return true
	case 0:
		return cp.followOnTheWay(s, c, emit)
	}
	return true
}

// followOnTheWay is for a splice of a container that has been copied in part.
func (cp *Copier) followOnTheWay(s splice, c store.Change, emit func(store.Change)) bool {
	level := len(s.at) - 1
	begun := cp.next[level]
	if level < len(cp.next)-1 {
		begun++
	}
	if s.at[level]+s.removed > cp.next[level] {
		return s.at[level] >= begun
	}
	emit(c)
	cp.next[level] += s.added.Len() - s.removed
	return true
}
