package rdb

import (
	"sync"

	"gridis/store"
)

// sectionBytes is how long a section grows, unless one key is longer.
const sectionBytes = 128 << 10

// Section is some keys as they stand in a file. Sections may come in any order, and from several Exporters.
type Section struct {
	Bytes []byte
	Keys  int // that end in it
	// MidKey says that it ends within a key, so that the next section of the same Exporter must follow at once.
	MidKey bool
}

// Exporter is the store.Sink that makes Sections. Its fields must be set before any use.
type Exporter struct {
	// Valkey is as in Head.
	Valkey bool
	// SelectsEach names the database before each key, so that a file's length does not depend on the order of its keys.
	SelectsEach bool
	// Hold is told how much is waiting to be taken. If it reports false, the Exporter drops that and all that follows.
	Hold func(bytes int) bool

	mu          sync.Mutex
	waiting     int // bytes
	dropped     bool
	timedHashes bool
	sealed      []Section
	open        draft        // of keys that have come whole
	parts       draft        // of those that come in parts
	large       *valueWriter // of the last of those, until it ends
	owesPart    bool         // the last section that was taken was MidKey
}

type draft struct {
	Section
	db int // as last selected, if there are Bytes
}

var scratchOutputs = sync.Pool{New: func() any { return new(output) }}

// Whole implements store.Sink. It encodes under no mutex, since other shards' writers may be waiting for that.
func (x *Exporter) Whole(db int, e *store.Entry) {
	out := scratchOutputs.Get().(*output)
	t := x.beginKey(out, e)
	out.value(t, e)

	x.mu.Lock()
	defer x.mu.Unlock()
	x.add(&x.open, db, t, out)
	x.open.Keys++
	if len(x.open.Bytes) >= sectionBytes {
		x.sealed, x.open = append(x.sealed, x.open.Section), draft{}
	}
}

// Part implements store.Sink.
func (x *Exporter) Part(db int, e *store.Entry) (done bool) {
	const elementsPerPart = 512
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.large == nil {
		head := scratchOutputs.Get().(*output)
		x.large = &valueWriter{t: x.beginKey(head, e)}
		x.add(&x.parts, db, x.large.t, head)
	}
	out, before := output{bytes: x.parts.Bytes}, len(x.parts.Bytes)
	done = x.large.step(&out, e, elementsPerPart)
	x.parts.Bytes = out.bytes
	x.grow(len(out.bytes) - before)
	if done {
		x.large, x.parts.db = nil, db
		x.parts.Keys++
	}
	return done
}

func (x *Exporter) beginKey(out *output, e *store.Entry) valueType {
	t := typeOf(e)
	if t == typeHashTimed && x.Valkey {
		t = typeValkeyHashTimed
	}
	if deadline := e.Deadline(); deadline != 0 {
		out.byte(opDeadline)
		out.little(uint64(deadline), 8)
	}
	out.byte(byte(t))
	out.string(e.Key())
	return t
}

// add moves the start of a key, or all of it, from a scratch output to a draft.
func (x *Exporter) add(d *draft, db int, t valueType, scratch *output) {
	out, before := output{bytes: d.Bytes}, len(d.Bytes)
	if before == 0 {
		out.bytes = make([]byte, 0, sectionBytes+sectionBytes/16)
	}
	if before == 0 || d.db != db || x.SelectsEach {
		out.database(db)
	}
	d.Bytes, d.db = append(out.bytes, scratch.bytes...), db
	x.timedHashes = x.timedHashes || t == typeHashTimed
	x.grow(len(d.Bytes) - before)
	if cap(scratch.bytes) <= sectionBytes {
		scratch.bytes = scratch.bytes[:0]
		scratchOutputs.Put(scratch)
	}
}

// grow counts bytes that a draft has just gained, or that have been taken. Once Hold has refused, it empties the drafts.
func (x *Exporter) grow(bytes int) {
	const grainBits = 16
	before := x.waiting
	x.waiting += bytes
	if x.waiting>>grainBits != before>>grainBits && !x.dropped {
		x.dropped = !x.Hold(x.waiting)
	}
	if x.dropped {
		x.sealed, x.open, x.parts = nil, draft{}, draft{}
	}
}

// Take returns the next section, unless it is worth waiting for more. With rest, it waits for nothing.
func (x *Exporter) Take(rest bool) (s Section, found bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case !x.owesPart && len(x.sealed) > 0:
		s, x.sealed[0], x.sealed = x.sealed[0], Section{}, x.sealed[1:]
	case len(x.parts.Bytes) >= sectionBytes, len(x.parts.Bytes) > 0 && (rest || x.owesPart && x.large == nil):
		x.owesPart = x.large != nil
		s, x.parts = x.parts.Section, draft{}
		s.MidKey = x.owesPart
	case rest && len(x.open.Bytes) > 0:
		s, x.open = x.open.Section, draft{}
	default:
		return s, false
	}
	x.grow(-len(s.Bytes))
	return s, true
}

// Dropped reports whether Hold has refused, so that keys are missing.
func (x *Exporter) Dropped() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.dropped
}

// TimedHashes reports whether any key so far needs Head.TimedHashes, in Redis's form.
func (x *Exporter) TimedHashes() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.timedHashes
}
