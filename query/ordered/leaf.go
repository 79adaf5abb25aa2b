package ordered

import (
	"bytes"
	"encoding/binary"
	"slices"

	"gridis/store/pack"
)

// packed returns a leaf's items. Its capacity is all the room in the cell.
func (t *Tree) packed(l leaf) []byte {
	cell := t.heap.Bytes(l.ref)
	return cell[headerBytes:][:binary.LittleEndian.Uint32(cell)]
}

func (t *Tree) resize(l leaf, size int) []byte {
	binary.LittleEndian.PutUint32(t.heap.Bytes(l.ref), uint32(size))
	return t.packed(l)
}

func (t *Tree) fill(l leaf, packed []byte) leaf {
	l.ref, _ = t.heap.Alloc(max(headerBytes+len(packed), leafBytes))
	copy(t.resize(l, len(packed)), packed)
	t.leaves.Set(l)
	return l
}

// rewrite moves a leaf to a cell that suits packed.
func (t *Tree) rewrite(l leaf, packed []byte) leaf {
	defer t.heap.Free(l.ref)
	return t.fill(l, packed)
}

func (t *Tree) addLeaf(low, packed []byte) {
	t.charge(int64(leafOverhead + len(low)))
	t.fill(leafFrom(bytes.Clone(low)), packed)
}

func (t *Tree) dropLeaf(l leaf) {
	t.charge(-int64(leafOverhead + len(l.low)))
	t.leaves.Delete(l)
	t.heap.Free(l.ref)
}

func (t *Tree) charge(size int64) {
	t.overhead += size
	t.account.Used += size
	t.account.Held += size
}

// split shares packed, which is too much for l, between it and a new leaf.
func (t *Tree) split(l leaf, packed []byte) {
	last, right := pack.Next(packed)
	if len(right) == 0 {
		t.rewrite(l, packed)
		return
	}
	first, rest := pack.Next(right)
	for len(rest) > 0 && len(right) > len(packed)/2 {
		last, right = first, rest
		first, rest = pack.Next(right)
	}
	common := 0
	for common < len(last) && last[common] == first[common] {
		common++
	}
	t.rewrite(l, packed[:len(packed)-len(right)])
	t.addLeaf(first[:common+1], right)
}

// merge joins a sparse leaf to a neighbour, if they leave room to spare or it is empty.
func (t *Tree) merge(l leaf) {
	if left, found := neighbour(l, t.leaves.Descend); found && t.join(left, l) {
		return
	}
	if right, found := neighbour(l, t.leaves.Ascend); found {
		t.join(l, right)
	}
}

func neighbour(l leaf, walk func(leaf, func(leaf) bool)) (next leaf, found bool) {
	walk(l, func(other leaf) bool {
		next, found = other, other.ref != l.ref
		return !found
	})
	return next, found
}

func (t *Tree) join(left, right leaf) bool {
	a, b := t.packed(left), t.packed(right)
	if len(a) > 0 && len(b) > 0 && len(a)+len(b) > leafRoom*3/4 {
		return false
	}
	if len(b) > 0 {
		t.rewrite(left, slices.Concat(a, b))
	}
	t.dropLeaf(right)
	return true
}

// CompactSome takes one short step towards giving back sparse slabs, and reports whether it found any to take.
func (t *Tree) CompactSome() bool {
	const leavesPerStep = 256
	if !t.compacting {
		t.compacting = t.heap.Fragmented() && t.heap.BeginCompaction()
		if !t.compacting {
			return false
		}
	}
	var batch []leaf
	t.leaves.Ascend(leafFrom(t.compactFrom), func(l leaf) bool {
		batch = append(batch, l)
		return len(batch) < leavesPerStep
	})
	for _, l := range batch {
		l.ref, t.compactFrom = t.heap.Relocate(l.ref), l.low
		t.leaves.Set(l)
	}
	if len(batch) < leavesPerStep {
		t.heap.EndCompaction()
		t.compacting, t.compactFrom = false, nil
	}
	return true
}
