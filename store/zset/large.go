package zset

import (
	"iter"

	"github.com/zeebo/xxh3"

	"gridis/store"
	"gridis/store/alloc"
	"gridis/store/table"
)

// large is the store.Object of a sorted set. Each element is one cell, which
// a table finds by member and a tree by score or rank.
type large struct {
	tree
	members table.Table
	seed    uint64
}

func newLarge(heap *alloc.Heap, seed uint64) *large {
	return &large{newTree(heap), table.New(heap), seed}
}

// Len implements store.Object.
func (l *large) Len() int { return l.members.Len() }

// Clone implements store.Object.
func (l *large) Clone(to *alloc.Heap) store.Object {
	clone := newLarge(to, l.seed)
	l.walk(Span{0, l.Len()}, Ascending, func(e Element) bool {
		clone.put(e)
		return true
	})
	return clone
}

// Cells implements store.Object.
func (l *large) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		if l.nodes(l.root, yield) {
			l.members.Cells()(yield)
		}
	}
}

// Compact implements store.Object. It takes the table and the elements, and then the nodes by rank.
func (l *large) Compact(cursor uint64) uint64 {
	const firstRank, leavesPerStep = 1 << 32, 32
	if cursor < firstRank {
		next := l.members.Compact(uint32(cursor), func(old, cell alloc.Ref) {
			if cell != old {
				l.repoint(key{l.element(cell).Score, old}, cell)
			}
		})
		if next != 0 {
			return uint64(next)
		}
		return firstRank
	}
	rank := int(cursor - firstRank)
	for range leavesPerStep {
		if rank >= l.Len() {
			return 0
		}
		rank = l.relocate(rank)
	}
	return firstRank + uint64(rank)
}

func (l *large) element(cell alloc.Ref) Element {
	e, _ := nextElement(l.heap.Bytes(cell))
	return e
}

// find returns a key with no cell if the member is missing.
func (l *large) find(member []byte) (hash uint32, k key) {
	hash = uint32(xxh3.HashSeed(member, l.seed))
	if k.cell = l.members.Find(hash, func(cell alloc.Ref) bool { return string(l.member(cell)) == string(member) }); k.cell != 0 {
		k.score = l.element(k.cell).Score
	}
	return hash, k
}

func (l *large) put(e Element) (added bool) {
	hash, old := l.find(e.Member)
	p, cell := e.pack(), old.cell
	if old.cell != 0 {
		l.tree.remove(old, e.Member)
	}
	switch {
	case old.cell == 0:
		cell, _ = l.heap.Alloc(p.size())
		l.members.Insert(hash, cell)
	case !alloc.Fits(p.size(), l.heap.Bytes(cell)):
		cell, _ = l.heap.Alloc(p.size())
		l.members.Replace(hash, old.cell, cell)
		l.heap.Free(old.cell)
	}
	p.put(l.heap.Bytes(cell))
	l.insert(key{e.Score, cell}, e.Member)
	return old.cell == 0
}

// remove takes out a member that must be present, and may point into its own cell.
func (l *large) remove(member []byte) {
	hash, k := l.find(member)
	l.tree.remove(k, member)
	l.members.Remove(hash, k.cell)
	l.heap.Free(k.cell)
}

// reverter returns a function that puts member back as it is now, once it has been changed.
func (l *large) reverter(member []byte) func() {
	saved := string(member)
	if _, old := l.find(member); old.cell != 0 {
		return func() { l.put(Element{[]byte(saved), old.score}) }
	}
	return func() { l.remove([]byte(saved)) }
}

func (l *large) walk(ranks Span, order Order, yield func(Element) bool) {
	if ranks.Len() > 0 {
		l.tree.walk(l.node(l.root), ranks, order, yield)
	}
}
