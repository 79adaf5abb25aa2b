package rdb

import (
	"gridis/store/stream"
)

// A stream's messages are in nodes. Each is an ID, and a listpack that starts with
// two counts and some field names, which its messages may share.
const (
	messageDeleted = 1
	sharesFields   = 2
)

const rawIDBytes = 16

func (in *input) id() stream.ID { return stream.ID{Time: in.length(), Sequence: in.length()} }

func (in *input) rawID() stream.ID { return stream.ID{Time: in.big(8), Sequence: in.big(8)} }

func (in *input) stream(t valueType, s *stream.Stream) {
	for range in.times {
		in.node(s)
	}
	length := in.length()
	state := stream.State{LastID: in.id(), Added: int64(length)}
	if t >= typeStreamCounted {
		in.id() // the first message's
		state.MaxDeletedID, state.Added = in.id(), int64(in.length())
	}
	if !in.require(length == uint64(s.Len()) && !state.LastID.Less(s.State().LastID) && state.Added >= 0, "a stream's totals do not fit its messages") {
		return
	}
	s.SetState(state)
	for range in.times {
		in.group(t, s)
	}
	if t >= typeStreamIdempotent {
		in.tokens(s)
	}
}

func (in *input) node(s *stream.Stream) {
	name := input{block: in.string()}
	in.require(name.left() == rawIDBytes, "a stream's node has a malformed ID")
	base, p := name.rawID(), in.listpack()
	live, _ := p.integer(), p.integer()
	var fields, words [][]byte
	sharedBytes := 0
	for n := p.integer(); n > 0 && in.err == nil; n-- {
		fields = append(fields, p.next())
		sharedBytes += len(fields[len(fields)-1])
	}
	for p.next(); p.more(); p.next() { // each step passes a count, which is for going backward
		flags := p.integer()
		id := stream.ID{Time: base.Time + uint64(p.integer()), Sequence: base.Sequence + uint64(p.integer())}
		words = words[:0]
		if flags&sharesFields == 0 {
			for n := p.integer(); n > 0 && in.err == nil; n-- {
				words = append(words, p.next(), p.next())
			}
		} else if in.grow(sharedBytes) {
			for _, field := range fields {
				words = append(words, field, p.next())
			}
		}
		if flags&messageDeleted == 0 && in.require(len(words) > 0, "a message has no fields") {
			live--
			in.require(s.Append(id, words) == nil, "a message is out of order, or too long")
		}
	}
	in.require(live == 0, "a stream's node has the wrong count")
}

func (in *input) group(t valueType, s *stream.Stream) {
	g := stream.Group{Name: in.string(), LastID: in.id(), Read: stream.Unknown}
	if t >= typeStreamCounted {
		g.Read = int64(in.length())
	} else {
		progress := s.Progress()
		progress.Advance(&g, g.LastID)
	}
	if _, exists := s.Group(g.Name); !in.require(!exists && g.Read >= stream.Unknown, "a group is repeated or malformed") {
		return
	}
	s.PutGroup(g)

	unclaimed := map[stream.ID]stream.Pending{}
	for range in.times {
		p := stream.Pending{ID: in.rawID(), DeliveredAt: max(in.signed(8), 0), Deliveries: int64(in.length())}
		_, seen := unclaimed[p.ID]
		in.require(!seen && p.ID != stream.ID{}, "a pending message is repeated, or has no ID")
		unclaimed[p.ID] = p
	}
	take := func() (stream.Pending, bool) {
		p, found := unclaimed[in.rawID()]
		delete(unclaimed, p.ID)
		return p, in.require(found, "a consumer has a message that is not pending")
	}
	for range in.times {
		c := stream.Consumer{Name: in.string(), SeenAt: in.signed(8)}
		c.ActiveAt = c.SeenAt
		if t >= typeStreamActive {
			c.ActiveAt = in.signed(8)
		}
		_, exists := s.Consumer(g.Name, c.Name)
		in.require(!exists, "a consumer is repeated")
		s.PutConsumer(g.Name, c)
		for range in.times {
			if p, found := take(); found {
				p.Consumer = c.Name
				s.PutPending(g.Name, p)
			}
		}
	}
	if t >= typeStreamReleased {
		for range in.times {
			if p, found := take(); found {
				s.Release(g.Name, p.ID, p.Deliveries)
			}
		}
	}
	in.require(len(unclaimed) == 0, "a pending message has no consumer")
}
