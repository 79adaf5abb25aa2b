package stream

import (
	"iter"
	"slices"
)

// Range yields the messages from low to high, both included. Groups may change meanwhile.
func (s *Stream) Range(low, high ID) iter.Seq[Message] {
	return func(yield func(Message) bool) { s.ascend(low, high, yield) }
}

// Backward is Range, starting from high.
func (s *Stream) Backward(low, high ID) iter.Seq[Message] {
	return func(yield func(Message) bool) { s.descend(low, high, yield) }
}

// Get looks up a message.
func (s *Stream) Get(id ID) (Message, bool) {
	c, f := s.locate(id)
	if c == nil {
		return Message{}, false
	}
	return c.message(f), true
}

// First is the oldest message. An empty stream gives one with the zero ID.
func (s *Stream) First() (Message, bool) {
	c := s.firstChunk()
	if c == nil {
		return Message{}, false
	}
	return c.message(c.frameAt(c.start())), true
}

// Last is the newest message. An empty stream gives one with the zero ID.
func (s *Stream) Last() (Message, bool) {
	c := s.chunkUpTo(MaxID)
	if c == nil {
		return Message{}, false
	}
	return c.message(c.lastFrame()), true
}

// locate gives a nil chunk if there is no such message.
func (s *Stream) locate(id ID) (chunk, frame) {
	if c := s.chunkUpTo(id); c != nil {
		s.Tx().Work(1 + c.header().total/16)
		for f := range c.frames() {
			if f.id == id {
				return c, f
			}
			if id.Less(f.id) {
				break
			}
		}
	}
	return nil, frame{}
}

func (s *Stream) ascend(low, high ID, yield func(Message) bool) {
	c := s.chunkUpTo(low)
	if c == nil || c.limit().Less(low) {
		c = s.chunkAfter(low)
	}
	for ; c != nil; c = s.chunkAfter(c.base()) {
		s.Tx().Work(c.header().total)
		for f := range c.frames() {
			if high.Less(f.id) || !f.id.Less(low) && !yield(c.message(f)) {
				return
			}
		}
	}
}

func (s *Stream) descend(low, high ID, yield func(Message) bool) {
	places := make([]int32, 0, 128)
	for c := s.chunkUpTo(high); c != nil; c = s.chunkBefore(c) {
		s.Tx().Work(c.header().total)
		places = places[:0]
		for f := range c.frames() {
			if high.Less(f.id) {
				break
			}
			places = append(places, int32(f.at))
		}
		for _, at := range slices.Backward(places) {
			if f := c.frameAt(int(at)); f.id.Less(low) || !yield(c.message(f)) {
				return
			}
		}
	}
}
