package resp

import (
	"bytes"
	"math"
	"strconv"

	"gridis/internal/decimal"
)

// ParseInt is decimal.Parse.
func ParseInt(text []byte) (int64, bool) { return decimal.Parse(text) }

// ParseFloat accepts what C's strtod reads whole, except NaN and numbers that a
// float64 turns into infinity or zero.
func ParseFloat(text []byte) (float64, bool) {
	if n, ok := ParseInt(text); ok {
		return float64(n), true
	}
	s, exponentLetters := string(text), "eE"
	if bytes.ContainsAny(text, "xX") {
		exponentLetters = "pP"
		if !bytes.ContainsAny(text, exponentLetters) {
			s += "p0"
		}
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsNaN(f) || bytes.IndexByte(text, '_') >= 0 {
		return 0, false
	}
	if end := bytes.IndexAny(text, exponentLetters); end >= 0 {
		text = text[:end]
	}
	return f, f != 0 || len(bytes.Trim(text, "+-.0xX")) == 0
}

// AppendFloat writes the shortest digits that read back as f, choosing between
// plain and exponent form as Redis does.
func AppendFloat(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case f == 0 && math.Signbit(f):
		return append(dst, "-0"...)
	case f == math.Trunc(f) && math.Abs(f) <= 1<<62:
		return strconv.AppendInt(dst, int64(f), 10)
	}
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	decimals := max(len(bytes.TrimPrefix(mantissa, []byte("-")))-2, 0)
	zeros := exponent - decimals // after the digits; if negative, places after the point
	if zeros >= 0 && zeros < 8 || zeros < 0 && (zeros > -7 || -4 < exponent && exponent < 4) {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	dst = append(append(dst, mantissa...), 'e')
	if exponent > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}
