package store

import (
	"encoding/binary"

	"gridis/store/pack"
	"gridis/store/table"
)

// Kind is an entry's data type.
type Kind uint8

// The kinds. None is that of a key that does not exist.
const (
	None Kind = iota
	String
	List
	Set
	SortedSet
	Hash
	Stream
	JSON
	Array
	VectorSet

	LastKind = VectorSet
)

// String returns the kind's name as TYPE gives it.
func (k Kind) String() string {
	return [...]string{"none", "string", "list", "set", "zset", "hash", "stream", "ReJSON-RL", "array", "vectorset"}[k]
}

// A record is a key and all that belongs to it, in one cell:
//
//	1 byte    kind and flags
//	3 bytes   how it has been used: see use
//	8 bytes   deadline, if hasDeadline
//	8 bytes   earliest deadline of an element, if hasElementDeadline
//	varint    length of the key
//	varint    length of the payload
//	key, payload
//
// The payload is a string, a packed collection, or the number of an Object.
type record []byte

const (
	kindMask           = 15
	hasDeadline        = 1 << 4
	hasElementDeadline = 1 << 5
	isObject           = 1 << 6

	fixedBytes = 4
	useMask    = 1<<24 - 1

	// A payload this long always has room for a deadline, so EXPIRE never copies it.
	longPayload = 1024
)

// header is a record's fixed part. A deadline of 0 is none.
type header struct {
	kind            Kind
	object          bool
	lastUse         use
	deadline        int64
	elementDeadline int64
}

func (h header) flags(payloadLength int) byte {
	flags := byte(h.kind)
	if h.object {
		flags |= isObject
	}
	if h.deadline != 0 || payloadLength >= longPayload {
		flags |= hasDeadline
	}
	if h.elementDeadline != 0 {
		flags |= hasElementDeadline
	}
	return flags
}

func (h header) recordSize(key []byte, payloadLength int) int {
	return lengthsAt(h.flags(payloadLength)) + pack.Size(len(key)) + pack.Size(payloadLength)
}

func lengthsAt(flags byte) int {
	return fixedBytes + int(flags&hasDeadline)>>1 + int(flags&hasElementDeadline)>>2
}

// write fills in all but the payload, which it returns.
func (r record) write(h header, key []byte, payloadLength int) []byte {
	flags := h.flags(payloadLength)
	binary.LittleEndian.PutUint32(r, uint32(flags)|uint32(h.lastUse)<<8)
	r.setDeadlines(h.deadline, h.elementDeadline)
	at := lengthsAt(flags)
	at += binary.PutUvarint(r[at:], uint64(len(key)))
	at += binary.PutUvarint(r[at:], uint64(payloadLength))
	at += copy(r[at:], key)
	return r[at : at+payloadLength]
}

func (r record) header() header {
	return header{r.kind(), r.isObject(), r.lastUse(), r.deadline(), r.elementDeadline()}
}

func (r record) contents() (key, payload []byte) {
	at := lengthsAt(r[0])
	payloadLength, keyLength := int(r[at+1]), int(r[at])
	if keyLength|payloadLength >= 0x80 {
		return r.longContents(at)
	}
	return r.cut(at+2, keyLength, payloadLength)
}

func (r record) longContents(at int) (key, payload []byte) {
	keyLength, first := pack.Uvarint(r[at:])
	payloadLength, second := pack.Uvarint(r[at+first:])
	return r.cut(at+first+second, keyLength, payloadLength)
}

func (r record) cut(at, keyLength, payloadLength int) (key, payload []byte) {
	middle := at + keyLength
	end := middle + payloadLength
	return r[at:middle:middle], r[middle:end:end]
}

func (r record) kind() Kind { return Kind(r[0] & kindMask) }

func (r record) isObject() bool { return r[0]&isObject != 0 }

func (r record) objectID() uint32 {
	_, payload := r.contents()
	return binary.LittleEndian.Uint32(payload)
}

func (r record) lastUse() use { return use(binary.LittleEndian.Uint32(r) >> 8) }

// setLastUse does not dirty the cache line for nothing.
func (r record) setLastUse(u use) {
	if r.lastUse() != u {
		binary.LittleEndian.PutUint32(r, uint32(r[0])|uint32(u)<<8)
	}
}

func (r record) deadline() int64 {
	if r[0]&hasDeadline == 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r[fixedBytes:]))
}

func (r record) elementDeadline() int64 {
	if r[0]&hasElementDeadline == 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r[lengthsAt(r[0])-8:]))
}

// due is when the record next needs attention, or table.Never.
func (r record) due() int64 {
	due := int64(table.Never)
	if deadline := r.deadline(); deadline != 0 {
		due = deadline
	}
	if deadline := r.elementDeadline(); deadline != 0 {
		due = min(due, deadline)
	}
	return due
}

func (r record) hasRoomFor(deadline, elementDeadline int64) bool {
	return (deadline == 0 || r[0]&hasDeadline != 0) && (elementDeadline == 0 || r[0]&hasElementDeadline != 0)
}

// setDeadlines needs hasRoomFor.
func (r record) setDeadlines(deadline, elementDeadline int64) {
	if r[0]&hasDeadline != 0 {
		binary.LittleEndian.PutUint64(r[fixedBytes:], uint64(deadline))
	}
	if r[0]&hasElementDeadline != 0 {
		binary.LittleEndian.PutUint64(r[lengthsAt(r[0])-8:], uint64(elementDeadline))
	}
}

// splice replaces removed bytes of the payload at offset by a gap of inserted
// bytes, which it returns. The cell must have room, and the payload's length
// must stay a varint of the same size.
func (r record) splice(offset, removed, inserted int) []byte {
	key, payload := r.contents()
	length := len(payload) + inserted - removed
	at := lengthsAt(r[0]) + pack.UvarintSize(len(key))
	room := r[at+binary.PutUvarint(r[at:], uint64(length))+len(key):]
	if inserted != removed {
		copy(room[offset+inserted:], payload[offset+removed:])
	}
	return room[offset : offset+inserted]
}
