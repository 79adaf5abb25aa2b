package alloc

import (
	"cmp"
	"slices"
)

// The heap does not know who holds its Refs, so the owner drives compaction:
// BeginCompaction, then Relocate on every Ref that it holds, then
// EndCompaction. It may allocate and free in between.

// Fragmented reports whether compaction would give back enough to be worth it.
func (h *Heap) Fragmented() bool {
	return h.holes > 2*maxSlabBytes && h.holes > h.usage.Held/10
}

// BeginCompaction picks the slabs to empty: in each class the sparsest, for as
// long as their cells fit in the others. It reports whether it found any.
func (h *Heap) BeginCompaction() bool {
	found := false
	var candidates []slabID
	for i := range h.classes {
		candidates = candidates[:0]
		room := 0
		for id := h.classes[i].open; id != 0; id = h.slabs[id].next {
			candidates = append(candidates, id)
			room += int(h.slabs[id].cells - h.slabs[id].live)
		}
		slices.SortFunc(candidates, func(a, b slabID) int {
			x, y := &h.slabs[a], &h.slabs[b]
			return cmp.Compare(int(x.live)*int(y.cells), int(y.live)*int(x.cells))
		})
		for _, id := range candidates {
			// The slab's free cells stop being room, and its live ones need some.
			if cells := int(h.slabs[id].cells); cells <= room {
				room -= cells
				h.unlist(id)
				h.slabs[id].state = draining
				found = true
			}
		}
	}
	return found
}

// Relocate moves a cell out of a slab that is being emptied, and returns its
// Ref, new or old.
func (h *Heap) Relocate(ref Ref) Ref {
	if id, _ := ref.split(); h.slabs[id].state != draining {
		h.stayed++
		return ref
	}
	h.moved++
	moved := h.Copy(h.Bytes(ref))
	h.Free(ref)
	return moved
}

// TakeRelocations counts the cells that Relocate has moved since it was last called, and those that it has left.
func (h *Heap) TakeRelocations() (moved, stayed int64) {
	moved, stayed = h.moved, h.stayed
	h.moved, h.stayed = 0, 0
	return moved, stayed
}

// EndCompaction reopens the slabs that were not emptied after all.
func (h *Heap) EndCompaction() {
	for id := range h.slabs {
		if h.slabs[id].state == draining {
			h.list(slabID(id))
		}
	}
}
