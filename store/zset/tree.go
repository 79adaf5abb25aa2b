package zset

import "gridis/store/alloc"

// tree keeps the cells of elements in order. It is a B+tree whose branches
// count what is under them, so a rank costs no more to find than a score.
type tree struct {
	heap *alloc.Heap
	root alloc.Ref // the only node that may be empty
}

func newTree(heap *alloc.Heap) tree {
	root, _ := newNode(heap, keyBytes)
	return tree{heap, root}
}

func (t *tree) node(ref alloc.Ref) node { return t.heap.Bytes(ref) }

func (t *tree) member(cell alloc.Ref) []byte {
	b := t.heap.Bytes(cell)
	start, end := memberBounds(b)
	return b[start:end:end]
}

// summary is a node's entry in its parent.
func (t *tree) summary(ref alloc.Ref) entry {
	n := t.node(ref)
	return entry{n.key(0), ref, n.weightBefore(n.len())}
}

// search finds the place in n for k, whose member is given: the entry of a
// leaf, or the child of a branch. It never reads k's own cell.
func (t *tree) search(n node, k key, member []byte) int {
	low, high := n.countBelow(k.score), n.len()
	// The first probe is at low, which settles it unless scores are tied.
	for probe := low; low < high; probe = (low + high) / 2 {
		switch {
		case n.cell(probe) == k.cell:
			return probe
		case n.score(probe) == k.score && string(t.member(n.cell(probe))) < string(member):
			low = probe + 1
		default:
			high = probe
		}
	}
	if n.isLeaf() {
		return low
	}
	return max(low-1, 0)
}

func (t *tree) insert(k key, member []byte) {
	if sibling := t.insertUnder(t.node(t.root), k, member); sibling != 0 {
		ref, root := newNode(t.heap, branchBytes)
		root.insert(0, t.summary(t.root))
		root.insert(1, t.summary(sibling))
		t.root = ref
	}
}

// insertUnder returns the new node that follows n, if n had to split.
func (t *tree) insertUnder(n node, k key, member []byte) alloc.Ref {
	i := t.search(n, k, member)
	if n.isLeaf() {
		return t.addEntry(n, i, entry{key: k})
	}
	ref := n.child(i)
	child := t.node(ref)
	if sibling := t.insertUnder(child, k, member); sibling != 0 {
		n.set(i, t.summary(ref))
		return t.addEntry(n, i+1, t.summary(sibling))
	}
	n.set(i, entry{child.key(0), ref, n.weight(i) + 1})
	return 0
}

func (t *tree) addEntry(n node, i int, e entry) (sibling alloc.Ref) {
	if n.len() < n.capacity() {
		n.insert(i, e)
		return 0
	}
	// Scores often only rise or only fall, and even splits would leave every node half empty.
	keep := n.len() / 2
	switch {
	case i == n.len():
		keep = n.len() * 7 / 8
	case i == 0:
		keep = n.len() / 8
	}
	sibling, next := newNode(t.heap, n.entryBytes())
	n.share(next, keep)
	if i <= keep {
		n.insert(i, e)
	} else {
		next.insert(i-keep, e)
	}
	return sibling
}

// remove takes out a key that must be present.
func (t *tree) remove(k key, member []byte) {
	root := t.node(t.root)
	t.removeUnder(root, k, member)
	if !root.isLeaf() && root.len() == 1 {
		only := root.child(0)
		t.heap.Free(t.root)
		t.root = only
	}
}

func (t *tree) removeUnder(n node, k key, member []byte) {
	i := t.search(n, k, member)
	if n.isLeaf() {
		n.splice(i, 1, 0)
		return
	}
	child := t.node(n.child(i))
	t.removeUnder(child, k, member)
	if child.len() < child.capacity()/3 {
		t.rebalance(n, max(i-1, 0))
	} else {
		n.set(i, entry{child.key(0), n.child(i), n.weight(i) - 1})
	}
}

// rebalance merges children i and i+1 of n, or evens them out if they are too many.
func (t *tree) rebalance(n node, i int) {
	left, right := t.node(n.child(i)), t.node(n.child(i+1))
	if total := left.len() + right.len(); total < left.capacity() {
		left.share(right, total)
		t.heap.Free(n.child(i + 1))
		n.splice(i+1, 1, 0)
	} else {
		left.share(right, total/2)
		n.set(i+1, t.summary(n.child(i+1)))
	}
	n.set(i, t.summary(n.child(i)))
}

// repoint follows an element that has moved from old to another cell.
func (t *tree) repoint(old key, cell alloc.Ref) {
	member, moved := t.member(cell), key{old.score, cell}
	for n := t.node(t.root); ; {
		i := t.search(n, old, member)
		if n.cell(i) == old.cell {
			n.set(i, entry{key: moved})
		}
		if n.isLeaf() {
			return
		}
		n = t.node(n.child(i))
	}
}

// relocate is Heap.Relocate for the nodes that lead to a rank. It returns the first rank of the next leaf.
func (t *tree) relocate(rank int) int {
	t.root = t.heap.Relocate(t.root)
	n, within := t.node(t.root), rank
	for !n.isLeaf() {
		var i int
		i, within = n.locate(within)
		n.set(i, entry{n.key(i), t.heap.Relocate(n.child(i)), n.weight(i)})
		n = t.node(n.child(i))
	}
	return rank - within + n.len()
}
