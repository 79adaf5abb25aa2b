package resp

import "strings"

// Error is an error reply, word for word. It starts with a code in capitals, such as ERR.
type Error string

func (e Error) Error() string { return string(e) }

// Code is the error's first word.
func (e Error) Code() string {
	code, _, _ := strings.Cut(string(e), " ")
	return code
}
