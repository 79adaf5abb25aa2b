package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// A rank is a value written so that bytes.Compare gives the order of SORTBY:
// numbers by value, then other text by bytes, then missing. No rank is a prefix
// of another, so a key may follow one to break ties. Ranks appear in cursors.
const (
	numberTag = 1 + iota
	textTag
	missingTag
	manyTag // see Many

	numberRankBytes = 11

	// A text ends with a 0, so its own 0s and 1s are escaped.
	textEnd, escape = 0, 1
)

// AppendRank adds the rank of a stored text.
func AppendRank(dst, text []byte) []byte {
	if n, ok := ParseNumber(text); ok {
		return n.AppendRank(dst)
	}
	return append(appendTextStart(dst, text), textEnd)
}

// AppendRank adds the rank of every text that reads as n.
func (n Number) AppendRank(dst []byte) []byte {
	bits := math.Float64bits(n.nearest) ^ 1<<63
	if n.nearest < 0 {
		bits ^= 1<<63 - 1
	}
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(append(dst, numberTag), bits), uint16(n.rest)^1<<15)
}

// AppendMissing adds the rank of an attribute that an entry lacks.
func AppendMissing(dst []byte) []byte { return append(dst, missingTag) }

// AppendLeast adds what sorts before every rank.
func AppendLeast(dst []byte) []byte { return append(dst, numberTag-1) }

func appendTextStart(dst, text []byte) []byte {
	dst = append(dst, textTag)
	for _, b := range text {
		if b <= escape {
			dst = append(dst, escape, b+1)
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}

// Reverse turns a rank, in place, into bytes that compare the other way round.
func Reverse(rank []byte) {
	for i := range rank {
		rank[i] ^= 0xff
	}
}

// CutRanks splits so many ranks from whatever follows them.
func CutRanks(item []byte, count int) (ranks, rest []byte) {
	rest = item
	for range count {
		_, rest = CutRank(rest)
	}
	return item[:len(item)-len(rest)], rest
}

// CutRank splits a rank from whatever follows it.
func CutRank(item []byte) (rank, rest []byte) {
	size := 1
	switch item[0] {
	case numberTag:
		size = numberRankBytes
	case textTag:
		size += bytes.IndexByte(item, textEnd)
	}
	return item[:size], item[size:]
}

// Compare orders two texts by rank, and those of one rank, such as 1 and 1.0, by bytes.
func Compare(a, b []byte) int { return parse(a).compare(new(parse(b))) }

// Sort puts items in the order of Compare on their texts. It reads each text once, not at every comparison.
func Sort[T any](items []T, textOf func(T) []byte) {
	type keyed struct {
		parsed
		item T
	}
	all := make([]keyed, len(items))
	for i, item := range items {
		all[i] = keyed{parse(textOf(item)), item}
	}
	slices.SortFunc(all, func(a, b keyed) int { return a.compare(&b.parsed) })
	for i := range all {
		items[i] = all[i].item
	}
}

type parsed struct {
	text     []byte
	number   Number
	isNumber bool
	// head is the text's first bytes, which spare most comparisons a cache miss.
	head uint64
}

func parse(text []byte) parsed {
	var head [8]byte
	copy(head[:], text)
	n, isNumber := ParseNumber(text)
	return parsed{text, n, isNumber, binary.BigEndian.Uint64(head[:])}
}

func (a parsed) compare(b *parsed) int {
	switch {
	case a.isNumber && !b.isNumber:
		return -1
	case b.isNumber && !a.isNumber:
		return 1
	case a.number != b.number:
		return a.number.Compare(b.number)
	case a.head != b.head:
		return cmp.Compare(a.head, b.head)
	}
	return bytes.Compare(a.text, b.text)
}

// NumberOf is the number that a rank stands for, to the precision of a float64, or 0 if it is not a number's.
func NumberOf(rank []byte) float64 {
	if rank[0] != numberTag {
		return 0
	}
	bits := binary.BigEndian.Uint64(rank[1:]) ^ 1<<63
	if bits>>63 == 1 {
		bits ^= 1<<63 - 1
	}
	return math.Float64frombits(bits)
}
