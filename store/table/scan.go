package table

import (
	"iter"
	"math/rand/v2"

	"gridis/store/alloc"
)

// From yields the elements whose hash is at least first, in hash order. The
// table must not change meanwhile, except by Replace.
func (t *Table) From(first uint32) iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		if t.count == 0 {
			return
		}
		start := t.segment(first).seek(first)
		for s := range t.segments(first) {
			for _, slot := range s.slots[start:] {
				if slot != empty && !yield(Slot(slot)) {
					return
				}
			}
			start = 0
		}
	}
}

// Scan visits about count elements from cursor on, and returns the cursor to
// go on from. Zero both starts and ends a scan.
func (t *Table) Scan(cursor uint32, count int, visit func(Slot)) uint32 {
	// Cells are visited a few slots late, so that their cache misses overlap.
	var ahead [16]Slot
	seen, next, last := 0, uint32(0), cursor
	for slot := range t.From(cursor) {
		// A cursor cannot point between equal hashes.
		if seen >= count && slot.Hash() != last {
			next = slot.Hash()
			break
		}
		t.heap.Prefetch(slot.Ref())
		if seen >= len(ahead) {
			visit(ahead[seen%len(ahead)])
		}
		ahead[seen%len(ahead)], last = slot, slot.Hash()
		seen++
	}
	for i := max(seen-len(ahead), 0); i < seen; i++ {
		visit(ahead[i%len(ahead)])
	}
	return next
}

// Random returns any element, each equally likely. The table must not be empty.
func (t *Table) Random() Slot {
	d := *t.directory.Load()
	s := d[0].Load()
	for len(d) > 1 {
		s = d[rand.IntN(len(d))].Load()
		if rand.IntN(maxCount*(len(d)>>s.depth)) < int(s.count) {
			break
		}
	}
	for {
		if slot := s.slots[rand.IntN(len(s.slots))]; slot != empty {
			return Slot(slot)
		}
	}
}

// Cells yields the table's own cells and those of its elements. The caller may
// free each as it goes, if it then drops the table.
func (t *Table) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		for slot := range t.From(0) {
			if !yield(slot.Ref()) {
				return
			}
		}
		t.OwnCells()(yield)
	}
}

// OwnCells is Cells for a table whose elements are not cells.
func (t *Table) OwnCells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		for s := range t.segments(0) {
			if !yield(s.cell) {
				return
			}
		}
	}
}

// CopyTo fills an empty table, in another heap, with copies of the elements' cells.
func (t *Table) CopyTo(to *Table) {
	for slot := range t.From(0) {
		to.Insert(slot.Hash(), to.heap.Copy(t.heap.Bytes(slot.Ref())))
	}
}

// Compact is one step of the heap's compaction, with a cursor as in Scan. It
// relocates some elements, and then tells visit where each was and now is.
func (t *Table) Compact(cursor uint32, visit func(old, ref alloc.Ref)) uint32 {
	if t.count == 0 {
		return 0
	}
	t.relocateSegment(cursor)
	return t.Scan(cursor, 256, func(slot Slot) {
		ref := t.heap.Relocate(slot.Ref())
		if ref != slot.Ref() {
			t.Replace(slot.Hash(), slot.Ref(), ref)
		}
		visit(slot.Ref(), ref)
	})
}

// CompactOwnCells is a whole pass of Compact, for a table whose elements are not cells.
func (t *Table) CompactOwnCells() {
	for hash := uint64(0); t.count > 0 && hash < 1<<32; hash += 1 << (32 - t.segment(uint32(hash)).depth) {
		t.relocateSegment(uint32(hash))
	}
}

func (t *Table) relocateSegment(hash uint32) {
	s := t.segment(hash)
	if cell := t.heap.Relocate(s.cell); cell != s.cell {
		moved := *s
		moved.cell, moved.slots = cell, t.heap.Words(cell)
		t.install(&moved, hash)
	}
}

// segments yields each segment once, from the one that holds first.
func (t *Table) segments(first uint32) iter.Seq[*segment] {
	return func(yield func(*segment) bool) {
		if t.directory.Load() == nil {
			return
		}
		d := *t.directory.Load()
		for i := d.index(first); i < len(d); i++ {
			s := d[i].Load()
			if !yield(s) {
				return
			}
			i |= len(d)>>s.depth - 1
		}
	}
}
