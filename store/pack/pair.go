package pack

import "encoding/binary"

// Pair is a field with its value. Packed, it is the field's length with a low
// bit that says whether a deadline follows, the value's length, that deadline,
// the field and the value.
type Pair struct {
	Field, Value []byte
	Deadline     int64 // Unix milliseconds, or 0
}

// Size is the number of bytes that Put writes.
func (p Pair) Size() int {
	size := UvarintSize(len(p.Field)<<1) + len(p.Field) + Size(len(p.Value))
	if p.Deadline != 0 {
		size += 8
	}
	return size
}

// Put writes the pair at the start of dst.
func (p Pair) Put(dst []byte) {
	head := uint64(len(p.Field)) << 1
	if p.Deadline != 0 {
		head |= 1
	}
	at := binary.PutUvarint(dst, head)
	at += binary.PutUvarint(dst[at:], uint64(len(p.Value)))
	if p.Deadline != 0 {
		binary.LittleEndian.PutUint64(dst[at:], uint64(p.Deadline))
		at += 8
	}
	at += copy(dst[at:], p.Field)
	copy(dst[at:], p.Value)
}

// Clone returns a pair that shares no memory with p.
func (p Pair) Clone() Pair {
	packed := make([]byte, p.Size())
	p.Put(packed)
	clone, _ := NextPair(packed)
	return clone
}

// NextPair reads the pair at the start of src, and returns its packed size.
func NextPair(src []byte) (p Pair, size int) {
	head, at := Uvarint(src)
	valueLength, skip := Uvarint(src[at:])
	at += skip
	if head&1 != 0 {
		p.Deadline = int64(binary.LittleEndian.Uint64(src[at:]))
		at += 8
	}
	middle := at + head>>1
	size = middle + valueLength
	p.Field, p.Value = src[at:middle:middle], src[middle:size:size]
	return p, size
}

// FindPair looks through packed pairs for field. If it is there, it occupies
// src[at:at+size]. If not, size is 0 and before counts all the pairs.
func FindPair(src, field []byte) (at, size, before int) {
	for ; at < len(src); before++ {
		head, valueLength, start := int(src[at]), int(src[at+1]), at+2
		if head|valueLength >= 0x80 {
			var first, second int
			head, first = Uvarint(src[at:])
			valueLength, second = Uvarint(src[at+first:])
			start = at + first + second
		}
		start += head & 1 * 8
		end := start + head>>1
		if Same(src[start:end], field) {
			return at, end + valueLength - at, before
		}
		at = end + valueLength
	}
	return at, 0, before
}
