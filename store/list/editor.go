package list

import "gridis/store/alloc"

// An editor makes any number of changes in one pass over part of a large list.
// It reads the old chunks and builds new ones, which take their place in finish;
// until then the directory, and all that is still unread, stay as they were.
// A chunk that needs no change is taken over whole, and small ones are merged.
type editor struct {
	l    *large
	most limit

	first, next int       // the slots that have been read
	reading     alloc.Ref // the old chunk that rest is in, if any
	rest        run
	index       int // that of rest's first element, in the list as it was

	built []chunk
}

// edit returns an editor that has kept all that comes before index.
func (l *large) edit(index int, most limit) editor {
	e := editor{l: l, most: most}
	if index > 0 {
		d := l.directory()
		i, _ := l.locate(d, index)
		i = max(i-1, 0) // the chunk before may be one to merge with
		e.first, e.next, e.index = i, i, d.position(i)-l.origin
	}
	e.keepUntil(index)
	return e
}

// keepUntil carries over the elements up to an index of the list as it was.
func (e *editor) keepUntil(index int) {
	for e.index < index {
		if e.rest.count == 0 {
			e.readChunk()
			if e.rest.count <= index-e.index && !e.fits(e.rest) {
				e.begin(chunk{e.reading, e.rest.count})
				e.index += e.rest.count
				e.reading, e.rest = 0, run{}
				continue
			}
		}
		e.write(e.take(min(index-e.index, e.rest.count)))
	}
}

// skip leaves out the next elements.
func (e *editor) skip(count int) {
	for range count {
		if e.rest.count == 0 {
			e.readChunk()
		}
		e.l.bytes -= len(e.take(1).bytes)
	}
}

// add puts in new elements.
func (e *editor) add(r run) {
	e.l.bytes += len(r.bytes)
	e.write(r)
}

// finish goes on for one more chunk, which may merge with the last, and updates the directory.
func (e *editor) finish() {
	e.keepUntil(e.index + e.rest.count)
	if d := e.l.directory(); e.next < d.len() {
		e.keepUntil(e.index + e.l.run(d, e.next).count)
	}
	e.release()
	e.seal()
	e.l.replaceChunks(e.first, e.next, e.built...)
}

func (e *editor) readChunk() {
	e.release()
	d := e.l.directory()
	e.reading, e.rest = d.ref(e.next), e.l.run(d, e.next)
	e.next++
}

func (e *editor) release() {
	if e.reading != 0 {
		e.l.heap.Free(e.reading)
	}
}

func (e *editor) take(count int) run {
	taken := e.rest.slice(0, count)
	e.rest = run{e.rest.bytes[len(taken.bytes):], e.rest.count - count}
	e.index += count
	return taken
}

// fits reports whether the last chunk built has room for r.
func (e *editor) fits(r run) bool {
	if len(e.built) == 0 {
		return false
	}
	last := e.built[len(e.built)-1]
	return e.most.holds(last.count+r.count, len(e.l.contents(last.ref))+len(r.bytes))
}

func (e *editor) write(r run) {
	if !e.fits(r) {
		e.begin(chunk{bufferOf(e.l.heap, r.bytes), r.count})
		return
	}
	last := &e.built[len(e.built)-1]
	size := len(e.l.contents(last.ref))
	ref, gap := splice(e.l.heap, last.ref, size, 0, len(r.bytes), spare{near: e.most.bytes - size - len(r.bytes)})
	copy(gap, r.bytes)
	*last = chunk{ref, last.count + r.count}
}

func (e *editor) begin(c chunk) {
	e.seal()
	e.built = append(e.built, c)
}

func (e *editor) seal() {
	if n := len(e.built); n > 0 {
		e.built[n-1].ref = fit(e.l.heap, e.built[n-1].ref)
	}
}
