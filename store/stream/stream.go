// Package stream is the stream type: messages in the order of their IDs, and
// the consumer groups that read them.
//
// Messages lie end to end in chunks. A stream with at most one chunk and no
// groups is packed in its key's record, after its State. Any other is a large:
// a few ordered tables, of its chunks, groups, consumers, pending messages and tokens.
//
// State, Range, Groups, Consumers, AllPending, Idempotence and Tokens read all that
// a stream holds. Append for each message, then SetState, PutGroup, PutConsumer,
// PutPending, SetIdempotence and PutToken build it again.
package stream

import (
	"encoding/binary"

	"gridis/store"
)

// Stream is a key that holds a stream, or nothing. Unlike other collections, a
// stream may be empty. The messages and names that it returns point into the
// store, and are good until they are removed or a message is added or removed.
type Stream struct{ store.Entry }

// Open looks up a stream.
func Open(tx *store.Tx, key []byte) (Stream, error) {
	e, err := tx.Open(key, store.Stream)
	return Stream{e}, err
}

// State is what a stream remembers of messages that may be gone.
type State struct {
	LastID       ID    // new messages come after it
	MaxDeletedID ID    // the highest that Remove has taken; trimming does not count
	Added        int64 // how many messages there have ever been
}

const stateBytes = 2*idBytes + 8

func (st State) encode(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(st.MaxDeletedID.encode(st.LastID.encode(dst)), uint64(st.Added))
}

func decodeState(src []byte) State {
	return State{decodeID(src), decodeID(src[idBytes:]), int64(binary.LittleEndian.Uint64(src[2*idBytes:]))}
}

// State is the zero State for a missing key.
func (s *Stream) State() State {
	if l := s.large(); l != nil {
		return l.state
	}
	if !s.Exists() {
		return State{}
	}
	return decodeState(s.Bytes())
}

// SetState creates the stream if it is missing. LastID must not be below that of any message.
func (s *Stream) SetState(state State) {
	s.record(OpState, nil, state.encode(make([]byte, 0, stateBytes)), 0)
	s.create()
	s.update(state, s.Len())
}

// Len is the number of messages.
func (s *Stream) Len() int {
	if l := s.large(); l != nil {
		return l.length
	}
	if c := s.packedChunk(); c != nil {
		return c.header().live
	}
	return 0
}

// Layout counts the stream's chunks, and the nodes of the tree that orders them.
func (s *Stream) Layout() (chunks, nodes int) {
	if l := s.large(); l != nil {
		return l.chunks.rows, l.chunks.nodes
	}
	return min(s.Len(), 1), 0
}

func (s *Stream) create() {
	if !s.Exists() {
		s.Create(store.Stream)
		clear(s.Splice(0, 0, stateBytes))
	}
}

// update ends a change to the messages. A packed stream's length is its chunk's.
func (s *Stream) update(state State, length int) {
	l := s.large()
	if l == nil {
		state.encode(s.Splice(0, stateBytes, stateBytes)[:0])
		return
	}
	if s.Tx().Undoable() {
		oldState, oldLength := l.state, l.length
		s.Tx().OnUndo(stateBytes, func() { l.state, l.length = oldState, oldLength })
	}
	l.state, l.length = state, length
}

// large is nil if the stream is packed or missing.
func (s *Stream) large() *large {
	l, _ := s.Object().(*large)
	return l
}

// unpack puts an existing stream in its large form, if it is not already.
func (s *Stream) unpack() *large {
	if l := s.large(); l != nil {
		return l
	}
	l := newLarge(s.Heap(), s.Tx().Seed())
	l.state, l.length = s.State(), s.Len()
	if c := s.packedChunk(); c != nil {
		l.chunks.insert(key{id: c.base()}).setCell(s.Heap().Copy(c))
	}
	s.SetObject(l)
	return l
}
