package alloc

import (
	"math/bits"
	"unsafe"
)

const (
	cacheLine       = 64
	sharedClasses   = 72 // cells up to 16 KB share slabs; a larger one is a slab of its own
	minSlabBytes    = 256
	maxSlabBytes    = 64 << 10
	maxGapCellBytes = 256
)

type slabID uint32

type slabState uint8

const (
	full     slabState = iota // in no list
	open                      // in its class's list of slabs with room
	draining                  // has room, but compaction is emptying it
)

type slab struct {
	base       unsafe.Pointer
	cellSize   uint32
	prev, next slabID
	cells      uint16
	live       uint16
	touched    uint16 // cells beyond were never handed out, so their pages are not resident
	firstFree  uint16 // a freed cell starts with the index of the next
	class      uint8
	state      slabState
}

type class struct {
	open  slabID
	cells uint32
}

// classOf rounds size up: to 8 bytes until 128, then to an eighth of a doubling.
func classOf(size int) (index, cellSize int) {
	if size <= 128 {
		index = max(size-1, 0) >> 3
		return index, (index + 1) << 3
	}
	shift := bits.Len(uint(size-1)) - 4
	step := (size - 1) >> shift
	return (shift-3)*8 + step, (step + 1) << shift
}

// CellSize is the size of the cell that Alloc(size) returns.
func CellSize(size int) int {
	_, cellSize := classOf(size)
	return cellSize
}

// Fits reports whether size bytes may stay in cell: they fit, and a smaller
// cell would not save enough to be worth the move.
func Fits(size int, cell []byte) bool {
	return size <= len(cell) && len(cell)-size < 8+len(cell)/4
}

func (s *slab) cell(index uint16) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(s.base, uintptr(index)*uintptr(s.cellSize))), s.cellSize)
}

func (s *slab) memory() []byte {
	return unsafe.Slice((*byte)(s.base), int(s.cells)*int(s.cellSize))
}

func (h *Heap) slabWithRoom(classIndex, cellSize int) slabID {
	if classIndex >= sharedClasses {
		return h.addSlab(classIndex, cellSize, 1)
	}
	c := &h.classes[classIndex]
	if c.open == 0 {
		// Powers of two keep the number of distinct span sizes small.
		size := min(max(1<<bits.Len(uint(int(c.cells)*cellSize/4)), minSlabBytes), maxSlabBytes)
		cells := min(max(size/cellSize, 1), maxCells)
		id := h.addSlab(classIndex, cellSize, cells)
		c.cells += uint32(h.slabs[id].cells)
		h.list(id)
	}
	return c.open
}

// addSlab adds one of at most so many cells.
func (h *Heap) addSlab(classIndex, cellSize, cells int) slabID {
	var id slabID
	if last := len(h.vacant) - 1; last >= 0 {
		id, h.vacant = h.vacant[last], h.vacant[:last]
	} else {
		if len(h.slabs) == maxSlabs {
			panic("alloc: one heap has outgrown its 32-bit references")
		}
		id = slabID(len(h.slabs))
		h.slabs = append(h.slabs, slab{})
		if all := h.allSlabs.Load(); all == nil || len(*all) != cap(h.slabs) {
			h.allSlabs.Store(new(h.slabs[:cap(h.slabs)]))
		}
	}
	// Small cells make do with any gap between other slabs, which keeps memory dense enough for huge pages.
	least := cells * cellSize
	if cellSize <= maxGapCellBytes {
		least = cellSize
	}
	memory := acquire(least, cells*cellSize)
	cells = len(memory) / cellSize
	h.slabs[id] = slab{
		base:     unsafe.Pointer(&memory[0]),
		cellSize: uint32(cellSize),
		cells:    uint16(cells),
		class:    uint8(classIndex),
	}
	h.count(0, int64(cells*cellSize))
	return id
}

func (h *Heap) dropSlab(id slabID) {
	h.unlist(id)
	s := &h.slabs[id]
	if s.class < sharedClasses {
		h.classes[s.class].cells -= uint32(s.cells)
	}
	h.holes -= int64(s.touched) * int64(s.cellSize)
	h.count(0, -int64(len(s.memory())))
	release(s.memory())
	*s = slab{}
	h.vacant = append(h.vacant, id)
}

func releaseSlabs(slabs []slab) {
	for i := range slabs {
		if s := &slabs[i]; s.base != nil {
			poison(s.memory())
			release(s.memory())
		}
	}
}

func (h *Heap) list(id slabID) {
	s := &h.slabs[id]
	c := &h.classes[s.class]
	s.state, s.prev, s.next = open, 0, c.open
	h.slabs[c.open].prev = id
	c.open = id
}

func (h *Heap) unlist(id slabID) {
	s := &h.slabs[id]
	if s.state != open {
		return
	}
	s.state = full
	h.slabs[s.next].prev = s.prev
	if s.prev == 0 {
		h.classes[s.class].open = s.next
	} else {
		h.slabs[s.prev].next = s.next
	}
}
