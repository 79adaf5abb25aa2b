package table

import "gridis/store/alloc"

// This file is the only part of a table that may be used without its owner's lock, while the table changes.
//
// That is safe because the result is only a hint to the processor, and because no load can fault. The directory
// and its entries are atomic. A segment's shape is fixed once it is installed. Its slots may have been freed and
// reused, and so hold anything, but a cell of that size stays mapped: see alloc.MaxStableBytes.

// A Probe is a lookup's first slots, between the two steps of a prefetch.
type Probe struct {
	slots []uint64
	heap  *alloc.Heap
}

// PrefetchSlots starts loading the slots that a lookup of hash will read.
func (t *Table) PrefetchSlots(hash uint32) Probe {
	d := t.directory.Load()
	if d == nil {
		return Probe{}
	}
	s := d.segment(hash)
	slots := s.slots[s.home(hash):]
	alloc.PrefetchWords(slots)
	return Probe{slots, t.heap}
}

// PrefetchCell starts loading the cell that the lookup will read. It reads the slots, so it follows PrefetchSlots at a distance.
//
//go:norace
func (p *Probe) PrefetchCell(hash uint32) {
	const farthest = 32
	for i := range min(len(p.slots), farthest) {
		if slot := Slot(p.slots[i]); slot.Hash() >= hash {
			if slot.Hash() == hash {
				p.heap.Prefetch(slot.Ref())
			}
			return
		}
	}
}
