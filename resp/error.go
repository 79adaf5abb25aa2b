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

// ErrorIn is "" unless an encoded reply is an error.
func ErrorIn(reply []byte) Error {
	if len(reply) == 0 || reply[0] != byte(TypeError) {
		return ""
	}
	token, _, _ := NextToken(reply)
	return Error(token.Text)
}
