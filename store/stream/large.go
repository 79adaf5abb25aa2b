package stream

import (
	"iter"

	"gridis/store"
	"gridis/store/alloc"
)

// large is the store.Object of a stream. All that grows is in the cells of its tables.
type large struct {
	state       State
	length      int
	idempotence Idempotence
	wakeAt      int64 // see WakeAt; 0 for never

	chunks    tree // by base
	groups    tree // by handle
	consumers tree // by handle, in the scope of their group
	pending   tree // by ID, in the scope of their group
	held      tree // the keys of pending again, in the scope of their consumer
	byTime    tree // pending again, for the groups that keep it: see idle.go
	producers tree // by handle
	tokens    tree // by handle, in the scope of their producer
	queues    tree // the tokens again, oldest first

	seed       uint64
	lastSerial uint64 // of a row that has a name, or of a delivery

	compactingTable int
	compactingFrom  key
}

func newLarge(heap *alloc.Heap, seed uint64) *large {
	return &large{
		chunks:    tree{heap: heap, width: cellWord + 1, ownsCells: true},
		groups:    tree{heap: heap, width: groupWords, ownsCells: true},
		consumers: tree{heap: heap, width: consumerWords, ownsCells: true},
		pending:   tree{heap: heap, width: pendingWords},
		held:      tree{heap: heap, width: keyWords},
		byTime:    tree{heap: heap, width: byTimeWords},
		producers: tree{heap: heap, width: producerWords, ownsCells: true},
		tokens:    tree{heap: heap, width: tokenWords, ownsCells: true},
		queues:    tree{heap: heap, width: queueWords},
		seed:      seed,
	}
}

func (l *large) tables() [9]*tree {
	return [...]*tree{&l.chunks, &l.groups, &l.consumers, &l.pending, &l.held, &l.byTime, &l.producers, &l.tokens, &l.queues}
}

// Len implements store.Object.
func (l *large) Len() int {
	return l.length + l.groups.rows + l.consumers.rows + l.pending.rows + l.tokens.rows
}

// Clone implements store.Object.
func (l *large) Clone(to *alloc.Heap) store.Object {
	clone := *l
	for _, t := range clone.tables() {
		if t.root != 0 {
			t.root = t.cloneNode(t.root, to)
		}
		t.heap = to
	}
	return &clone
}

func (t *tree) cloneNode(ref alloc.Ref, to *alloc.Heap) alloc.Ref {
	copied := to.Copy(t.heap.Bytes(ref))
	n := node{to.Words(copied), t.node(ref).width}
	for i := range n.len() {
		if r := n.row(i); !n.isLeaf() {
			r.setCell(t.cloneNode(r.cell(), to))
		} else if t.ownsCells {
			r.setCell(to.Copy(t.heap.Bytes(r.cell())))
		}
	}
	return copied
}

// Cells implements store.Object.
func (l *large) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		for _, t := range l.tables() {
			if t.root != 0 && !t.cellsUnder(t.root, yield) {
				return
			}
		}
	}
}

func (t *tree) cellsUnder(ref alloc.Ref, yield func(alloc.Ref) bool) bool {
	n := t.node(ref)
	for i := range n.len() {
		if !n.isLeaf() && !t.cellsUnder(n.row(i).cell(), yield) || n.isLeaf() && t.ownsCells && !yield(n.row(i).cell()) {
			return false
		}
	}
	return yield(ref)
}

// Compact implements store.Object, a leaf at a time. A key is too long for a
// cursor, so the object keeps its own place.
func (l *large) Compact(cursor uint64) uint64 {
	if cursor == 0 {
		l.compactingTable, l.compactingFrom = 0, key{}
	}
	tables := l.tables()
	l.compactingFrom = tables[l.compactingTable].relocate(l.compactingFrom)
	if l.compactingFrom == (key{}) {
		l.compactingTable = (l.compactingTable + 1) % len(tables)
		if l.compactingTable == 0 {
			return 0
		}
	}
	return cursor + 1
}

// relocate is Heap.Relocate for the nodes that lead to k, and the cells of
// their leaf. It returns a key of the next leaf, or the zero key if there is none.
func (t *tree) relocate(k key) (next key) {
	if t.root == 0 {
		return key{}
	}
	t.root = t.heap.Relocate(t.root)
	n := t.node(t.root)
	for !n.isLeaf() {
		i := n.search(k)
		if i+1 < n.len() {
			next = n.row(i + 1).key()
		}
		n.row(i).setCell(t.heap.Relocate(n.row(i).cell()))
		n = t.child(n, i)
	}
	for i := 0; t.ownsCells && i < n.len(); i++ {
		n.row(i).setCell(t.heap.Relocate(n.row(i).cell()))
	}
	return next
}
