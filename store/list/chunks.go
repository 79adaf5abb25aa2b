package list

// This file changes a large list, within one chunk wherever it can.

// put writes an element at index, in place of none or of one.
func (l *large) put(index, replaced int, element []byte, most limit) {
	if l.length == 0 {
		l.addChunk(Tail, element, most)
		return
	}
	d, size := l.directory(), packedSize(element)
	i, within := l.locate(d, index)
	r := l.run(d, i)
	offset, removed := r.span(within, replaced)
	switch count, bytes := r.count+1-replaced, len(r.bytes)+size-removed; {
	case count == 1 || most.holds(count, bytes):
		put(l.spliceChunk(d, i, offset, removed, size, 1-replaced, l.spare(count, bytes, size, most)), element)
		if size < removed {
			l.tidy(index, most)
		}
	case replaced == 0 && index == 0:
		l.addChunk(Head, element, most)
	case index == l.length:
		l.addChunk(Tail, element, most)
	default:
		e := l.edit(index, most)
		e.skip(replaced)
		e.add(runOf(element))
		e.finish()
	}
}

// spare is the room to leave in a chunk for more elements of this size. It is
// never more than an eighth of the list.
func (l *large) spare(count, bytes, size int, most limit) spare {
	return spare{near: max(min(most.bytes-bytes, (most.count-count)*size, l.bytes/8), 0)}
}

// addChunk starts a chunk at one end, since the one that is there is full.
func (l *large) addChunk(end End, element []byte, most limit) {
	d, size := l.directory(), packedSize(element)
	i, full := 0, 0
	if end == Tail {
		i, full = d.len(), d.len()-1
	}
	if d.len() > 0 {
		d.setRef(full, fit(l.heap, d.ref(full)))
	}
	ref, contents := newBuffer(l.heap, size, end, l.spare(1, size, size, most))
	put(contents, element)
	l.bytes += size
	l.replaceChunks(i, i, chunk{ref, 1})
}

// spliceChunk is splice for a chunk that gains growth elements by it.
func (l *large) spliceChunk(d directory, i, offset, removed, inserted, growth int, room spare) []byte {
	ref, gap := splice(l.heap, d.ref(i), offset, removed, inserted, room)
	d.setRef(i, ref)
	l.bytes += inserted - removed
	if growth != 0 {
		l.renumber(d, i+1, i+1, growth)
	}
	return gap
}

// drop removes count elements from one end.
func (l *large) drop(end End, count int) {
	for count > 0 {
		d := l.directory()
		i, _ := end.Span(1, d.len())
		held := l.run(d, i).count
		taken := min(count, held)
		within, _ := end.Span(taken, held)
		l.cut(d, i, within, taken)
		count -= taken
	}
}

func (l *large) remove(index int, most limit) {
	d := l.directory()
	i, within := l.locate(d, index)
	l.cut(d, i, within, 1)
	if l.length > 0 {
		l.tidy(index-within, most)
	}
}

// cut removes elements from one chunk.
func (l *large) cut(d directory, i, within, count int) {
	r := l.run(d, i)
	if count < r.count {
		offset, size := r.span(within, count)
		l.spliceChunk(d, i, offset, size, 0, -count, spare{})
		return
	}
	l.bytes -= len(r.bytes)
	l.heap.Free(d.ref(i))
	l.replaceChunks(i, i+1)
}

// tidy shrinks the chunk at index if it is half empty, and merges it with its neighbours if they fit.
// One at an end keeps its room, unless that is more than pushes could ever fill.
func (l *large) tidy(index int, most limit) {
	d := l.directory()
	i, within := l.locate(d, index)
	b := buffer(l.heap.Bytes(d.ref(i)))
	if (i == 0 || i == d.len()-1) && len(b) <= bufferHeaderBytes+most.bytes {
		return
	}
	if bufferHeaderBytes+len(b.contents()) < len(b)/2 {
		e := l.edit(index-within+l.run(d, i).count, most)
		e.finish()
	}
}
