package vector

import (
	"math/bits"

	"gridis/store/alloc"
)

// Members of a cluster must agree on every distance, whatever their processors. Sums of floats depend on their order, so
// these portable kernels define one, and the assembly keeps to it:
//
//  1. Whole blocks of 32 terms are added to 32 lanes, and then whole blocks of 8 to the first 8 lanes.
//  2. The upper half of the lanes is added to the lower half, until one is left.
//  3. The remaining terms are added one by one.
//
// Each product is rounded before it is added. The conversions to float32 forbid the compiler to fuse the two.
const (
	wideBlock   = 32
	narrowBlock = 8
)

type lanes [wideBlock]float32

func (l *lanes) sum() float32 {
	for half := wideBlock / 2; half > 0; half /= 2 {
		for i := range half {
			l[i] += l[i+half]
		}
	}
	return l[0]
}

func dotPortable(a, b []float32) float32 {
	var l lanes
	for _, block := range [...]int{wideBlock, narrowBlock} {
		for ; len(a) >= block; a, b = a[block:], b[block:] {
			for i, x := range a[:block] {
				l[i] += float32(x * b[i])
			}
		}
	}
	sum := l.sum()
	for i, x := range a {
		sum += float32(x * b[i])
	}
	return sum
}

func squaredL2Portable(a, b []float32) float32 {
	var l lanes
	for _, block := range [...]int{wideBlock, narrowBlock} {
		for ; len(a) >= block; a, b = a[block:], b[block:] {
			for i, x := range a[:block] {
				l[i] += float32((x - b[i]) * (x - b[i]))
			}
		}
	}
	sum := l.sum()
	for i, x := range a {
		sum += float32((x - b[i]) * (x - b[i]))
	}
	return sum
}

// dotInt8Portable reads its bytes as signed.
func dotInt8Portable(a, b []byte) (sum int32) {
	b = b[:len(a)]
	for i, x := range a {
		sum += int32(int8(x)) * int32(int8(b[i]))
	}
	return sum
}

func hamming(a, b []byte) (differing int) {
	others := alloc.View[uint64](b)
	for i, word := range alloc.View[uint64](a) {
		differing += bits.OnesCount64(word ^ others[i])
	}
	return differing
}
