package stream

import "gridis/store/alloc"

// key orders the rows of a tree: by scope, which says whose row it is, and then by ID.
type key struct {
	scope uint64
	id    ID
}

func (k key) less(other key) bool {
	return k.scope < other.scope || k.scope == other.scope && k.id.Less(other.id)
}

// A row is a key and then the words that its table gives it. It points into a
// node, so it is good until its tree next gains or loses a row.
type row []uint64

const (
	keyWords    = 3
	cellWord    = keyWords // of a branch's row, and of one that owns a cell
	branchWords = cellWord + 1
)

func (r row) key() key { return key{r[0], ID{r[1], r[2]}} }

func (r row) setKey(k key) { r[0], r[1], r[2] = k.scope, k.id.Time, k.id.Sequence }

func (r row) id(word int) ID { return ID{r[word], r[word+1]} }

func (r row) setID(word int, id ID) { r[word], r[word+1] = id.Time, id.Sequence }

func (r row) cell() alloc.Ref { return alloc.Ref(r[cellWord]) }

func (r row) setCell(ref alloc.Ref) { r[cellWord] = uint64(ref) }

// A node is one cell of a tree: a word for its count and kind, then its rows in
// order. A branch's row is a child, and a key that separates it from the child
// before. The key of a branch's first row means nothing.
type node struct {
	words []uint64
	width int
}

const (
	nodeBytes  = 2048
	branchFlag = 1 << 32
)

func (n node) len() int { return int(uint32(n.words[0])) }

func (n node) kind() uint64 { return n.words[0] & branchFlag }

func (n node) isLeaf() bool { return n.kind() == 0 }

func (n node) hasRoom(rows int) bool { return 1+(n.len()+rows)*n.width <= len(n.words) }

func (n node) isSparse() bool { return 3*n.len()*n.width < len(n.words) }

func (n node) rows(from, to int) []uint64 { return n.words[1+from*n.width : 1+to*n.width] }

func (n node) row(i int) row { return n.rows(i, i+1) }

// search finds the last row whose key is k or less. In a leaf with none, that is -1.
func (n node) search(k key) int {
	low, high := 0, n.len()
	if !n.isLeaf() {
		low = 1
	}
	// The first probe is at the end, where streams are mostly used.
	for probe := high - 1; low < high; probe = (low + high) / 2 {
		if k.less(n.row(probe).key()) {
			high = probe
		} else {
			low = probe + 1
		}
	}
	return low - 1
}

// splice replaces removed rows at i by a gap of inserted ones.
func (n node) splice(i, removed, inserted int) {
	copy(n.words[1+(i+inserted)*n.width:], n.rows(i+removed, n.len()))
	n.words[0] = n.kind() | uint64(n.len()+inserted-removed)
}

func (n node) insert(i int, k key) row {
	n.splice(i, 0, 1)
	r := n.row(i)
	r.setKey(k)
	clear(r[keyWords:])
	return r
}

// take moves the rows of another node, from i on, to the end of this one.
func (n node) take(other node, i int) {
	end, count := n.len(), other.len()-i
	n.splice(end, 0, count)
	copy(n.rows(end, end+count), other.rows(i, i+count))
	other.splice(i, count, 0)
}
