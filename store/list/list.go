// Package list is the list type. A small list is a count and a run of elements,
// packed in its key's record; a large one is many such runs, in chunks.
package list

import (
	"encoding/binary"
	"iter"

	"gridis/store"
)

// End is one of a list's two ends.
type End uint8

// The ends.
const (
	Head End = iota
	Tail
)

// Span is the indexes of the count elements at this end of length elements.
func (e End) Span(count, length int) (start, end int) {
	if e == Head {
		return 0, count
	}
	return length - count, length
}

// List is a key that holds a list, or nothing. Its elements point into the store: see store.Entry.
type List struct{ store.Entry }

// Open looks up a list.
func Open(tx *store.Tx, key []byte) (List, error) {
	e, err := tx.Open(key, store.List)
	return List{e}, err
}

// Len is the number of elements.
func (l *List) Len() int {
	if big := l.large(); big != nil {
		return big.length
	}
	return l.packed().count
}

// At returns an element that must exist.
func (l *List) At(index int) []byte {
	var r run
	if big := l.large(); big != nil {
		d := big.directory()
		i, within := big.locate(d, index)
		r, index = big.run(d, i), within
	} else {
		r = l.packed()
	}
	element, _ := cutFirst(r.bytes[r.offset(index):])
	l.work(1, len(element))
	return element
}

// Peek returns the element at one end of a list that exists.
func (l *List) Peek(end End) []byte {
	index, _ := end.Span(1, l.Len())
	return l.At(index)
}

// All yields every element from the head on. The list must not change meanwhile.
func (l *List) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		l.walk(0, l.Len(), Head, func(_ int, element []byte) bool { return yield(element) })
	}
}

// Range yields the elements from start to before end with their indexes,
// beginning at either end. The list must not change meanwhile.
func (l *List) Range(start, end int, from End) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) { l.walk(start, end, from, yield) }
}

func (l *List) walk(start, end int, from End, yield func(int, []byte) bool) {
	visit := func(r run) bool {
		for rest := r.bytes; len(rest) > 0; {
			var element []byte
			index := start
			if from == Head {
				element, rest = cutFirst(rest)
				start++
			} else {
				element, rest = cutLast(rest)
				end--
				index = end
			}
			l.work(1, len(element))
			if !yield(index, element) {
				return false
			}
		}
		return true
	}
	switch big := l.large(); {
	case start >= end:
	case big != nil:
		big.walk(start, end, from, visit)
	default:
		visit(l.packed().slice(start, end-start))
	}
}

func (l *List) work(elements, bytes int) { l.Tx().Work(elements + bytes>>8) }

func (l *List) limit() limit { return limitOf(l.Tx().Packing().ListSize) }

func (l *List) large() *large {
	big, _ := l.Object().(*large)
	return big
}

// countBytes is enough because an element takes two bytes or more, and no limit is over 64 KB.
const countBytes = 2

func (l *List) packed() run {
	payload := l.Bytes()
	if len(payload) == 0 {
		return run{}
	}
	return run{payload[countBytes:], int(binary.LittleEndian.Uint16(payload))}
}

// splicePacked is Entry.Splice within the run, which then has count elements.
func (l *List) splicePacked(offset, removed, inserted, count int) []byte {
	if offset == 0 {
		gap := l.Splice(0, min(len(l.Bytes()), countBytes)+removed, countBytes+inserted)
		binary.LittleEndian.PutUint16(gap, uint16(count))
		return gap[countBytes:]
	}
	binary.LittleEndian.PutUint16(l.Splice(0, countBytes, countBytes), uint16(count))
	return l.Splice(countBytes+offset, removed, inserted)
}

// repack packs a large list again at half the limit, so that one near the limit does not keep changing form.
func (l *List) repack(big *large) {
	if !l.limit().holds(2*big.length, 2*big.bytes) {
		return
	}
	l.Repack(countBytes+big.bytes, func(payload []byte) {
		binary.LittleEndian.PutUint16(payload, uint16(big.length))
		rest, d := payload[countBytes:], big.directory()
		for i := range d.len() {
			rest = rest[copy(rest, big.run(d, i).bytes):]
		}
	})
}
