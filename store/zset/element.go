package zset

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"gridis/store/pack"
)

// Element is a member with its score, which is never NaN. Packed, it is:
//
//	1 byte     the score if below firstTag, or else 111ppsss
//	varint     length of the member
//	s+1 bytes  the score in units of 10^-p, as a signed integer; or if s is 7, as a float64
//	member
type Element struct {
	Member []byte
	Score  float64
}

const (
	firstTag = 0xe0
	floatTag = firstTag | 7
)

var unitsInOne = [4]float64{1, 10, 100, 1000}

// compare orders elements by score, and then by member.
func compare(a, b Element) int {
	if a.Score != b.Score {
		return cmp.Compare(a.Score, b.Score)
	}
	return bytes.Compare(a.Member, b.Member)
}

// packedElement is an Element that is ready to be written.
type packedElement struct {
	member []byte
	score  uint64
	tag    byte
}

func (e Element) pack() packedElement {
	for places, scale := range unitsInOne {
		units := math.Round(e.Score * scale)
		if math.Abs(units) >= 1<<55 || units/scale != e.Score || isNegativeZero(e.Score) {
			continue
		}
		n := int64(units)
		if places == 0 && 0 <= n && n < firstTag {
			return packedElement{member: e.Member, tag: byte(n)}
		}
		return packedElement{e.Member, uint64(n), byte(firstTag | places<<3 | bits.Len64(uint64(n^n>>63))/8)}
	}
	return packedElement{e.Member, math.Float64bits(e.Score), floatTag}
}

func isNegativeZero(score float64) bool { return score == 0 && math.Signbit(score) }

func (p packedElement) size() int { return 1 + scoreSize(p.tag) + pack.Size(len(p.member)) }

func (p packedElement) put(dst []byte) {
	var score [8]byte
	binary.LittleEndian.PutUint64(score[:], p.score)
	dst[0] = p.tag
	at := 1 + binary.PutUvarint(dst[1:], uint64(len(p.member)))
	at += copy(dst[at:], score[:scoreSize(p.tag)])
	copy(dst[at:], p.member)
}

func scoreSize(tag byte) int {
	if tag < firstTag {
		return 0
	}
	return int(tag&7) + 1
}

// memberBounds finds the member of the element at the start of src. The element ends where it does.
func memberBounds(src []byte) (start, end int) {
	length, size := pack.Uvarint(src[1:])
	start = 1 + size + scoreSize(src[0])
	return start, start + length
}

// nextElement reads the element at the start of src, and returns its packed size.
func nextElement(src []byte) (e Element, size int) {
	start, end := memberBounds(src)
	e.Member = src[start:end:end]
	switch tag := src[0]; {
	case tag < firstTag:
		e.Score = float64(tag)
	case tag == floatTag:
		e.Score = math.Float64frombits(binary.LittleEndian.Uint64(src[start-8:]))
	default:
		units := int64(int8(src[start-1]))
		for i := range int(tag & 7) {
			units = units<<8 | int64(src[start-2-i])
		}
		e.Score = float64(units) / unitsInOne[tag>>3&3]
	}
	return e, end
}
