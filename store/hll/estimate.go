package hll

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	registerBits  = 14
	registerCount = 1 << registerBits
	maxRank       = 64 - registerBits + 1
)

// registers holds, for each share of the items, the highest rank among them.
type registers [registerCount]uint8

// observe hashes an item. The low bits pick its register, and its rank is the place of the first 1 among the rest.
func observe(item []byte) (register int, rank uint8) {
	hash := murmur(item)
	return int(hash % registerCount), uint8(min(bits.TrailingZeros64(hash>>registerBits)+1, maxRank))
}

// murmur is Austin Appleby's MurmurHash64A, with the seed that the format fixes.
func murmur(b []byte) uint64 {
	const seed, multiplier = 0xadc83b19, 0xc6a4a7935bd1e995
	fold := func(x uint64) uint64 { return x ^ x>>47 }
	hash := seed ^ uint64(len(b))*multiplier
	for ; len(b) >= 8; b = b[8:] {
		hash = (hash ^ fold(binary.LittleEndian.Uint64(b)*multiplier)*multiplier) * multiplier
	}
	if len(b) > 0 {
		var last [8]byte
		copy(last[:], b)
		hash = (hash ^ binary.LittleEndian.Uint64(last[:])) * multiplier
	}
	return fold(fold(hash) * multiplier)
}

// histogram counts the registers of each rank.
type histogram [1 << rankBits]int

// histogram keeps four tallies, because neighbours are often equal, and increments of one counter cannot overlap.
func (all *registers) histogram() (h histogram) {
	var tallies [4]histogram
	for r := all[:]; len(r) >= 4; r = r[4:] {
		tallies[0][r[0]&rankMask]++
		tallies[1][r[1]&rankMask]++
		tallies[2][r[2]&rankMask]++
		tallies[3][r[3]&rankMask]++
	}
	for rank := range h {
		h[rank] = tallies[0][rank] + tallies[1][rank] + tallies[2][rank] + tallies[3][rank]
	}
	return h
}

// estimate is Otmar Ertl's improved estimator, which needs no correction for small or large counts.
// The conversions to float64 forbid fused multiply-adds, so every processor gives the same answer.
func (h *histogram) estimate() int64 {
	const m, alpha = float64(registerCount), 1 / (2 * math.Ln2)
	sum := m * tau(1-float64(h[maxRank])/m)
	for rank := maxRank - 1; rank > 0; rank-- {
		sum = (sum + float64(h[rank])) / 2
	}
	sum += m * sigma(float64(h[0])/m)
	if estimate := math.Round(alpha * m * m / sum); estimate < math.MaxInt64 {
		return int64(estimate)
	}
	return math.MaxInt64
}

// sigma is x plus the sum, for k from 1, of x^(2^k) * 2^(k-1).
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for sum, weight := x, 1.0; ; weight *= 2 {
		x *= x
		next := sum + float64(x*weight)
		if next == sum {
			return sum
		}
		sum = next
	}
}

// tau is a third of: 1-x, less the sum, for k from 1, of (1 - x^(2^-k))^2 * 2^-k.
func tau(x float64) float64 {
	if x == 0 {
		return 0
	}
	for sum, weight := 1-x, 0.5; ; weight /= 2 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*weight)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
