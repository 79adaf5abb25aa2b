package expression

import (
	"fmt"
	"regexp"
	"strings"
)

// A sign belongs to the number that it precedes, so -2^2 is 4, and there is no other unary minus.
var (
	numberToken   = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?([eE][+-]?\d+)?|inf\b)`)
	textToken     = regexp.MustCompile(`^(?s:"(\\.|[^"\\])*"|'(\\.|[^'\\])*')`)
	propertyToken = regexp.MustCompile(`^@(\w|[[:^ascii:]]|\\[[:punct:][:space:]])+`)
	nameToken     = regexp.MustCompile(`^[a-zA-Z]\w*`)
	escape        = regexp.MustCompile(`\\([[:punct:][:space:]])`)
)

func unescape(text string) string { return escape.ReplaceAllString(text, "$1") }

// scanner cuts tokens from the source.
type scanner struct {
	source string
	offset int
	tokens int // taken so far
}

// rest skips spaces, and returns what is left to read.
func (s *scanner) rest() string {
	rest := strings.TrimLeft(s.source[s.offset:], " \t\r\n\v\f")
	s.offset = len(s.source) - len(rest)
	return rest
}

func (s *scanner) take(bytes int) {
	s.offset += bytes
	s.tokens++
}

// accept takes a character if it comes next.
func (s *scanner) accept(c byte) bool {
	rest := s.rest()
	if rest == "" || rest[0] != c {
		return false
	}
	s.take(1)
	return true
}

// match takes and returns a token if it comes next.
func (s *scanner) match(token *regexp.Regexp) string {
	text := token.FindString(s.rest())
	if text != "" {
		s.take(len(text))
	}
	return text
}

func (s *scanner) syntaxError() error {
	near := s.rest()
	return fmt.Errorf("Syntax error at offset %d near '%.20s'", s.offset, near) //nolint:staticcheck // Redis's words
}
