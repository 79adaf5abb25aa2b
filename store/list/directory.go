package list

import (
	"encoding/binary"
	"sort"

	"gridis/store/alloc"
)

// A directory lists a large list's chunks in order: for each, its buffer and the
// position of its first element. Positions count from no fixed origin, so a push
// at the head lowers the first one and leaves all the others alone.
type directory []byte

const slotBytes = 4 + 8

func (d directory) len() int { return len(d) / slotBytes }

func (d directory) ref(i int) alloc.Ref {
	return alloc.Ref(binary.LittleEndian.Uint32(d[i*slotBytes:]))
}

func (d directory) setRef(i int, ref alloc.Ref) {
	binary.LittleEndian.PutUint32(d[i*slotBytes:], uint32(ref))
}

func (d directory) position(i int) int { return int(binary.LittleEndian.Uint64(d[i*slotBytes+4:])) }

func (d directory) setPosition(i, position int) {
	binary.LittleEndian.PutUint64(d[i*slotBytes+4:], uint64(position))
}

func (d directory) shift(start, end, by int) {
	for i := start; i < end; i++ {
		d.setPosition(i, d.position(i)+by)
	}
}

// chunk is a buffer that holds a run, and is never empty.
type chunk struct {
	ref   alloc.Ref
	count int
}

func (l *large) directory() directory { return l.contents(l.slots) }

func (l *large) contents(ref alloc.Ref) []byte { return buffer(l.heap.Bytes(ref)).contents() }

// position is directory.position, and also takes the slot after the last.
func (l *large) position(d directory, i int) int {
	if i == d.len() {
		return l.origin + l.length
	}
	return d.position(i)
}

func (l *large) run(d directory, i int) run {
	return run{l.contents(d.ref(i)), l.position(d, i+1) - d.position(i)}
}

// locate finds an element's chunk, and its index there. The place after the last element is in the last chunk.
func (l *large) locate(d directory, index int) (i, within int) {
	position, last := l.origin+index, d.len()-1
	switch {
	case position >= d.position(last):
		i = last
	case position >= d.position(1):
		i = sort.Search(last, func(i int) bool { return d.position(i+1) > position })
	}
	return i, position - d.position(i)
}

// renumber makes way for growth more elements between slots start and end, by
// shifting the positions on whichever side has fewer.
func (l *large) renumber(d directory, start, end, growth int) {
	if start <= d.len()-end {
		d.shift(0, start, -growth)
		l.origin -= growth
	} else {
		d.shift(end, d.len(), growth)
	}
	l.length += growth
}

// replaceChunks puts chunks in place of slots start to end, and frees nothing.
func (l *large) replaceChunks(start, end int, chunks ...chunk) {
	d := l.directory()
	index := l.position(d, start) - l.origin
	growth := l.position(d, start) - l.position(d, end)
	for _, c := range chunks {
		growth += c.count
	}
	l.renumber(d, start, end, growth)

	var gap directory
	l.slots, gap = splice(l.heap, l.slots, start*slotBytes, (end-start)*slotBytes, len(chunks)*slotBytes, spare{len(d) / 2, len(d) / 2})
	for i, c := range chunks {
		gap.setRef(i, c.ref)
		gap.setPosition(i, l.origin+index)
		index += c.count
	}
	if len(l.directory()) < len(l.heap.Bytes(l.slots))/8 {
		l.slots = fit(l.heap, l.slots)
	}
}
