package stream

import (
	"encoding/binary"
	"iter"

	"gridis/store/pack"
)

// A chunk is a header and then messages, each of them
//
//	varint   the length of its body, above two flags
//	varint   its ID's time, less that of the chunk's base
//	varint   its ID's sequence
//	body     its fields and values as packed items
//
// Most messages have the same fields as the chunk's first, and then the body
// is only the values. So a message stays in place when it is removed: trimming
// moves the header's start past it, and deleting sets its flag. The chunk goes
// with its last live message.
type chunk []byte

const (
	flagDeleted = 1 << iota
	flagSharesFields
	flagBits = iota
)

type header struct {
	base        ID  // of the first message that the chunk ever held
	size        int // in bytes, header included
	start, last int // where the first live message is, and the last of any kind
	live, total int // messages
}

const headerBytes = idBytes + 5*4

func (c chunk) base() ID { return decodeID(c) }

func (c chunk) number(i int) int { return int(binary.LittleEndian.Uint32(c[idBytes+4*i:])) }

func (c chunk) size() int { return c.number(0) }

func (c chunk) start() int { return c.number(1) }

func (c chunk) header() header {
	return header{c.base(), c.size(), c.start(), c.number(2), c.number(3), c.number(4)}
}

func (h header) encode(dst []byte) []byte {
	dst = h.base.encode(dst)
	for _, n := range [...]int{h.size, h.start, h.last, h.live, h.total} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

// frame is where a message lies in its chunk.
type frame struct {
	id            ID
	at, body, end int
}

func (c chunk) frameAt(at int) frame {
	head, size := pack.Uvarint(c[at:])
	body := at + size
	time, size := binary.Uvarint(c[body:])
	body += size
	sequence, size := binary.Uvarint(c[body:])
	body += size
	return frame{ID{c.base().Time + time, sequence}, at, body, body + head>>flagBits}
}

// limit is an ID that none of the chunk's live messages is above. If it is
// that of a deleted one, SetState may have let the next chunk start below it.
func (c chunk) limit() ID { return c.frameAt(c.header().last).id }

// frames yields the live messages.
func (c chunk) frames() iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for at := c.start(); at < len(c); {
			f := c.frameAt(at)
			if c[at]&flagDeleted == 0 && !yield(f) {
				return
			}
			at = f.end
		}
	}
}

// lastFrame is that of the last live message.
func (c chunk) lastFrame() frame {
	last := c.frameAt(c.header().last)
	if c[last.at]&flagDeleted != 0 {
		for f := range c.frames() {
			last = f
		}
	}
	return last
}

// firstWords is the body of the first message, whose fields the others may share.
func (c chunk) firstWords() []byte {
	f := c.frameAt(headerBytes)
	return c[f.body:f.end]
}

func (c chunk) message(f frame) Message {
	m := Message{ID: f.id, body: c[f.body:f.end]}
	if c[f.at]&flagSharesFields != 0 {
		m.model = c.firstWords()
	}
	return m
}

// hasFieldsOf reports whether words can share the fields of the first message.
func (c chunk) hasFieldsOf(words [][]byte) bool {
	if len(c) == headerBytes {
		return false
	}
	rest := c.firstWords()
	for ; len(rest) > 0 && len(words) > 0; words = words[2:] {
		var field []byte
		if field, rest = pack.Next(rest); string(field) != string(words[0]) {
			return false
		}
		_, rest = pack.Next(rest)
	}
	return len(rest) == 0 && len(words) == 0
}
