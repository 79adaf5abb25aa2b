package array

import (
	"encoding/binary"
	"slices"

	"gridis/store/pack"
)

// maxRunBytes is the longest run of more than one element.
const maxRunBytes = 512

// A run is some elements in order. Each is a varint of its distance from base, and its packed value.
type run struct {
	base  uint64
	bytes []byte
}

// at reads the element at an offset, and returns the offset of the next.
func (r run) at(offset int) (index uint64, value []byte, next int) {
	distance, size := binary.Uvarint(r.bytes[offset:])
	value, rest := pack.Next(r.bytes[offset+size:])
	return r.base + distance, value, len(r.bytes) - len(rest)
}

// span finds the elements from low to high. They lie at bytes[start:end], as would any that were added.
func (r run) span(low, high uint64) (start, end, count int) {
	for end < len(r.bytes) {
		index, _, next := r.at(end)
		switch {
		case index > high:
			return start, end, count
		case index < low:
			start = next
		default:
			count++
		}
		end = next
	}
	return start, end, count
}

func (r run) count() int {
	_, _, count := r.span(0, MaxIndex)
	return count
}

func (r run) get(index uint64) (value []byte, found bool) {
	start, _, count := r.span(index, index)
	if count == 0 {
		return nil, false
	}
	_, value, _ = r.at(start)
	return value, true
}

// each is Array.Range, and reports whether yield wants more.
func (r run) each(from, to uint64, yield func(uint64, []byte) bool) bool {
	start, end, _ := r.span(min(from, to), max(from, to))
	offsets := make([]uint16, 0, maxRunBytes/2) // an element that lies beyond is alone, and so at 0
	for offset := start; offset < end; _, _, offset = r.at(offset) {
		offsets = append(offsets, uint16(offset))
	}
	if from > to {
		slices.Reverse(offsets)
	}
	for _, offset := range offsets {
		if index, value, _ := r.at(int(offset)); !yield(index, value) {
			return false
		}
	}
	return true
}

// sizeOf is how many bytes put writes.
func (r run) sizeOf(index uint64, value []byte) int {
	var room [binary.MaxVarintLen64]byte
	return binary.PutUvarint(room[:], index-r.base) + pack.Size(len(value))
}

// put writes an element of this run into a gap.
func (r run) put(gap []byte, index uint64, value []byte) {
	pack.Put(gap[binary.PutUvarint(gap, index-r.base):], value)
}
