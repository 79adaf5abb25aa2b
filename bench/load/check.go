//go:build linux

package load

import (
	"bytes"
	"errors"
	"io"

	"gridis/resp"
)

// A Check returns the size of the reply that starts input: 0 if more must come first, and -1 if it is wrong.
type Check func(input []byte) int

const unfinished, wrong = 0, -1

// OK accepts that status.
var OK = Exactly("+OK\r\n")

// Exactly accepts these bytes.
func Exactly(want string) Check {
	return func(input []byte) int {
		const glance = 16 // shows an error, without comparing a long reply again as each part comes
		if len(input) >= len(want) && string(input[:len(want)]) == want {
			return len(want)
		}
		if n := min(len(input), glance); len(input) < len(want) && string(input[:n]) == want[:n] {
			return unfinished
		}
		return wrong
	}
}

// Bulks accepts these strings, one after another.
func Bulks(values ...string) Check {
	var w resp.Writer
	for _, value := range values {
		w.String(value)
	}
	return Exactly(string(w.Bytes()))
}

// Strings accepts an array of these strings.
func Strings(values ...string) Check {
	var w resp.Writer
	w.Strings(values...)
	return Exactly(string(w.Bytes()))
}

// Integer accepts any that is not negative.
func Integer(input []byte) int {
	if len(input) > 0 && input[0] != ':' || len(input) > 1 && input[1] == '-' {
		return wrong
	}
	return bytes.IndexByte(input, '\n') + 1
}

// Bulk accepts any string.
func Bulk(input []byte) int {
	token, rest, err := resp.NextToken(input)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return unfinished
	case err != nil || token.Type != resp.TypeBulk || token.IsNull():
		return wrong
	}
	return len(input) - len(rest)
}

// Array accepts n elements that each pass a check.
func Array(n int, element Check) Check {
	var w resp.Writer
	w.Array(n)
	return Series(Exactly(string(w.Bytes())), Times(n, element))
}

// Times accepts n replies that each pass a check.
func Times(n int, check Check) Check {
	checks := make([]Check, n)
	for i := range checks {
		checks[i] = check
	}
	return Series(checks...)
}

// Series accepts a reply for each check in turn.
func Series(checks ...Check) Check {
	return func(input []byte) (total int) {
		for _, check := range checks {
			size := check(input[total:])
			if size <= 0 {
				return size
			}
			total += size
		}
		return total
	}
}

// AnyOf accepts what the first check that does not refuse it accepts.
func AnyOf(checks ...Check) Check {
	return func(input []byte) int {
		for _, check := range checks {
			if size := check(input); size != wrong {
				return size
			}
		}
		return wrong
	}
}
