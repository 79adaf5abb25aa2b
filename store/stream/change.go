package stream

import (
	"encoding/binary"
	"iter"
	"slices"

	"gridis/store"
	"gridis/store/pack"
)

// The changes that a stream makes. Where they concern a group, Field is its
// name. The values are stored: never reorder them.
const (
	OpAppend         = store.OpElement + iota // Value is the ID and the packed words of a new message
	OpRemove                                  // the message whose ID is Value has been deleted
	OpTrimOne                                 // the message whose ID is Value has been trimmed
	OpTrim                                    // so have all up to the ID in Value
	OpState                                   // Value is the State
	OpPutGroup                                // Value is the group's LastID, and N its Read
	OpRemoveGroup                             // the group is gone, with all that it held
	OpPutConsumer                             // Value is a consumer's ActiveAt and name, and N its SeenAt
	OpRemoveConsumer                          // the consumer Value is gone, with all that was pending for it
	OpPutPending                              // Value is an ID, its Deliveries and its consumer, and N its DeliveredAt
	OpRemovePending                           // the ID in Value is not pending

	// These have no event, and concern no message.

	OpIdempotence // Value is the Idempotence
	OpPutToken    // Value is the ID and the name of a new token of the producer Field
	OpRemoveToken // its token Value is gone
	OpWake        // nothing has changed, but blocked readers should look again
)

// Apply repeats one of the stream's changes.
func Apply(e store.Entry, c *store.Change) {
	s, group := Stream{e}, c.Field
	switch c.Op {
	case OpAppend:
		// It was accepted once, by the same stream.
		_ = s.Append(IDOf(c), slices.AppendSeq(make([][]byte, 0, 16), WordsOf(c)))
	case OpRemove, OpTrimOne:
		s.remove(c.Op, IDOf(c))
	case OpTrim:
		s.trimThrough(IDOf(c))
	case OpState:
		s.SetState(StateOf(c))
	case OpPutGroup:
		s.PutGroup(Group{Name: group, LastID: IDOf(c), Read: c.N})
	case OpRemoveGroup:
		s.RemoveGroup(group)
	case OpPutConsumer:
		s.PutConsumer(group, ConsumerOf(c))
	case OpRemoveConsumer:
		s.RemoveConsumer(group, c.Value)
	case OpPutPending:
		s.PutPending(group, PendingOf(c))
	case OpRemovePending:
		s.RemovePending(group, IDOf(c))
	case OpIdempotence:
		s.SetIdempotence(IdempotenceOf(c))
	case OpPutToken:
		s.PutToken(TokenOf(c))
	case OpRemoveToken:
		s.removeToken(c.Field, c.Value)
	}
}

// IDOf reads a change whose Value starts with an ID.
func IDOf(c *store.Change) ID { return decodeID(c.Value) }

// WordsOf reads the fields and values of an OpAppend.
func WordsOf(c *store.Change) iter.Seq[[]byte] { return pack.Items(c.Value[idBytes:]) }

// StateOf reads an OpState.
func StateOf(c *store.Change) State { return decodeState(c.Value) }

// ConsumerOf reads an OpPutConsumer.
func ConsumerOf(c *store.Change) Consumer {
	activeAt, size := binary.Varint(c.Value)
	return Consumer{Name: c.Value[size:], SeenAt: c.N, ActiveAt: activeAt}
}

// PendingOf reads an OpPutPending.
func PendingOf(c *store.Change) Pending {
	deliveries, size := binary.Varint(c.Value[idBytes:])
	return Pending{IDOf(c), c.Value[idBytes+size:], c.N, deliveries}
}

// IdempotenceOf reads an OpIdempotence.
func IdempotenceOf(c *store.Change) Idempotence { return decodeIdempotence(c.Value) }

// TokenOf reads an OpPutToken.
func TokenOf(c *store.Change) Token { return Token{c.Field, c.Value[idBytes:], IDOf(c)} }

// record copies the bytes itself, so that callers can build them on the stack.
func (s *Stream) record(op store.Op, group, value []byte, n int64) {
	c := store.Change{Op: op, Kind: store.Stream, N: n}
	if tx := s.Tx(); tx.Recording() {
		c.Field, c.Value = tx.Keep(group), tx.Keep(value)
	}
	c.Incidental = op >= OpState
	if op >= OpIdempotence {
		s.RecordWithoutEvent(&c)
	} else {
		s.Record(&c)
	}
}

func (s *Stream) recordID(op store.Op, group []byte, id ID) {
	s.record(op, group, id.encode(make([]byte, 0, idBytes)), 0)
}

func (s *Stream) recordAppend(id ID, words [][]byte) {
	var value []byte
	if s.Tx().Recording() {
		value = id.encode(make([]byte, 0, 1024))
		for _, word := range words {
			value = pack.Append(value, word)
		}
	}
	s.record(OpAppend, nil, value, 0)
}

func (s *Stream) recordConsumer(group []byte, c Consumer) {
	s.record(OpPutConsumer, group, c.encode(make([]byte, 0, 128)), c.SeenAt)
}

func (c Consumer) encode(dst []byte) []byte {
	return append(binary.AppendVarint(dst, c.ActiveAt), c.Name...)
}

func (s *Stream) recordPending(group []byte, p Pending) {
	s.record(OpPutPending, group, p.encode(make([]byte, 0, 128)), p.DeliveredAt)
}

func (p Pending) encode(dst []byte) []byte {
	return append(binary.AppendVarint(p.ID.encode(dst), p.Deliveries), p.Consumer...)
}
