package list

import "gridis/store"

// Push adds elements at one end, one after another.
func (l *List) Push(end End, elements ...[]byte) {
	for len(elements) > 0 {
		pushed := 0
		if len(elements) > 1 && l.Exists() && !l.Tx().Undoable() {
			pushed = l.pushBatch(end, elements)
		}
		if pushed == 0 {
			index, _ := end.Span(0, l.Len())
			l.Insert(index, elements[0])
			pushed = 1
		}
		elements = elements[pushed:]
	}
}

// pushBatch adds in one splice as many of the elements as the run at that end has room for, and counts them.
func (l *List) pushBatch(end End, elements [][]byte) (count int) {
	big, most, length := l.large(), l.limit(), l.Len()
	var r run
	var i int
	if big == nil {
		r = l.packed()
	} else {
		i, _ = end.Span(1, big.directory().len())
		r = big.run(big.directory(), i)
	}
	size := 0
	for _, element := range elements {
		if !most.holds(r.count+count+1, len(r.bytes)+size+packedSize(element)) {
			break
		}
		index, _ := end.Span(0, length+count)
		l.Record(&store.Change{Op: OpInsert, Value: element, N: int64(index)})
		count, size = count+1, size+packedSize(element)
	}
	if count == 0 {
		return 0
	}
	l.work(count, size)
	offset, _ := end.Span(0, len(r.bytes))
	if big == nil {
		fill(l.splicePacked(offset, 0, size, r.count+count), end, elements[:count])
	} else {
		room := big.spare(r.count+count, len(r.bytes)+size, size/count, most)
		fill(big.spliceChunk(big.directory(), i, offset, 0, size, count, room), end, elements[:count])
	}
	return count
}

// fill packs elements into a gap so that the last one comes nearest to end.
func fill(gap []byte, end End, elements [][]byte) {
	for _, element := range elements {
		size := packedSize(element)
		if end == Tail {
			put(gap[:size], element)
			gap = gap[size:]
		} else {
			put(gap[len(gap)-size:], element)
			gap = gap[:len(gap)-size]
		}
	}
}
