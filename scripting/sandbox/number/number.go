// Package number converts Lua's numbers to and from text and integers, as C does on x86-64 Linux.
package number

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Format writes n as Lua's tostring does, which is C's %.14g.
func Format(n float64) string {
	var room [24]byte
	return string(Append(room[:0], n))
}

// Append appends what Format returns.
func Append(dst []byte, n float64) []byte {
	if whole := int64(n); float64(whole) == n && whole != 0 && -1e14 < n && n < 1e14 {
		return strconv.AppendInt(dst, whole, 10)
	}
	return AppendFloat(dst, n, 'g', 14)
}

// AppendFloat appends n as C's printf does for the verb e, f or g.
func AppendFloat(dst []byte, n float64, verb byte, precision int) []byte {
	if !math.IsInf(n, 0) && !math.IsNaN(n) {
		return strconv.AppendFloat(dst, n, verb, precision, 64)
	}
	if math.Signbit(n) {
		dst = append(dst, '-')
	}
	if math.IsNaN(n) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// Space is what C's isspace accepts.
const Space = " \t\n\v\f\r"

// Parse reads text as Lua's tonumber does: all of it must be a number to C's strtod, apart from space around it.
func Parse(text string) (n float64, ok bool) {
	if whole, ok := parseDigits(text); ok {
		return whole, true
	}
	text, _, _ = strings.Cut(text, "\x00")
	text = strings.Trim(text, Space)
	unsigned, sign := text, 1.0
	if strings.HasPrefix(text, "-") {
		unsigned, sign = text[1:], -1
	} else if strings.HasPrefix(text, "+") {
		unsigned = text[1:]
	}
	switch {
	case strings.EqualFold(unsigned, "nan"):
		return math.Copysign(math.NaN(), sign), true
	case strings.Contains(text, "_"):
		return 0, false
	case (strings.HasPrefix(unsigned, "0x") || strings.HasPrefix(unsigned, "0X")) && !strings.ContainsAny(text, "pP"):
		text += "p0" // Go insists on the exponent
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseDigits is the quick way for the usual case, a whole number that is exact as a float.
func parseDigits(text string) (float64, bool) {
	if len(text) == 0 || len(text) > 15 {
		return 0, false
	}
	whole := 0
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		whole = whole*10 + int(digit)
	}
	return float64(whole), true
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
