package list

import "bytes"

// A large list is undone by the opposite change, so what comes back is the
// same elements, though perhaps not the same chunks.

// savePlace comes before a put.
func (l *List) savePlace(big *large, index, replaced int) {
	most := l.limit()
	if replaced == 0 {
		l.Tx().OnUndo(0, func() { big.remove(index, most) })
		return
	}
	old := bytes.Clone(l.At(index))
	l.Tx().OnUndo(len(old), func() { big.put(index, 1, old, most) })
}

// saveRange comes before the removal of elements.
func (l *List) saveRange(big *large, start, end int) {
	var saved []run
	size, most := 0, l.limit()
	big.walk(start, end, Head, func(r run) bool {
		saved, size = append(saved, r.clone()), size+len(r.bytes)
		l.work(1, len(r.bytes))
		return true
	})
	l.Tx().OnUndo(size, func() {
		e := big.edit(start, most)
		for _, r := range saved {
			e.add(r)
		}
		e.finish()
	})
}

// saveHoles notes where copies of an element were removed, in ascending order.
func (l *List) saveHoles(big *large, holes []int, element []byte) {
	saved, most := runOf(element), l.limit()
	l.Tx().OnUndo(len(saved.bytes)+8*len(holes), func() {
		e := big.edit(holes[0], most)
		for _, index := range holes {
			e.keepUntil(index)
			e.add(saved)
		}
		e.finish()
	})
}
