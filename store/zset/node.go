package zset

import (
	"encoding/binary"
	"math"

	"gridis/store/alloc"
)

// A node is one cell of a tree: a count, the size of an entry, and the entries in order.
//
// A leaf's entry is a key: an element's score and its cell. A branch's entry is
// the key of the first element under a child, that child, and its weight, which
// is the number of elements under it. Keys are always those of live elements,
// because breaking a tie reads the member from its cell.
type node []byte

const (
	nodeBytes   = 1024
	headerBytes = 4
	keyBytes    = 12
	branchBytes = keyBytes + 8
)

type key struct {
	score float64
	cell  alloc.Ref
}

// entry is for a leaf if child is zero.
type entry struct {
	key
	child  alloc.Ref
	weight int
}

func newNode(heap *alloc.Heap, entryBytes int) (alloc.Ref, node) {
	ref, cell := heap.Alloc(nodeBytes)
	cell[0], cell[1] = 0, byte(entryBytes)
	return ref, cell
}

func (n node) len() int { return int(n[0]) }

func (n node) entryBytes() int { return int(n[1]) }

func (n node) isLeaf() bool { return n.entryBytes() == keyBytes }

func (n node) capacity() int {
	if n.isLeaf() {
		return (nodeBytes - headerBytes) / keyBytes
	}
	return (nodeBytes - headerBytes) / branchBytes
}

func (n node) offset(i int) int { return headerBytes + i*n.entryBytes() }

func (n node) score(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(n[n.offset(i):]))
}

func (n node) cell(i int) alloc.Ref { return alloc.Ref(binary.LittleEndian.Uint32(n[n.offset(i)+8:])) }

func (n node) key(i int) key { return key{n.score(i), n.cell(i)} }

func (n node) child(i int) alloc.Ref {
	return alloc.Ref(binary.LittleEndian.Uint32(n[n.offset(i)+keyBytes:]))
}

func (n node) weight(i int) int { return int(binary.LittleEndian.Uint32(n[n.offset(i)+keyBytes+4:])) }

// weightBefore is the number of elements under the first end entries.
func (n node) weightBefore(end int) (sum int) {
	if n.isLeaf() {
		return end
	}
	for i := range end {
		sum += n.weight(i)
	}
	return sum
}

// locate finds the child of a branch that holds a rank, and the rank within it.
func (n node) locate(rank int) (i, within int) {
	for ; rank >= n.weight(i); i++ {
		rank -= n.weight(i)
	}
	return i, rank
}

// countBelow counts the entries with a lower score. It strides rather than
// bisects, which lets the processor overlap the cache misses.
func (n node) countBelow(score float64) (i int) {
	const stride = 8
	count := n.len()
	for i+stride <= count && n.score(i+stride-1) < score {
		i += stride
	}
	for i < count && n.score(i) < score {
		i++
	}
	return i
}

func (n node) set(i int, e entry) {
	b := n[n.offset(i):]
	binary.LittleEndian.PutUint64(b, math.Float64bits(e.score))
	binary.LittleEndian.PutUint32(b[8:], uint32(e.cell))
	if e.child != 0 {
		binary.LittleEndian.PutUint32(b[keyBytes:], uint32(e.child))
		binary.LittleEndian.PutUint32(b[keyBytes+4:], uint32(e.weight))
	}
}

// splice replaces removed entries at i by a gap of inserted ones.
func (n node) splice(i, removed, inserted int) {
	copy(n[n.offset(i+inserted):], n[n.offset(i+removed):n.offset(n.len())])
	n[0] = byte(n.len() + inserted - removed)
}

func (n node) insert(i int, e entry) {
	n.splice(i, 0, 1)
	n.set(i, e)
}

// share moves entries between n and the next node on its level, until n has keep.
func (n node) share(next node, keep int) {
	if had := n.len(); keep < had {
		next.splice(0, 0, had-keep)
		copy(next[headerBytes:], n[n.offset(keep):n.offset(had)])
	} else {
		copy(n[n.offset(had):n.offset(keep)], next[headerBytes:])
		next.splice(0, keep-had, 0)
	}
	n[0] = byte(keep)
}
