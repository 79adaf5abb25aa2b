package set

import (
	"math/bits"
	"sort"

	"gridis/internal/decimal"
)

// integers is ascending numbers, each in width bytes of little-endian two's complement.
type integers struct {
	width  int
	packed []byte
}

func (ns integers) len() int { return len(ns.packed) / ns.width }

func (ns integers) at(i int) int64 {
	number := ns.packed[i*ns.width:][:ns.width]
	n := int64(int8(number[len(number)-1]))
	for k := len(number) - 2; k >= 0; k-- {
		n = n<<8 | int64(number[k])
	}
	return n
}

// search returns the index that n has, or would have.
func (ns integers) search(n int64) (i int, found bool) {
	i = sort.Search(ns.len(), func(i int) bool { return ns.at(i) >= n })
	return i, i < ns.len() && ns.at(i) == n
}

// find returns where in packed a member is, with size 0 if it is missing.
func (ns integers) find(member []byte) (at, size int) {
	if n, ok := decimal.Parse(member); ok {
		if i, found := ns.search(n); found {
			return i * ns.width, ns.width
		}
	}
	return 0, 0
}

// widened returns a set's packed form, with the same numbers in more bytes each.
func (ns integers) widened(width int) []byte {
	packed := make([]byte, formBytes+ns.len()*width)
	packed[0] = byte(width)
	for i := range ns.len() {
		putInteger(packed[formBytes+i*width:][:width], ns.at(i))
	}
	return packed
}

// putInteger fills dst with n.
func putInteger(dst []byte, n int64) {
	for k := range dst {
		dst[k] = byte(n >> (8 * k))
	}
}

func widthOf(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }
