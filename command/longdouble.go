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

// Plus returns the text of a sum, or an error if that is not finite.
func (a LongDouble) Plus(b LongDouble) ([]byte, error) {
	const errNotFinite resp.Error = "ERR increment would produce NaN or Infinity"
	if a.IsInf() || b.IsInf() {
		return nil, errNotFinite
	}
	sum := new(big.Float).Add(a.value, b.value)
	if n, accuracy := sum.Int64(); accuracy == big.Exact {
		return strconv.AppendInt(nil, n, 10), nil
	}
	if sum.MantExp(nil) > maxLongDoubleExponent {
		return nil, errNotFinite
	}
	text := bytes.TrimSuffix(bytes.TrimRight(sum.Append(nil, 'f', 17), "0"), []byte("."))
	if string(text) == "-0" {
		return text[1:], nil
	}
	return text, nil
}
