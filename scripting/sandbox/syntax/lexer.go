package syntax

import (
	"fmt"
	"strings"

	"gridis/scripting/sandbox/number"
)

// The kind of a token is its own text, or one of these.
const (
	name    = "<name>"
	numeral = "<number>"
	literal = "<string>"
	eof     = "<eof>"
)

var keywords = map[string]bool{
	"and": true, "break": true, "do": true, "else": true, "elseif": true, "end": true, "false": true,
	"for": true, "function": true, "if": true, "in": true, "local": true, "nil": true, "not": true,
	"or": true, "repeat": true, "return": true, "then": true, "true": true, "until": true, "while": true,
}

type token struct {
	kind   string
	text   string // as an error quotes it
	value  string // of a literal
	number float64
}

// An Error is a fault in a source.
type Error struct {
	Chunk   string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Chunk, e.Line, e.Message) }

// Recover turns a panic with an *Error into a result. It must be deferred.
func Recover(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

type lexer struct {
	chunk string
	rest  string
	line  int
}

func (l *lexer) fail(message string) { panic(&Error{l.chunk, l.line, message}) }

func (l *lexer) failNear(message, text string) {
	text, _, _ = strings.Cut(text, "\x00")
	l.fail(message + " near '" + text + "'")
}

func (l *lexer) take(n int) string {
	text := l.rest[:n]
	l.rest = l.rest[n:]
	return text
}

// peek returns the byte i places ahead, or zero past the end.
func (l *lexer) peek(i int) byte {
	if i < len(l.rest) {
		return l.rest[i]
	}
	return 0
}

// skip returns the first place from i on whose byte is not of the class.
func (l *lexer) skip(i int, class func(byte) bool) int {
	for class(l.peek(i)) {
		i++
	}
	return i
}

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isNewline(c byte) bool { return c == '\n' || c == '\r' }
func isWord(c byte) bool    { return c == '_' || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

// newline consumes one line break, of any convention.
func (l *lexer) newline() {
	if first := l.take(1)[0]; isNewline(l.peek(0)) && l.peek(0) != first {
		l.take(1)
	}
	l.line++
}

func (l *lexer) skipSpace() {
	for {
		switch c := l.peek(0); {
		case isNewline(c):
			l.newline()
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			l.take(1)
		case c == '-' && l.peek(1) == '-':
			l.take(2)
			l.comment()
		default:
			return
		}
	}
}

func (l *lexer) comment() {
	if level, ok := l.bracket('['); ok {
		l.long(level, "comment")
	} else if end := strings.IndexAny(l.rest, "\r\n"); end >= 0 {
		l.take(end)
	} else {
		l.rest = ""
	}
}

func (l *lexer) scan() token {
	l.skipSpace()
	c, length := l.peek(0), 1
	switch {
	case l.rest == "":
		return token{kind: eof, text: eof}
	case isDigit(c) || c == '.' && isDigit(l.peek(1)):
		return l.numeral()
	case isWord(c):
		word := l.take(l.skip(0, isWord))
		if keywords[word] {
			return token{kind: word, text: word}
		}
		return token{kind: name, text: word}
	case c == '"' || c == '\'':
		return l.quoted()
	case c == '[' && (l.peek(1) == '[' || l.peek(1) == '='):
		return l.longLiteral()
	case c < ' ' || c == 127:
		return token{kind: l.take(1), text: fmt.Sprintf("char(%d)", c)}
	case strings.HasPrefix(l.rest, "..."):
		length = 3
	case strings.HasPrefix(l.rest, ".."), l.peek(1) == '=' && strings.IndexByte("=<>~", c) >= 0:
		length = 2
	}
	symbol := l.take(length)
	return token{kind: symbol, text: symbol}
}

func (l *lexer) numeral() token {
	end := l.skip(0, func(c byte) bool { return isDigit(c) || c == '.' })
	if l.peek(end)|0x20 == 'e' && (l.peek(end+1) == '+' || l.peek(end+1) == '-') {
		end += 2
	}
	text := l.take(l.skip(end, isWord))
	n, ok := number.Parse(text)
	if !ok {
		l.failNear("malformed number", text)
	}
	return token{kind: numeral, text: text, number: n}
}
