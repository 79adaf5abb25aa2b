// Package number converts Lua's numbers to and from text and integers, as C does on x86-64 Linux.
package number

import (
	"math"
	"strconv"
	"strings"
)

// MaxLength is room enough for what Format returns.
const MaxLength = 24

// Format writes n as Lua's tostring does, which is C's %.14g.
func Format(n float64) string {
	var room [MaxLength]byte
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
	n, length := ParsePrefix(text)
	return n, length > 0 && length == len(text)
}

// ParsePrefix reads the longest number that text starts with, as strtod does. Its length is 0 if there is none.
func ParsePrefix(text string) (n float64, length int) {
	start, sign := 0, 1.0
	if strings.HasPrefix(text, "-") {
		start, sign = 1, -1
	} else if strings.HasPrefix(text, "+") {
		start = 1
	}
	switch rest := text[start:]; {
	case startsWith(rest, "nan"):
		return math.Copysign(math.NaN(), sign), start + len("nan")
	case startsWith(rest, "infinity"):
		return math.Inf(int(sign)), start + len("infinity")
	case startsWith(rest, "inf"):
		return math.Inf(int(sign)), start + len("inf")
	case startsWith(rest, "0x"):
		if size := measure(rest[2:], "0123456789abcdefABCDEF", "p"); size > 0 {
			numeral := rest[:2+size]
			if !strings.ContainsAny(numeral, "pP") {
				numeral += "p0" // Go insists on the exponent
			}
			n, _ = strconv.ParseFloat(numeral, 64)
			return sign * n, start + 2 + size
		}
	}
	size := measure(text[start:], decimal, "e")
	if size == 0 {
		return 0, 0
	}
	n, _ = strconv.ParseFloat(text[:start+size], 64) // out of range it gives infinity, as C does
	return n, start + size
}

const decimal = "0123456789"

func startsWith(text, word string) bool {
	return len(text) >= len(word) && strings.EqualFold(text[:len(word)], word)
}

// measure returns the length of the digits, fraction and exponent that text starts with.
func measure(text, digits, exponentMark string) int {
	rest := strings.TrimLeft(text, digits)
	rest, point := strings.CutPrefix(rest, ".")
	if rest = strings.TrimLeft(rest, digits); len(rest) == len(text) || point && len(rest) == len(text)-1 {
		return 0
	}
	if startsWith(rest, exponentMark) {
		exponent := rest[1:]
		if strings.HasPrefix(exponent, "-") || strings.HasPrefix(exponent, "+") {
			exponent = exponent[1:]
		}
		if after := strings.TrimLeft(exponent, decimal); len(after) < len(exponent) {
			rest = after
		}
	}
	return len(text) - len(rest)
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
