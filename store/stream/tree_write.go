package stream

import (
	"slices"

	"gridis/store"
	"gridis/store/alloc"
)

// add inserts a row of zeros for a key that has none, in a way that tx can undo.
func (t *tree) add(tx *store.Tx, k key) row {
	if tx.Undoable() {
		tx.OnUndo(0, func() { t.remove(k) })
	}
	return t.insert(k)
}

// edit returns a row whose words may now be changed, other than its key and its cell.
func (t *tree) edit(tx *store.Tx, r row) row {
	if tx.Undoable() {
		saved := slices.Clone(r)
		tx.OnUndo(8*len(saved), func() {
			current := t.find(saved.key())
			if t.ownsCells {
				saved.setCell(current.cell())
			}
			copy(current, saved)
		})
	}
	return r
}

// drop removes a row that exists, in a way that tx can undo.
func (t *tree) drop(tx *store.Tx, k key) {
	if tx.Undoable() {
		saved := slices.Clone(t.find(k))
		var cell []byte
		if t.ownsCells {
			cell = tx.Keep(t.heap.Bytes(saved.cell()))
		}
		tx.OnUndo(8*len(saved), func() {
			if t.ownsCells {
				saved.setCell(t.heap.Copy(cell))
			}
			copy(t.insert(saved.key()), saved)
		})
	}
	t.remove(k)
}

func (t *tree) newNode(kind uint64, bytes int) (alloc.Ref, node) {
	ref, _ := t.heap.Alloc(bytes)
	t.heap.Words(ref)[0] = kind
	t.nodes++
	return ref, t.node(ref)
}

func (t *tree) freeNode(ref alloc.Ref) {
	t.heap.Free(ref)
	t.nodes--
}

func (t *tree) insert(k key) row {
	t.rows++
	added, sibling := t.insertUnder(t.grownRoot(), k)
	if sibling != 0 {
		ref, root := t.newNode(branchFlag, nodeBytes)
		root.insert(0, key{}).setCell(t.root)
		root.insert(1, t.node(sibling).row(0).key()).setCell(sibling)
		t.root = ref
	}
	return added
}

// grownRoot keeps a table of a few rows small: its root starts with room for one, and doubles.
func (t *tree) grownRoot() (root node) {
	if t.root == 0 {
		t.root, root = t.newNode(0, 8*(1+int(t.width)))
		return root
	}
	if root = t.node(t.root); root.hasRoom(1) || 8*len(root.words) == nodeBytes {
		return root
	}
	bytes := 16 * len(root.words)
	if bytes > nodeBytes/2 {
		bytes = nodeBytes
	}
	ref, grown := t.newNode(0, bytes)
	grown.take(root, 0)
	t.freeNode(t.root)
	t.root = ref
	return grown
}

// insertUnder also returns the new node that follows n, if n had to split.
func (t *tree) insertUnder(n node, k key) (added row, sibling alloc.Ref) {
	i := n.search(k)
	if n.isLeaf() {
		return t.addRow(n, i+1, k)
	}
	added, split := t.insertUnder(t.child(n, i), k)
	if split != 0 {
		var r row
		r, sibling = t.addRow(n, i+1, t.node(split).row(0).key())
		r.setCell(split)
	}
	return added, sibling
}

func (t *tree) addRow(n node, i int, k key) (added row, sibling alloc.Ref) {
	if n.hasRoom(1) {
		return n.insert(i, k), 0
	}
	// IDs mostly rise, and even splits would leave every node half empty.
	keep := min(max(i, n.len()/2), n.len()*7/8)
	sibling, next := t.newNode(n.kind(), nodeBytes)
	next.take(n, keep)
	if i <= keep {
		return n.insert(i, k), sibling
	}
	return next.insert(i-keep, k), sibling
}

func (t *tree) remove(k key) {
	t.rows--
	root := t.node(t.root)
	t.removeUnder(root, k)
	for ; !root.isLeaf() && root.len() == 1; root = t.node(t.root) {
		only := root.row(0).cell()
		t.freeNode(t.root)
		t.root = only
	}
	if root.len() == 0 {
		t.freeNode(t.root)
		t.root = 0
	}
}

func (t *tree) removeUnder(n node, k key) {
	i := n.search(k)
	if n.isLeaf() {
		if t.ownsCells {
			t.heap.Free(n.row(i).cell())
		}
		n.splice(i, 1, 0)
		return
	}
	child := t.child(n, i)
	t.removeUnder(child, k)
	switch {
	case child.len() == 0:
		t.removeChild(n, i)
	case !child.isSparse():
	case i > 0 && t.child(n, i-1).hasRoom(child.len()):
		t.mergeLeft(n, i)
	case i+1 < n.len() && t.child(n, i+1).isSparse():
		t.mergeLeft(n, i+1)
	}
}

// mergeLeft moves the rows of child i into the child before it.
func (t *tree) mergeLeft(n node, i int) {
	child := t.child(n, i)
	if !child.isLeaf() {
		child.row(0).setKey(n.row(i).key())
	}
	t.child(n, i-1).take(child, 0)
	t.removeChild(n, i)
}

func (t *tree) removeChild(n node, i int) {
	t.freeNode(n.row(i).cell())
	n.splice(i, 1, 0)
}
