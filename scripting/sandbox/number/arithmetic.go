package number

import "math"

// Invalid is the NaN that an invalid operation gives, which prints as -nan.
var Invalid = math.Copysign(math.NaN(), -1)

// Modulo is Lua's % operator.
func Modulo(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // the conversion forbids a fused multiply
}

// Power is Lua's ^ operator. math.Pow loses digits with each squaring, so the whole part of the exponent is done
// here in twice the precision.
func Power(base, exponent float64) float64 {
	rough := math.Pow(base, exponent)
	switch size := math.Abs(rough); {
	case math.IsNaN(rough) && math.IsNaN(base):
		return base
	case math.IsNaN(rough) && math.IsNaN(exponent):
		return exponent
	case math.IsNaN(rough):
		return Invalid
	case size < 0x1p-960 || size > 0x1p960 || size == 1 || math.Abs(exponent) < 2 || math.Abs(exponent) > 1<<53:
		return rough
	}
	whole, fraction := math.Modf(math.Abs(exponent))
	result, square := wide{high: math.Pow(base, fraction)}, wide{high: base}
	for n := int64(whole); n > 0; n, square = n>>1, square.times(square) {
		if n&1 == 1 {
			result = result.times(square)
		}
	}
	if exponent > 0 {
		return result.high
	}
	inverse := 1 / result.high
	return inverse + inverse*(math.FMA(-inverse, result.high, 1)-inverse*result.low)
}

// A wide number is the sum of a float and of what rounding it left out.
type wide struct{ high, low float64 }

func (a wide) times(b wide) wide {
	product := float64(a.high * b.high)
	rest := math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high
	high := product + rest
	return wide{high, rest - (high - product)}
}

// Truncate drops the fraction of n. What does not fit, NaN included, becomes the least integer.
func Truncate(n float64) int64 {
	if n >= -1<<63 && n < 1<<63 {
		return int64(n)
	}
	return math.MinInt64
}

// Unsigned is Truncate for C's unsigned long: a negative n wraps round.
func Unsigned(n float64) uint64 {
	if n >= 1<<63 {
		return uint64(Truncate(n-1<<63)) ^ 1<<63
	}
	return uint64(Truncate(n))
}
