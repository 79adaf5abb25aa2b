// Package table is a hash table of cells, without pointers and without pauses.
//
// A slot is 32 bits of hash and a Ref. A directory, indexed by the first bits
// of the hash, leads to segments of at most about 64 KB that grow, split and
// merge one at a time, never reading the cells. Since segments and the slots
// within them are in hash order, a position in hash space is a cursor that
// survives any resizing: a scan returns exactly once each element that is
// there throughout.
//
// The table does not know what a cell holds. Callers hash and compare keys.
package table

import (
	"math/bits"
	"sync/atomic"

	"gridis/store/alloc"
)

// Table is a multiset of (hash, Ref). Only its prefetches are safe for concurrent use.
type Table struct {
	heap      *alloc.Heap
	directory atomic.Pointer[directory] // nil while the table is empty
	count     int
}

// A directory's length is a power of two.
type directory []atomic.Pointer[segment]

func (d directory) depth() uint8 { return uint8(bits.TrailingZeros(uint(len(d)))) }

func (d directory) index(hash uint32) int { return int(uint64(hash) * uint64(len(d)) >> 32) }

func (d directory) segment(hash uint32) *segment { return d[d.index(hash)].Load() }

// New returns an empty table whose segments will live in heap.
func New(heap *alloc.Heap) Table { return Table{heap: heap} }

// Heap is where the table's segments live, and by convention its elements.
func (t *Table) Heap() *alloc.Heap { return t.heap }

// Len is the number of elements.
func (t *Table) Len() int { return t.count }

// Find returns the element with this hash that match accepts, or the zero Ref.
func (t *Table) Find(hash uint32, match func(alloc.Ref) bool) alloc.Ref {
	for _, word := range t.Seek(hash) {
		if !Slot(word).Has(hash) {
			break
		}
		if ref := Slot(word).Ref(); match(ref) {
			return ref
		}
	}
	return 0
}

// Seek returns Slots that start with all those of this hash, and go on with others.
func (t *Table) Seek(hash uint32) []uint64 {
	d := t.directory.Load()
	if d == nil {
		return nil
	}
	s := d.segment(hash)
	return s.slots[s.seek(hash):]
}

// Insert adds an element.
func (t *Table) Insert(hash uint32, ref alloc.Ref) {
	if t.count == 0 {
		d := make(directory, 1)
		d[0].Store(build(t.heap, 0))
		t.directory.Store(&d)
	}
	for s := t.segment(hash); !s.insert(hash, ref); s = t.segment(hash) {
		if s.count > splitCount {
			t.split(s, hash)
		} else {
			t.rebuild(s, hash)
		}
	}
	t.count++
}

// Replace points an element that must be present at another cell.
func (t *Table) Replace(hash uint32, old, ref alloc.Ref) {
	s := t.segment(hash)
	s.slots[s.position(hash, old)] = slotOf(hash, ref)
}

// Remove takes out an element that must be present. Its cell is the caller's to free.
func (t *Table) Remove(hash uint32, ref alloc.Ref) {
	s := t.segment(hash)
	s.remove(hash, ref)
	t.count--
	if t.count == 0 {
		for s := range t.segments(0) {
			t.heap.Free(s.cell)
		}
		t.directory.Store(nil)
	} else if !t.merge(s, hash) && s.homes > 32 && s.count < s.homes/3 {
		t.rebuild(s, hash)
	}
}

func (t *Table) segment(hash uint32) *segment { return t.directory.Load().segment(hash) }

// install makes s the segment for its share of hash space, which includes hash.
func (t *Table) install(s *segment, hash uint32) {
	d := *t.directory.Load()
	width := len(d) >> s.depth
	first := d.index(hash) &^ (width - 1)
	for i := range width {
		d[first+i].Store(s)
	}
}

// resize gives the directory another length, which must leave every segment an entry.
func (t *Table) resize(length int) {
	old, d := *t.directory.Load(), make(directory, length)
	for i := range d {
		d[i].Store(old[i*len(old)/length].Load())
	}
	t.directory.Store(&d)
}

func (t *Table) rebuild(s *segment, hash uint32) {
	t.install(build(t.heap, s.depth, s.slots), hash)
	t.heap.Free(s.cell)
}

func (t *Table) split(s *segment, hash uint32) {
	if d := *t.directory.Load(); s.depth == d.depth() {
		t.resize(2 * len(d))
	}
	bit := uint32(1) << (31 - s.depth)
	middle := s.seek(hash&^(bit-1) | bit)
	t.install(build(t.heap, s.depth+1, s.slots[:middle]), hash&^bit)
	t.install(build(t.heap, s.depth+1, s.slots[middle:]), hash|bit)
	t.heap.Free(s.cell)
}

// merge joins s with its other half, if both are small enough.
func (t *Table) merge(s *segment, hash uint32) bool {
	if s.depth == 0 || s.count >= mergeCount {
		return false
	}
	bit := uint32(1) << (32 - s.depth)
	low, high := t.segment(hash&^bit), t.segment(hash|bit)
	if low.depth != high.depth || low.count+high.count >= mergeCount {
		return false
	}
	t.install(build(t.heap, s.depth-1, low.slots, high.slots), hash)
	t.heap.Free(low.cell)
	t.heap.Free(high.cell)
	d := *t.directory.Load()
	for s := range t.segments(0) {
		if s.depth == d.depth() {
			return true
		}
	}
	t.resize(len(d) / 2)
	return true
}
