package rdb

import (
	"bytes"
	"iter"
	"slices"

	"gridis/store/stream"
)

func (out *output) id(id stream.ID) {
	out.length(id.Time)
	out.length(id.Sequence)
}

func (out *output) rawID(id stream.ID) {
	out.makeRoom(rawIDBytes)
	out.big(id.Time, 8)
	out.big(id.Sequence, 8)
}

func (w *valueWriter) stream(out *output, s *stream.Stream, count int) (done bool) {
	if !w.begun {
		nodes := 0
		for range nodesOf(s, stream.ID{}) {
			nodes++
		}
		out.count(nodes)
	}
	var listpack listpackWriter
	for messages := range nodesOf(s, w.next) {
		if count <= 0 {
			w.next = messages[0].ID
			return false
		}
		count -= len(messages)
		out.count(rawIDBytes)
		out.rawID(messages[0].ID)
		listpack.node(messages)
		listpack.finish(out)
	}
	state, groups := s.State(), s.Groups()
	first, _ := s.First()
	out.count(s.Len())
	out.id(state.LastID)
	out.id(first.ID)
	out.id(state.MaxDeletedID)
	out.length(uint64(state.Added))
	out.count(len(groups))
	for _, g := range groups {
		out.group(s, g)
		if w.t == typeStreamReleased {
			out.released(s, g)
		}
	}
	if w.t == typeStreamReleased {
		out.tokens(s)
	}
	return true
}

// nodesOf divides the messages about as Redis does by default. from must be where a node begins.
func nodesOf(s *stream.Stream, from stream.ID) iter.Seq[[]stream.Message] {
	const maxMessages, maxBytes = 100, 4096
	return func(yield func([]stream.Message) bool) {
		var node []stream.Message
		size := 0
		for m := range s.Range(from, stream.MaxID) {
			if len(node) == maxMessages || size >= maxBytes {
				if !yield(node) {
					return
				}
				node, size = node[:0], 0
			}
			node = append(node, m)
			for field, value := range m.Pairs() {
				size += len(field) + len(value)
			}
		}
		if len(node) > 0 {
			yield(node)
		}
	}
}

func fieldsOf(m stream.Message) (fields [][]byte) {
	for field := range m.Pairs() {
		fields = append(fields, field)
	}
	return fields
}

func (w *listpackWriter) node(messages []stream.Message) {
	base, shared := messages[0].ID, fieldsOf(messages[0])
	w.integer(int64(len(messages)))
	w.integer(0) // deleted
	w.integer(int64(len(shared)))
	for _, field := range shared {
		w.string(field)
	}
	w.integer(0)
	for _, m := range messages {
		before, flags := w.count, int64(0)
		if slices.EqualFunc(fieldsOf(m), shared, bytes.Equal) {
			flags = sharesFields
		}
		w.integer(flags)
		w.integer(int64(m.ID.Time - base.Time))
		w.integer(int64(m.ID.Sequence - base.Sequence))
		if flags == 0 {
			w.integer(int64(m.Len()))
		}
		for field, value := range m.Pairs() {
			if flags == 0 {
				w.string(field)
			}
			w.string(value)
		}
		w.integer(int64(w.count - before))
	}
}

func (out *output) group(s *stream.Stream, g stream.Group) {
	out.string(g.Name)
	out.id(g.LastID)
	out.length(uint64(g.Read))
	out.count(g.Pending)
	for p := range s.AllPending(g.Name, stream.ID{}) {
		out.rawID(p.ID)
		out.little(uint64(p.Time()), 8)
		out.length(uint64(p.Deliveries))
	}
	out.count(g.Consumers)
	for _, c := range s.Consumers(g.Name) {
		out.string(c.Name)
		out.little(uint64(c.SeenAt), 8)
		out.little(uint64(c.ActiveAt), 8)
		out.count(c.Pending)
		for p := range s.PendingFor(g.Name, c.Name, stream.ID{}) {
			out.rawID(p.ID)
		}
	}
}

// needsNewestForm reports whether a stream holds anything that came after Redis 7.4.
func needsNewestForm(s *stream.Stream) bool {
	for _, g := range s.Groups() {
		if g.Released > 0 {
			return true
		}
	}
	return s.Idempotence() != stream.Idempotence{}
}

func (out *output) released(s *stream.Stream, g stream.Group) {
	out.count(g.Released)
	if g.Released == 0 {
		return
	}
	for p := range s.LongestIdle(g.Name) {
		if !p.Released() {
			break
		}
		out.rawID(p.ID)
	}
}
