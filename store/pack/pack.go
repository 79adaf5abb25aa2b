// Package pack lays byte strings end to end, as small collections store them.
package pack

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Size is the number of bytes that Put writes for an item of this length.
func Size(length int) int { return UvarintSize(length) + length }

// Put writes item, after its length, and returns the rest of dst.
func Put(dst, item []byte) []byte {
	dst = dst[binary.PutUvarint(dst, uint64(len(item))):]
	return dst[copy(dst, item):]
}

// Next reads what Put wrote.
func Next(src []byte) (item, rest []byte) {
	length, start := Uvarint(src)
	end := start + length
	return src[start:end:end], src[end:]
}

// UvarintSize is the number of bytes that n takes as a varint.
func UvarintSize(n int) int { return (bits.Len(uint(n|1)) + 6) / 7 }

// Uvarint reads a varint that we wrote, so unlike binary.Uvarint it checks
// nothing, and is small enough to inline.
func Uvarint(src []byte) (n, size int) {
	for shift := 0; ; shift += 7 {
		b := src[size]
		size++
		n |= int(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return n, size
		}
	}
}

// Append adds item to packed, as Put would write it.
func Append(packed, item []byte) []byte {
	return append(binary.AppendUvarint(packed, uint64(len(item))), item...)
}

// Items yields all the items that Put or Append wrote.
func Items(packed []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := packed; len(rest) > 0; {
			var item []byte
			item, rest = Next(rest)
			if !yield(item) {
				return
			}
		}
	}
}

// Same is bytes.Equal, but tries the last byte first: neighbours tend to differ there, and that saves a call.
func Same(a, b []byte) bool {
	return len(a) == len(b) && (len(a) == 0 || a[len(a)-1] == b[len(b)-1] && string(a) == string(b))
}

// Find looks through packed items for one. If it is there, it occupies
// src[at:at+size]. If not, size is 0 and before counts all the items.
func Find(src, item []byte) (at, size, before int) {
	for ; at < len(src); before++ {
		length, skip := Uvarint(src[at:])
		end := at + skip + length
		if Same(src[at+skip:end], item) {
			return at, end - at, before
		}
		at = end
	}
	return at, 0, before
}
