package json

import (
	"math"
	"strconv"
)

// Precision is a format of floating-point numbers, in which Redis may keep an array.
type Precision struct {
	bits          int // of the significand
	leastExponent int // as math.Frexp gives it for the smallest normal number
	largest       float64
}

// The precisions.
var (
	BFloat16 = Precision{8, -125, 0x1.fep127}
	Float16  = Precision{11, -13, 65504}
	Float32  = Precision{24, -125, math.MaxFloat32}
	Float64  = Precision{53, -1021, math.MaxFloat64}
)

// Round returns the shortest decimal that stands for the nearest number of this precision, which is what Redis
// shows. It reports false if f is beyond its range.
func (p Precision) Round(f float64) (_ float64, ok bool) {
	f = p.nearest(f)
	switch size := math.Abs(f); {
	case size > p.largest || math.IsNaN(f):
		return 0, false
	case p == Float64 || p != Float32 && f == math.Trunc(f):
		return f, true
	case p == Float32:
		return reread(f, -1, 32), true
	}
	for decimals := 0; ; decimals++ {
		if short := reread(f, decimals, 64); p.nearest(short) == f {
			return short, true
		}
	}
}

func (p Precision) nearest(f float64) float64 {
	_, exponent := math.Frexp(f)
	unit := max(exponent, p.leastExponent) - p.bits
	return math.Ldexp(math.RoundToEven(math.Ldexp(f, -unit)), unit)
}

func reread(f float64, decimals, bitSize int) float64 {
	var digits [32]byte
	f, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], f, 'e', decimals, bitSize)), 64)
	return f
}
