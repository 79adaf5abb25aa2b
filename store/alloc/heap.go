// Package alloc hands out memory that the garbage collector never scans.
//
// A Heap cuts slabs into cells of one size class each, and names a cell by a
// 32-bit Ref instead of a pointer, which halves the size of whatever holds it.
// A class's first slabs are tiny and later ones grow, so a heap with three
// records costs a few hundred bytes. An emptied slab goes back to the system.
//
// A Heap is not safe for concurrent use: its owner's lock guards it, and a
// slice of a cell must not outlive that lock.
package alloc

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"gridis/store/cpu"
)

// Ref names a cell of one Heap: a slab number, then the cell's place in the
// slab. The zero Ref names nothing.
type Ref uint32

const (
	cellBits = 10
	maxCells = 1 << cellBits
	maxSlabs = 1<<(32-cellBits) - 1
)

// MaxStableBytes is the size of the largest cell whose memory stays mapped after it is freed.
const MaxStableBytes = 1 << 20

// Usage counts bytes. Several heaps under one lock may share one.
type Usage struct {
	Used int64 // in live cells
	Held int64 // in slabs, live or not
	// Fragmented is set when a heap becomes worth compacting. Its owner clears it.
	Fragmented bool
}

// Heap is a set of slabs.
type Heap struct {
	slabs []slab // slab 0 is unused, so that no cell has the zero Ref
	// allSlabs is the array behind slabs, for Prefetch.
	allSlabs      atomic.Pointer[[]slab]
	vacant        []slabID // numbers of slabs that were given back
	classes       [sharedClasses]class
	usage         Usage
	account       *Usage
	holes         int64 // bytes in freed cells of slabs still held
	moved, stayed int64 // see TakeRelocations
}

// New returns an empty heap that adds its usage to account.
func New(account *Usage) *Heap {
	return &Heap{slabs: make([]slab, 1), account: account}
}

// Alloc returns a cell of at least size bytes, with undefined contents.
func (h *Heap) Alloc(size int) (Ref, []byte) {
	classIndex, cellSize := classOf(size)
	id := h.slabWithRoom(classIndex, cellSize)
	s := &h.slabs[id]
	var index uint16
	if s.live < s.touched {
		index = s.firstFree
		s.firstFree = binary.LittleEndian.Uint16(s.cell(index))
		h.holes -= int64(cellSize)
	} else {
		index = s.touched
		s.touched++
	}
	s.live++
	if s.live == s.cells {
		h.unlist(id)
	}
	h.count(int64(cellSize), 0)
	return Ref(id)<<cellBits | Ref(index), s.cell(index)
}

// Free gives a cell back.
func (h *Heap) Free(ref Ref) {
	id, index := ref.split()
	s := &h.slabs[id]
	cell := s.cell(index)
	poison(cell)
	binary.LittleEndian.PutUint16(cell, s.firstFree)
	s.firstFree = index
	s.live--
	h.holes += int64(s.cellSize)
	h.count(-int64(s.cellSize), 0)
	switch {
	case s.live == 0:
		h.dropSlab(id)
	case s.state == full:
		h.list(id)
	}
	if h.Fragmented() {
		h.account.Fragmented = true
	}
}

// Bytes returns the whole of a cell, which may be more than was asked for.
func (h *Heap) Bytes(ref Ref) []byte {
	id, index := ref.split()
	return h.slabs[id].cell(index)
}

// Words returns a cell as 64-bit words.
func (h *Heap) Words(ref Ref) []uint64 {
	cell := h.Bytes(ref)
	return unsafe.Slice((*uint64)(unsafe.Pointer(&cell[0])), len(cell)/8)
}

// Copy returns a new cell that starts with contents.
func (h *Heap) Copy(contents []byte) Ref {
	ref, cell := h.Alloc(len(contents))
	copy(cell, contents)
	return ref
}

// Splice replaces removed bytes at an offset, among the first length bytes of a cell, by a gap of inserted bytes. It returns
// the gap, and the cell, which may have moved. The zero Ref stands for a cell with no bytes.
func (h *Heap) Splice(ref Ref, length, offset, removed, inserted int) (_ Ref, gap []byte) {
	if removed == 0 && inserted == 0 {
		return ref, nil
	}
	var old []byte
	if ref != 0 {
		old = h.Bytes(ref)
	}
	size, moved, cell := length+inserted-removed, ref, old
	switch {
	case size == 0:
		moved = 0
	case !Fits(size, old):
		moved, cell = h.Alloc(size)
		copy(cell, old[:offset])
	}
	copy(cell[offset+inserted:], old[offset+removed:length])
	if ref != 0 && ref != moved {
		h.Free(ref)
	}
	return moved, cell[offset : offset+inserted]
}

// Prefetch starts loading the head of a cell into the processor's cache. It needs no lock, and takes any
// Ref: it reads single words of a slab's description, and at worst hints at an address that is no cell.
//
//go:norace
func (h *Heap) Prefetch(ref Ref) {
	id, index := ref.split()
	if slabs := h.allSlabs.Load(); slabs != nil && int(id) < len(*slabs) {
		s := &(*slabs)[id]
		size := uintptr(s.cellSize)
		cell := uintptr(s.base) + uintptr(index)*size
		cpu.Prefetch(cell, cell+min(size-1, 8*cacheLine-1))
	}
}

// PrefetchWords starts loading the head of words into the processor's cache.
func PrefetchWords(words []uint64) {
	first := uintptr(unsafe.Pointer(unsafe.SliceData(words)))
	cpu.Prefetch(first, first+cacheLine-8)
}

// Charge counts memory of the Go heap that goes with this one, until Release or a negative Charge.
func (h *Heap) Charge(bytes int64) { h.count(bytes, bytes) }

// Usage reports this heap's own bytes.
func (h *Heap) Usage() Usage { return h.usage }

// ChargeTo moves the heap's usage to another account.
func (h *Heap) ChargeTo(account *Usage) {
	h.account.add(-h.usage.Used, -h.usage.Held)
	h.account = account
	h.account.add(h.usage.Used, h.usage.Held)
}

// Release frees every cell at once. The heap must not be used afterwards.
func (h *Heap) Release() {
	const worthAGoroutine = 4 << 20
	slabs, held := h.slabs, h.usage.Held
	h.count(-h.usage.Used, -held)
	h.slabs = nil
	h.allSlabs.Store(nil)
	if held > worthAGoroutine {
		releaseInBackground(slabs)
	} else {
		releaseSlabs(slabs)
	}
}

func (h *Heap) count(used, held int64) {
	h.usage.add(used, held)
	h.account.add(used, held)
}

func (u *Usage) add(used, held int64) {
	u.Used += used
	u.Held += held
}

func (r Ref) split() (slabID, uint16) {
	return slabID(r >> cellBits), uint16(r & (maxCells - 1))
}
