package stream

import (
	"iter"

	"gridis/store/alloc"
)

// tree is a table of rows of one width, in the order of their keys: a B+tree in a heap.
type tree struct {
	heap        *alloc.Heap
	root        alloc.Ref // zero while there are no rows
	width       uint8     // of a row, in words
	ownsCells   bool      // each row has a cell, which goes with it
	rows, nodes int
}

func (t *tree) node(ref alloc.Ref) node {
	n := node{t.heap.Words(ref), branchWords}
	if n.isLeaf() {
		n.width = int(t.width)
	}
	return n
}

func (t *tree) child(n node, i int) node { return t.node(n.row(i).cell()) }

// find returns nil if there is no such row, as do floor and after.
func (t *tree) find(k key) row {
	if r := t.floor(k); r != nil && r.key() == k {
		return r
	}
	return nil
}

// floor is the last row whose key is k or less.
func (t *tree) floor(k key) row {
	if t.root == 0 {
		return nil
	}
	return t.floorUnder(t.node(t.root), k)
}

func (t *tree) floorUnder(n node, k key) row {
	for i := n.search(k); i >= 0; i-- {
		if n.isLeaf() {
			return n.row(i)
		}
		if r := t.floorUnder(t.child(n, i), k); r != nil {
			return r
		}
	}
	return nil
}

// after is the first row whose key is above k.
func (t *tree) after(k key) row {
	if t.root == 0 {
		return nil
	}
	return t.afterUnder(t.node(t.root), k)
}

func (t *tree) afterUnder(n node, k key) row {
	i := n.search(k)
	if n.isLeaf() {
		if i+1 < n.len() {
			return n.row(i + 1)
		}
		return nil
	}
	for ; i < n.len(); i++ {
		if r := t.afterUnder(t.child(n, i), k); r != nil {
			return r
		}
	}
	return nil
}

// from yields the rows of k's scope, from k on. It searches afresh for each, so the tree may change meanwhile.
func (t *tree) from(k key) iter.Seq[row] {
	return func(yield func(row) bool) {
		r := t.find(k)
		if r == nil {
			r = t.after(k)
		}
		for r != nil && r.key().scope == k.scope {
			passed := r.key()
			if !yield(r) {
				return
			}
			r = t.after(passed)
		}
	}
}
