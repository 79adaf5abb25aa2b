// Package decimal reads integers as Redis does, for both the protocol and the store.
package decimal

import "math"

// Parse accepts only the one way in which Redis would print the number: no
// plus sign, spaces or leading zeros.
func Parse(text []byte) (int64, bool) {
	digits, limit := text, uint64(math.MaxInt64)
	if len(text) > 0 && text[0] == '-' {
		digits, limit = text[1:], limit+1
	}
	if len(digits) == 0 || len(digits) > 19 || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	var n uint64
	for _, digit := range digits {
		if digit-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit-'0')
	}
	if len(digits) < len(text) {
		return -int64(n), n <= limit
	}
	return int64(n), n <= limit
}
