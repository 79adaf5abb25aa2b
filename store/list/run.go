package list

import (
	"slices"

	"gridis/store/pack"
)

// A run is elements laid end to end. Each lies between two copies of its
// length, the second one mirrored, so a run can be read from either end.
type run struct {
	bytes []byte
	count int
}

func packedSize(element []byte) int { return len(element) + 2*pack.UvarintSize(len(element)) }

// put fills dst, whose length is the element's packedSize.
func put(dst, element []byte) {
	for i := range len(pack.Put(dst, element)) {
		dst[len(dst)-1-i] = dst[i]
	}
}

func runOf(element []byte) run {
	r := run{make([]byte, packedSize(element)), 1}
	put(r.bytes, element)
	return r
}

func cutFirst(packed []byte) (element, rest []byte) {
	length, size := pack.Uvarint(packed)
	end := size + length
	return packed[size:end:end], packed[end+size:]
}

func cutLast(packed []byte) (element, rest []byte) {
	for length, size := 0, 1; ; size++ {
		end := len(packed) - size
		length |= int(packed[end]&0x7f) << (7 * (size - 1) & 63)
		if packed[end] < 0x80 {
			return packed[end-length : end : end], packed[:end-length-size]
		}
	}
}

// offset is where an element starts, found from the nearer end.
func (r run) offset(index int) int {
	rest := r.bytes
	if index <= r.count/2 {
		for range index {
			_, rest = cutFirst(rest)
		}
		return len(r.bytes) - len(rest)
	}
	for range r.count - index {
		_, rest = cutLast(rest)
	}
	return len(rest)
}

// span finds the bytes of count elements.
func (r run) span(index, count int) (offset, size int) {
	offset = r.offset(index)
	return offset, run{r.bytes[offset:], r.count - index}.offset(count)
}

func (r run) slice(index, count int) run {
	offset, size := r.span(index, count)
	return run{r.bytes[offset : offset+size], count}
}

func (r run) clone() run { return run{slices.Clone(r.bytes), r.count} }

// limit is the most that a packed list, or one chunk of a large list, may
// hold. An element that exceeds it by itself gets a chunk of its own.
type limit struct{ count, bytes int }

// limitOf interprets store.Packing.ListSize.
func limitOf(setting int) limit {
	if setting >= 0 {
		return limit{max(setting, 1), 8<<10 - bufferHeaderBytes}
	}
	bytes := 2<<10<<min(-setting, 5) - bufferHeaderBytes
	return limit{bytes, bytes}
}

func (l limit) holds(count, bytes int) bool { return count <= l.count && bytes <= l.bytes }
