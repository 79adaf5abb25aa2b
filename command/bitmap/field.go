package bitmap

import (
	"encoding/binary"
	"math"

	"gridis/store"
)

// field is an integer within a string: up to 64 bits if signed, and 63 if not.
type field struct {
	offset int64
	width  int
	signed bool
}

// bytes is the part of a string that the field touches.
func (f field) bytes() (start, end int) {
	return int(f.offset / 8), int((f.offset + int64(f.width) + 7) / 8)
}

// window copies the nine bytes that any field at this offset lies within.
func (f field) window(s []byte) (w [9]byte) {
	start, _ := f.bytes()
	copy(w[:], s[min(start, len(s)):])
	return w
}

func (f field) get(s []byte) int64 {
	w, skip := f.window(s), f.offset%8
	return f.fromTop(binary.BigEndian.Uint64(w[:])<<skip | uint64(w[8])>>(8-skip))
}

// fromTop reads the field from the highest bits of word.
func (f field) fromTop(word uint64) int64 {
	if f.signed {
		return int64(word) >> (64 - f.width)
	}
	return int64(word >> (64 - f.width))
}

// set writes only the bytes of the field, and nothing if the string has them already.
func (f field) set(e *store.Entry, value int64, scratch []byte) {
	s := e.Bytes()
	flipped := uint64(f.get(s)^value) << (64 - f.width)
	w, skip := f.window(s), f.offset%8
	binary.BigEndian.PutUint64(w[:], binary.BigEndian.Uint64(w[:])^flipped>>skip)
	w[8] ^= byte(flipped << (8 - skip))
	if start, end := f.bytes(); end > len(s) || flipped != 0 {
		e.Patch(start, append(scratch, w[:end-start]...))
	}
}

func (f field) bounds() (low, high int64) {
	if f.signed {
		return math.MinInt64 >> (64 - f.width), math.MaxInt64 >> (64 - f.width)
	}
	return 0, math.MaxInt64 >> (63 - f.width)
}

// overflow says what becomes of a result that does not fit its field.
type overflow uint8

const (
	wrap overflow = iota
	saturate
	fail
)

// add adds to a value that fits the field. It reports false if the result is refused.
func (f field) add(value, increment int64, policy overflow) (int64, bool) {
	low, high := f.bounds()
	// Distances are unsigned, so that none of them overflows.
	switch {
	case increment >= 0 && uint64(increment) > uint64(high-value):
		return f.overflowed(value+increment, high, policy)
	case increment < 0 && uint64(-increment) > uint64(value-low):
		return f.overflowed(value+increment, low, policy)
	}
	return value + increment, true
}

// fit is add for a new value. To an unsigned field, a negative one is a very large one.
func (f field) fit(value int64, policy overflow) (int64, bool) {
	if value < 0 && !f.signed {
		_, high := f.bounds()
		return f.overflowed(value, high, policy)
	}
	return f.add(0, value, policy)
}

func (f field) overflowed(result, bound int64, policy overflow) (int64, bool) {
	if policy == wrap {
		return f.fromTop(uint64(result) << (64 - f.width)), true
	}
	return bound, policy == saturate
}
