package stream

import (
	"encoding/binary"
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
)

// Apply repeats one of the stream's changes.
func Apply(e store.Entry, c *store.Change) {
	s, group, value := Stream{e}, c.Field, c.Value
	switch c.Op {
	case OpAppend:
		// It was accepted once, by the same stream.
		_ = s.Append(decodeID(value), slices.AppendSeq(make([][]byte, 0, 16), pack.Items(value[idBytes:])))
	case OpRemove, OpTrimOne:
		s.remove(c.Op, decodeID(value))
	case OpTrim:
		s.trimThrough(decodeID(value))
	case OpState:
		s.SetState(decodeState(value))
	case OpPutGroup:
		s.PutGroup(Group{Name: group, LastID: decodeID(value), Read: c.N})
	case OpRemoveGroup:
		s.RemoveGroup(group)
	case OpPutConsumer:
		activeAt, size := binary.Varint(value)
		s.PutConsumer(group, Consumer{Name: value[size:], SeenAt: c.N, ActiveAt: activeAt})
	case OpRemoveConsumer:
		s.RemoveConsumer(group, value)
	case OpPutPending:
		deliveries, size := binary.Varint(value[idBytes:])
		s.PutPending(group, Pending{decodeID(value), value[idBytes+size:], c.N, deliveries})
	case OpRemovePending:
		s.RemovePending(group, decodeID(value))
	}
}

// record copies the bytes itself, so that callers can build them on the stack.
func (s *Stream) record(op store.Op, group, value []byte, n int64) {
	c := store.Change{Op: op, Kind: store.Stream, N: n}
	if tx := s.Tx(); tx.Recording() {
		c.Field, c.Value = tx.Keep(group), tx.Keep(value)
	}
	c.Incidental = op >= OpState
	s.Record(c)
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
