package stream

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

// source is a stream to be read, and the ID to read after.
type source struct {
	stream.Stream
	after stream.ID
}

// try replies with the streams that have something to give, or reports that none has.
func (r *reading) try(c *command.Call) (done bool, err error) {
	sources := make([]source, 0, 2)
	for i, key := range r.keys {
		var s source
		if s.Stream, err = stream.Open(c.Tx, key); err == nil {
			s.after, err = r.position(&s.Stream, r.ids[i])
		}
		if err != nil {
			return false, err
		}
		sources = append(sources, s)
	}
	start, served := c.Reply.Mark(), 0
	for i := range sources {
		if s := &sources[i]; r.grouped && r.serveConsumer(c.Reply, s) || !r.grouped && r.serve(c.Reply, s) {
			served++
		}
	}
	switch {
	case served == 0:
		return false, nil
	case c.Reply.Protocol == resp.RESP3:
		c.Reply.Insert(start, (*resp.Writer).Map, served)
	default:
		c.Reply.Insert(start, (*resp.Writer).Array, served)
	}
	return true, nil
}

func (r *reading) position(s *stream.Stream, arg []byte) (stream.ID, error) {
	if r.grouped {
		return r.positionInGroup(s, arg)
	}
	switch string(arg) {
	case ">":
		return stream.ID{}, errNewOnly
	case "$":
		return s.State().LastID, nil
	case "+":
		last, _ := s.Last()
		before, _ := last.ID.Previous()
		return before, nil
	}
	return parseID(arg)
}

func (r *reading) serve(w *resp.Writer, s *source) bool {
	from, some := s.unreadAfter(s.after)
	if some {
		s.beginReply(w)
		replyRange(w, &s.Stream, from, stream.MaxID, r.count)
	}
	return some
}

// unreadAfter reports whether any message comes after id, and gives the ID to look from.
func (s *source) unreadAfter(id stream.ID) (from stream.ID, some bool) {
	last, _ := s.Last()
	from, _ = id.Next()
	return from, id.Less(last.ID)
}

// beginReply names the stream: as a map's key in RESP3, and otherwise in a pair.
func (s *source) beginReply(w *resp.Writer) {
	if w.Protocol != resp.RESP3 {
		w.Array(2)
	}
	w.Bulk(s.Key())
}
