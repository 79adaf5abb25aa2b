package list

import (
	"iter"

	"gridis/store"
	"gridis/store/alloc"
)

// large is the store.Object of a list: chunks of elements, and a directory of
// them. The ends are reached in constant time, and any index by binary search.
type large struct {
	heap   *alloc.Heap
	slots  alloc.Ref // the directory's buffer
	origin int       // the position of the first element
	length int
	bytes  int // in all the runs
}

func newLarge(heap *alloc.Heap, r run) *large {
	l := &large{heap: heap, slots: bufferOf(heap, nil), bytes: len(r.bytes)}
	if r.count > 0 {
		l.replaceChunks(0, 0, chunk{bufferOf(heap, r.bytes), r.count})
	}
	return l
}

// Len implements store.Object.
func (l *large) Len() int { return l.length }

// Clone implements store.Object.
func (l *large) Clone(to *alloc.Heap) store.Object {
	clone := *l
	clone.heap, clone.slots = to, bufferOf(to, l.directory())
	d := clone.directory()
	for i := range d.len() {
		d.setRef(i, bufferOf(to, l.contents(d.ref(i))))
	}
	return &clone
}

// Cells implements store.Object.
func (l *large) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		d := l.directory()
		for i := range d.len() {
			if !yield(d.ref(i)) {
				return
			}
		}
		yield(l.slots)
	}
}

// Compact implements store.Object. The cursor is a slot of the directory.
func (l *large) Compact(cursor uint64) uint64 {
	const chunksPerStep = 32
	l.slots = l.heap.Relocate(l.slots)
	d, end := l.directory(), int(cursor)+chunksPerStep
	for i := int(cursor); i < min(end, d.len()); i++ {
		d.setRef(i, l.heap.Relocate(d.ref(i)))
	}
	if end >= d.len() {
		return 0
	}
	return uint64(end)
}

// walk yields the runs that make up the elements from start to end.
func (l *large) walk(start, end int, from End, yield func(run) bool) {
	d, step := l.directory(), 1
	i, _ := l.locate(d, start)
	if from == Tail {
		i, _ = l.locate(d, end-1)
		step = -1
	}
	for left := end - start; left > 0; i += step {
		r, first := l.run(d, i), d.position(i)-l.origin
		skipped := max(start-first, 0)
		r = r.slice(skipped, min(end-first, r.count)-skipped)
		left -= r.count
		if !yield(r) {
			return
		}
	}
}
