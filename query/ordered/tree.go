// Package ordered is an ordered set of byte strings that lives outside the Go heap.
//
// Items are packed, in order, in leaves of about a kilobyte: a search within one
// reads memory in sequence, and an item costs little more than its length. Only
// the directory of leaves is on the Go heap, and it is charged all the same.
package ordered

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/tidwall/btree"

	"gridis/store/alloc"
	"gridis/store/pack"
)

const (
	leafBytes   = 1024 // unless a long item needs more
	headerBytes = 4    // the length of the packed items
	leafRoom    = leafBytes - headerBytes

	treeOverhead, leafOverhead = 1024, 64 // about what each takes on the Go heap
)

// Tree is guarded by the lock of the account that it is charged to.
type Tree struct {
	heap     *alloc.Heap
	account  *alloc.Usage
	leaves   *btree.BTreeG[leaf]
	count    int
	overhead int64

	compacting  bool
	compactFrom []byte
}

// A leaf holds the items from low up to the next leaf's. The first leaf's low is empty.
type leaf struct {
	head uint64 // of low, which settles most comparisons without a cache miss
	low  []byte
	ref  alloc.Ref
}

func leafFrom(low []byte) leaf {
	var head [8]byte
	copy(head[:], low)
	return leaf{head: binary.BigEndian.Uint64(head[:]), low: low}
}

func (l leaf) before(other leaf) bool {
	return l.head < other.head || l.head == other.head && bytes.Compare(l.low, other.low) < 0
}

// New returns an empty tree.
func New(account *alloc.Usage) *Tree {
	t := &Tree{heap: alloc.New(account), account: account, leaves: btree.NewBTreeGOptions(leaf.before, btree.Options{NoLocks: true})}
	t.charge(treeOverhead)
	return t
}

// Len is the number of items.
func (t *Tree) Len() int { return t.count }

// Bytes is the memory in use.
func (t *Tree) Bytes() int64 { return t.heap.Usage().Used + t.overhead }

// Release frees the tree, which must not be used afterwards.
func (t *Tree) Release() {
	t.charge(-t.overhead)
	t.heap.Release()
}

// Insert adds a copy of item, and reports whether it is new.
func (t *Tree) Insert(item []byte) bool {
	if t.count == 0 {
		t.addLeaf(nil, nil)
	}
	l := t.leafFor(item)
	packed := t.packed(l)
	at, found := seek(packed, item)
	if found {
		return false
	}
	t.count++
	if size := pack.Size(len(item)); len(packed)+size <= cap(packed) {
		packed = t.resize(l, len(packed)+size)
		copy(packed[at+size:], packed[at:])
		pack.Put(packed[at:], item)
	} else {
		t.split(l, slices.Concat(packed[:at], pack.Append(nil, item), packed[at:]))
	}
	return true
}

// Remove reports whether item was there.
func (t *Tree) Remove(item []byte) bool {
	if t.count == 0 {
		return false
	}
	l := t.leafFor(item)
	packed := t.packed(l)
	at, found := seek(packed, item)
	if !found {
		return false
	}
	packed = t.resize(l, at+copy(packed[at:], packed[at+pack.Size(len(item)):]))
	if cap(packed) > leafRoom {
		l = t.rewrite(l, packed)
	}
	t.count--
	if t.count == 0 {
		t.dropLeaf(l)
	} else if len(packed) < leafRoom/4 {
		t.merge(l)
	}
	return true
}

func (t *Tree) leafFor(item []byte) (found leaf) {
	t.leaves.Descend(leafFrom(item), func(l leaf) bool {
		found = l
		return false
	})
	return found
}

// seek returns the offset of the first packed item that is not below item.
func seek(packed, item []byte) (at int, found bool) {
	for at < len(packed) {
		other, rest := pack.Next(packed[at:])
		if order := bytes.Compare(other, item); order >= 0 {
			return at, order == 0
		}
		at = len(packed) - len(rest)
	}
	return at, false
}
