package stream

import (
	"encoding/binary"
	"errors"

	"gridis/store"
	"gridis/store/pack"
)

// Append's refusals.
var (
	ErrOutOfOrder = errors.New("the message's ID is not above the stream's last")
	ErrTooLarge   = errors.New("the message is longer than 1 GB")
)

const maxMessageBytes = 1 << 30

// Append adds a message, and creates the stream if it is missing. The words
// are one or more fields, each followed by its value.
func (s *Stream) Append(id ID, words [][]byte) error {
	state, length, size := s.State(), s.Len(), packedSize(words, 1)
	switch {
	case !state.LastID.Less(id):
		return ErrOutOfOrder
	case size > maxMessageBytes:
		return ErrTooLarge
	}
	s.recordAppend(id, words)
	s.create()
	s.Tx().Work(1 + size/256)
	s.appendTo(s.chunkFor(id, size), id, words)
	s.update(State{id, state.MaxDeletedID, state.Added + 1}, length+1)
	return nil
}

// packedSize is that of every word, or with a step of 2 every other one.
func packedSize(words [][]byte, step int) (size int) {
	for i := 0; i < len(words); i += step {
		size += pack.Size(len(words[i]))
	}
	return size
}

func (s *Stream) appendTo(c chunk, id ID, words [][]byte) {
	flags, step := 0, 1
	if c.hasFieldsOf(words) {
		flags, step, words = flagSharesFields, 2, words[1:]
	}
	h, size := c.header(), packedSize(words, step)
	head := make([]byte, 0, 3*binary.MaxVarintLen64)
	head = binary.AppendUvarint(head, uint64(size<<flagBits|flags))
	head = binary.AppendUvarint(head, id.Time-h.base.Time)
	head = binary.AppendUvarint(head, id.Sequence)

	c = s.extend(c, len(head)+size)
	room := c[h.size+copy(c[h.size:], head):]
	for i := 0; i < len(words); i += step {
		room = pack.Put(room, words[i])
	}
	h.last, h.size, h.live, h.total = h.size, len(c), h.live+1, h.total+1
	s.setHeader(c, h)
}

// Remove deletes a message, and reports whether it was there. It stays pending wherever it is.
func (s *Stream) Remove(id ID) bool { return s.remove(OpRemove, id) }

// remove does an OpRemove or an OpTrimOne.
func (s *Stream) remove(op store.Op, id ID) bool {
	c, f := s.locate(id)
	if c == nil {
		return false
	}
	s.recordID(op, nil, id)
	state, length := s.State(), s.Len()
	if op == OpRemove && state.MaxDeletedID.Less(id) {
		state.MaxDeletedID = id
	}
	if h := c.header(); f.at == h.start {
		s.cutChunk(c, id)
	} else {
		h.live--
		s.overwrite(c, f.at, []byte{c[f.at] | flagDeleted})
		s.setHeader(c, h)
	}
	s.update(state, length-1)
	return true
}

// cutChunk removes and counts a chunk's messages up to and including id.
func (s *Stream) cutChunk(c chunk, id ID) (removed int) {
	h := c.header()
	if id.Less(c.limit()) {
		for f := range c.frames() {
			if id.Less(f.id) {
				h.start, h.live = f.at, h.live-removed
				s.setHeader(c, h)
				return removed
			}
			removed++
		}
	}
	s.dropChunk(c)
	return h.live
}

// trimThrough removes the messages up to and including id.
func (s *Stream) trimThrough(id ID) {
	s.recordID(OpTrim, nil, id)
	length := s.Len()
	for c := s.firstChunk(); c != nil && !id.Less(c.frameAt(c.start()).id); c = s.firstChunk() {
		length -= s.cutChunk(c, id)
		s.Tx().Work(1)
	}
	s.update(s.State(), length)
}
