package command

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"

	"gridis/resp"
)

// LongDouble is a number as INCRBYFLOAT has it: x87's, with a 64-bit mantissa.
// Printed to 17 places, the extra bits hide binary noise, so 0.1 and 0.2 make 0.3.
type LongDouble struct{ value *big.Float }

const (
	longDoubleBits        = 64
	maxLongDoubleExponent = 16384
	minLongDoubleExponent = -16445
	maxLongDoubleBytes    = 5<<10 - 1
)

// ParseLongDouble accepts what resp.ParseFloat does, over a wider range.
func ParseLongDouble(text []byte) (LongDouble, bool) {
	value := new(big.Float).SetPrec(longDoubleBits)
	if n, ok := resp.ParseInt(text); ok {
		return LongDouble{value.SetInt64(n)}, true
	}
	if len(text) > maxLongDoubleBytes {
		return LongDouble{}, false
	}
	f, ok := resp.ParseFloat(text)
	if ok && math.IsInf(f, 0) {
		return LongDouble{value.SetInf(f < 0)}, true
	}
	if _, err := strconv.ParseFloat(string(text), 64); !ok && errors.Is(err, strconv.ErrSyntax) || bytes.IndexByte(text, '_') >= 0 {
		return LongDouble{}, false
	}
	_, _, err := value.Parse(string(text), 0)
	exponent := value.MantExp(nil)
	return LongDouble{value}, err == nil && !value.IsInf() && minLongDoubleExponent <= exponent && exponent <= maxLongDoubleExponent
}

// IsInf reports whether the number is infinite.
func (a LongDouble) IsInf() bool { return a.value.IsInf() }

// Compare is negative, zero or positive as a is less than b, equal or greater.
func (a LongDouble) Compare(b LongDouble) int { return a.value.Cmp(b.value) }

// Negated returns -a.
func (a LongDouble) Negated() LongDouble { return LongDouble{new(big.Float).Neg(a.value)} }

// Sum may be infinite. It reports false for infinities of opposite signs.
func (a LongDouble) Sum(b LongDouble) (_ LongDouble, isNumber bool) {
	if a.IsInf() && b.IsInf() && a.Compare(b) != 0 {
		return LongDouble{}, false
	}
	sum := new(big.Float).Add(a.value, b.value)
	if sum.MantExp(nil) > maxLongDoubleExponent {
		sum.SetInf(sum.Signbit())
	}
	return LongDouble{sum}, true
}

// Plus returns the Decimal of a sum, or an error if that is not finite.
func (a LongDouble) Plus(b LongDouble) ([]byte, error) {
	sum, isNumber := a.Sum(b)
	if !isNumber || sum.IsInf() {
		return nil, resp.Error("ERR increment would produce NaN or Infinity")
	}
	return sum.Decimal(), nil
}

// Truncate returns the whole part, and reports whether that fits.
func (a LongDouble) Truncate() (whole int64, fits bool) {
	whole, accuracy := a.value.Int64()
	return whole, accuracy == big.Exact || whole != math.MaxInt64 && whole != math.MinInt64
}

// Decimal prints a finite number with no exponent, to at most 17 places.
func (a LongDouble) Decimal() []byte {
	if n, accuracy := a.value.Int64(); accuracy == big.Exact {
		return strconv.AppendInt(nil, n, 10)
	}
	text := bytes.TrimSuffix(bytes.TrimRight(a.value.Append(nil, 'f', 17), "0"), []byte("."))
	if string(text) == "-0" {
		return text[1:]
	}
	return text
}

// General prints the number as C's %.17Lg does.
func (a LongDouble) General() []byte {
	return bytes.ToLower(bytes.TrimPrefix(a.value.Append(nil, 'g', 17), []byte("+")))
}
