package array

import (
	"iter"
	"slices"
	"sort"

	"gridis/store"
	"gridis/store/alloc"
)

// large is the store.Object of an array.
type large struct {
	heap *alloc.Heap
	// Each chunk has the indexes from its base to before the next one's. The first has base 0, and only it may be empty.
	chunks  []chunk
	count   int
	cursor  uint64
	charged int64 // for chunks
}

type chunk struct {
	base  uint64
	cell  alloc.Ref // zero if it is empty
	bytes uint32
}

func newLarge(heap *alloc.Heap, cursor uint64) *large {
	return &large{heap: heap, chunks: make([]chunk, 1), cursor: cursor}
}

func (l *large) locate(index uint64) int {
	return sort.Search(len(l.chunks), func(i int) bool { return l.chunks[i].base > index }) - 1
}

func (l *large) run(i int) run {
	c := l.chunks[i]
	if c.cell == 0 {
		return run{base: c.base}
	}
	return run{c.base, l.heap.Bytes(c.cell)[:c.bytes]}
}

func (l *large) each(from, to uint64, yield func(uint64, []byte) bool) {
	step := 1
	if from > to {
		step = -1
	}
	for i, last := l.locate(from), l.locate(to); l.run(i).each(from, to, yield) && i != last; {
		i += step
	}
}

// set reports whether the element is new. If its chunk is too full, the elements after it move to a new one, and
// then if need be so does it. So a long value always has a chunk to itself, whose base is its index, and is never moved.
func (l *large) set(index uint64, value []byte) (added bool) {
	defer l.charge()
	i := l.locate(index)
	r := l.run(i)
	start, end, replaced := r.span(index, index)
	size := r.sizeOf(index, value)
	if len(r.bytes)-(end-start)+size > maxRunBytes && end < len(r.bytes) {
		l.splitOff(i, end)
	}
	if start+size <= maxRunBytes || index == r.base {
		r.put(l.resize(i, start, end-start, size), index, value)
	} else {
		l.resize(i, start, end-start, 0)
		own := l.addChunk(i+1, index)
		own.put(l.resize(i+1, 0, 0, own.sizeOf(index, value)), index, value)
		l.dropEmpty(i, i)
	}
	l.count += 1 - replaced
	return replaced == 0
}

func (l *large) addChunk(i int, base uint64) run {
	l.chunks = slices.Insert(l.chunks, i, chunk{base: base})
	return l.run(i)
}

// splitOff moves the elements of a chunk, from an offset on, to a new one.
func (l *large) splitOff(i, offset int) {
	r := l.run(i)
	first, _, _ := r.at(offset)
	tail := l.addChunk(i+1, first)
	var room [maxRunBytes]byte // their distances only get shorter
	size := 0
	r.each(first, MaxIndex, func(index uint64, value []byte) bool {
		tail.put(room[size:], index, value)
		size += tail.sizeOf(index, value)
		return true
	})
	copy(l.resize(i+1, 0, 0, size), room[:size])
	l.resize(i, offset, len(r.bytes)-offset, 0)
}

func (l *large) remove(low, high uint64) {
	first, last := l.locate(low), l.locate(high)
	for i := first; i <= last; i++ {
		start, end, count := l.run(i).span(low, high)
		l.resize(i, start, end-start, 0)
		l.count -= count
	}
	l.dropEmpty(first, last)
	l.charge()
}

func (l *large) dropEmpty(first, last int) {
	kept := slices.DeleteFunc(l.chunks[first:last+1], func(c chunk) bool { return c.cell == 0 && c.base != 0 })
	l.chunks = slices.Delete(l.chunks, first+len(kept), last+1)
	if len(l.chunks) < cap(l.chunks)/4 {
		l.chunks = slices.Clone(l.chunks)
	}
}

// resize replaces removed bytes at an offset in a chunk by a gap of inserted bytes, which it returns.
func (l *large) resize(i, offset, removed, inserted int) (gap []byte) {
	c := &l.chunks[i]
	c.cell, gap = l.heap.Splice(c.cell, int(c.bytes), offset, removed, inserted)
	c.bytes = uint32(int(c.bytes) + inserted - removed)
	return gap
}

func (l *large) charge() {
	const chunkBytes = 16
	bytes := int64(chunkBytes * cap(l.chunks))
	l.heap.Charge(bytes - l.charged)
	l.charged = bytes
}

// Len implements store.Object.
func (l *large) Len() int { return len(l.chunks) }

// ChargedBytes implements store.Charger.
func (l *large) ChargedBytes() int64 { return l.charged }

// Clone implements store.Object.
func (l *large) Clone(to *alloc.Heap) store.Object {
	clone := &large{heap: to, chunks: slices.Clone(l.chunks), count: l.count, cursor: l.cursor}
	for i, c := range l.chunks {
		if c.cell != 0 {
			clone.chunks[i].cell = to.Copy(l.run(i).bytes)
		}
	}
	clone.charge()
	return clone
}

// Cells implements store.Object.
func (l *large) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		for _, c := range l.chunks {
			if c.cell != 0 && !yield(c.cell) {
				return
			}
		}
	}
}

// Compact implements store.Object. Its cursor is an index.
func (l *large) Compact(cursor uint64) uint64 {
	const chunksPerStep = 256
	first := l.locate(cursor)
	for i := first; i < len(l.chunks); i++ {
		c := &l.chunks[i]
		if i == first+chunksPerStep {
			return c.base
		}
		if c.cell != 0 {
			c.cell = l.heap.Relocate(c.cell)
		}
	}
	return 0
}
