// Package value says which attribute texts are numbers, and in what order all of them stand.
package value

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// Number is a float64, except that whole numbers are exact to 64 bits. Equal numbers are ==.
type Number struct {
	nearest float64
	rest    int16 // what rounding to nearest took from a whole number
}

// ParseNumber reads text if it is a number by JSON's grammar. One too large for a float64 is infinite.
func ParseNumber(text []byte) (Number, bool) {
	const exactDigits, longestWhole = 15, 64
	unsigned, negative := bytes.CutPrefix(text, []byte("-"))
	digits := countDigits(unsigned)
	if digits == 0 || digits > 1 && unsigned[0] == '0' {
		return Number{}, false
	}
	if digits == len(unsigned) && digits <= exactDigits {
		var magnitude uint64
		for _, digit := range unsigned {
			magnitude = magnitude*10 + uint64(digit-'0')
		}
		return whole(magnitude, negative), true
	}
	if !isFractionAndExponent(unsigned[digits:]) {
		return Number{}, false
	}
	f, _ := strconv.ParseFloat(string(text), 64)
	if size := math.Abs(f); size == 0 {
		return Number{}, true
	} else if size < 1<<53 || size > 1<<64 || len(text) > longestWhole {
		return Number{nearest: f}, true
	}
	if magnitude, err := strconv.ParseUint(string(unsigned), 10, 64); err == nil {
		return whole(magnitude, negative), true
	}
	if exact, ok := new(big.Rat).SetString(string(unsigned)); ok && exact.IsInt() && exact.Num().IsUint64() {
		return whole(exact.Num().Uint64(), negative), true
	}
	return Number{nearest: f}, true
}

func whole(magnitude uint64, negative bool) Number {
	n := Number{nearest: float64(magnitude), rest: int16(magnitude)}
	if n.nearest < 1<<64 {
		n.rest = int16(magnitude - uint64(n.nearest))
	}
	if negative && magnitude != 0 {
		return Number{-n.nearest, -n.rest}
	}
	return n
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func isFractionAndExponent(text []byte) bool {
	if fraction, found := bytes.CutPrefix(text, []byte(".")); found {
		if text = fraction[countDigits(fraction):]; len(text) == len(fraction) {
			return false
		}
	}
	if len(text) == 0 {
		return true
	}
	exponent := text[1:]
	if len(exponent) > 0 && (exponent[0] == '+' || exponent[0] == '-') {
		exponent = exponent[1:]
	}
	return (text[0] == 'e' || text[0] == 'E') && len(exponent) > 0 && countDigits(exponent) == len(exponent)
}

// Compare orders by value.
func (n Number) Compare(other Number) int {
	if n.nearest == other.nearest {
		return cmp.Compare(n.rest, other.rest)
	}
	return cmp.Compare(n.nearest, other.nearest)
}

// Parts returns two numbers whose exact sum is n.
func (n Number) Parts() (nearest float64, rest int64) { return n.nearest, int64(n.rest) }

// Int returns n if it is whole and fits.
func (n Number) Int() (int64, bool) {
	switch {
	case n.nearest == 1<<63 && n.rest < 0:
		return math.MaxInt64 + (int64(n.rest) + 1), true
	case n.nearest >= 1<<63, n.Compare(Number{nearest: -1 << 63}) < 0, n.nearest != math.Trunc(n.nearest):
		return 0, false
	}
	return int64(n.nearest) + int64(n.rest), true
}
