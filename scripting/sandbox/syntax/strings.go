package syntax

import "strings"

func (l *lexer) quoted() token {
	text := []byte(l.take(1))
	for {
		switch c := l.peek(0); {
		case l.rest == "":
			l.failNear("unfinished string", eof)
		case isNewline(c):
			l.failNear("unfinished string", string(text))
		case c == '\\':
			l.take(1)
			text = l.escape(text)
		case c == text[0]:
			whole := string(text) + l.take(1)
			return token{kind: literal, text: whole, value: whole[1 : len(whole)-1]}
		default:
			text = append(text, l.take(1)...)
		}
	}
}

// escape appends the byte that stands after a backslash.
func (l *lexer) escape(text []byte) []byte {
	switch c := l.peek(0); {
	case l.rest == "":
		return text
	case isNewline(c):
		l.newline()
		return append(text, '\n')
	case isDigit(c):
		code := 0
		for digits := 0; digits < 3 && isDigit(l.peek(0)); digits++ {
			code = code*10 + int(l.take(1)[0]-'0')
		}
		if code > 255 {
			l.failNear("escape sequence too large", string(text))
		}
		return append(text, byte(code))
	}
	c := l.take(1)[0]
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		c = "\a\b\f\n\r\t\v"[i]
	}
	return append(text, c)
}

// bracket reports whether a long bracket such as [==[ comes next, and how many equals signs it has.
func (l *lexer) bracket(side byte) (level int, ok bool) {
	if l.peek(0) != side {
		return 0, false
	}
	end := l.skip(1, func(c byte) bool { return c == '=' })
	return end - 1, l.peek(end) == side
}

func (l *lexer) longLiteral() token {
	level, ok := l.bracket('[')
	if !ok {
		l.failNear("invalid long string delimiter", l.take(level+1))
	}
	text := l.long(level, "string")
	return token{kind: literal, text: text, value: text[level+2 : len(text)-level-2]}
}

// long reads a long string or comment, with its brackets.
func (l *lexer) long(level int, what string) string {
	text := []byte(l.take(level + 2))
	if isNewline(l.peek(0)) {
		l.newline()
	}
	for {
		if closing, ok := l.bracket(']'); ok && closing == level {
			return string(text) + l.take(level+2)
		}
		switch {
		case l.rest == "":
			l.failNear("unfinished long "+what, eof)
		case level == 0 && strings.HasPrefix(l.rest, "[["):
			l.failNear("nesting of [[...]] is deprecated", "[")
		case isNewline(l.peek(0)):
			l.newline()
			text = append(text, '\n')
		default:
			text = append(text, l.take(1)...)
		}
	}
}
