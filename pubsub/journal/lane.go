package journal

import (
	"cmp"
	"encoding/binary"
	"slices"

	"gridis/pubsub/event"
	"gridis/store/pack"
)

const idBytes = 8

// Entry is an event as a journal keeps it. Its Body must not be changed.
type Entry struct {
	ID   event.ID
	Body []byte
}

func (e Entry) size() int { return idBytes + pack.Size(len(e.Body)) }

// A chunk is one or more entries end to end. Its bytes never change once
// written, so an Entry can be used after the lock has gone.
type chunk []byte

func (c chunk) firstID() event.ID { return event.ID(binary.LittleEndian.Uint64(c)) }

func (c chunk) next() (Entry, chunk) {
	body, rest := pack.Next(c[idBytes:])
	return Entry{c.firstID(), body}, rest
}

// A run is entries in order of ID. The first chunk is kept apart, so that a copy can be read without changing the original.
type run struct {
	head chunk // empty only if the run is
	rest []chunk
}

func (r *run) empty() bool { return len(r.head) == 0 }

func (r *run) take() (e Entry) {
	e, r.head = r.head.next()
	if r.empty() {
		r.head = nil
		if len(r.rest) > 0 {
			r.head, r.rest = r.rest[0], r.rest[1:]
		}
	}
	return e
}

// A lane is one shard's part of a journal.
type lane struct {
	run
	floor event.ID // the latest entry that has been dropped, or 0
	last  event.ID // the latest entry, or floor
}

func (l *lane) append(e Entry, chunkBytes int) {
	tail := &l.head
	if len(l.rest) > 0 {
		tail = &l.rest[len(l.rest)-1]
	}
	if e.size() > cap(*tail)-len(*tail) {
		if !l.empty() {
			l.rest = append(l.rest, nil)
			tail = &l.rest[len(l.rest)-1]
		}
		// Whole entries of this size fill it, which wastes little if the next are alike.
		*tail = make(chunk, 0, max(chunkBytes/e.size(), 1)*e.size())
	}
	*tail = binary.LittleEndian.AppendUint64(*tail, uint64(e.ID))
	*tail = append(binary.AppendUvarint(*tail, uint64(len(e.Body))), e.Body...)
	l.last = e.ID
}

func (l *lane) dropFirst() (freed int) {
	rest := l.rest
	e := l.take()
	if len(l.rest) < len(rest) {
		rest[0] = nil
	}
	l.floor = max(l.floor, e.ID)
	return e.size()
}

// after returns the entries that follow id, and whether id is a place in the lane.
func (l *lane) after(id event.ID) (r run, known bool) {
	if id == l.last {
		return run{}, true
	}
	r, known = l.run, id == l.floor
	i, _ := slices.BinarySearchFunc(l.rest, id+1, func(c chunk, id event.ID) int { return cmp.Compare(c.firstID(), id) })
	if i > 0 {
		r = run{l.rest[i-1], l.rest[i:]}
	}
	for !r.empty() && r.head.firstID() <= id {
		known = r.take().ID == id
	}
	return r, known
}
