// Package pack lays byte strings end to end, as small collections store them.
package pack

import (
	"encoding/binary"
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
