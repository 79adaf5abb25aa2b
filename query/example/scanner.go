package example

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"gridis/query/words"
	"gridis/resp"
)

// scanner reads the text of a search query. After its first fault it finds only the end.
type scanner struct {
	text []byte
	at   int
	// significant is the punctuation that has a meaning. The rest only separates words.
	significant string
	err         error
}

func (s *scanner) stop(err error) {
	if s.err == nil {
		s.err, s.at = err, len(s.text)
	}
}

// failAt gives an error that has no code, as Redis does.
func (s *scanner) failAt(offset int, problem string) {
	s.stop(resp.Error(fmt.Sprintf("%s at offset %d near %.32s", problem, offset, s.text[offset:])))
}

func (s *scanner) syntaxError() { s.failAt(s.at, "Syntax error") }

func (s *scanner) byteAt(at int) byte {
	if at < len(s.text) {
		return s.text[at]
	}
	return 0
}

// inWord reports whether a word has a character at an offset.
func (s *scanner) inWord(at int) bool {
	if s.byteAt(at) == '\\' {
		return s.byteAt(at+1) != 0 && words.Separates(s.text[at+1])
	}
	return !words.Separates(s.byteAt(at))
}

// peek skips whatever means nothing, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		switch b := s.text[s.at]; {
		case b == '@' || b == '$':
			if s.inWord(s.at + 1) {
				return b
			}
		case b == '\'' && !s.opensQuote(s.at): // an apostrophe
		case s.inWord(s.at), strings.IndexByte(s.significant, b) >= 0, b == '=' && s.byteAt(s.at+1) == '>', (b == '+' || b == '.') && s.atNumber():
			return b
		}
	}
	return 0
}

func (s *scanner) skipSpaces() {
	for s.at < len(s.text) && s.text[s.at] <= ' ' {
		s.at++
	}
}

// follows takes a token if it comes next with nothing before it.
func (s *scanner) follows(token string) bool {
	found := len(s.text)-s.at >= len(token) && bytes.EqualFold(s.text[s.at:s.at+len(token)], []byte(token))
	if found {
		s.at += len(token)
	}
	return found
}

func (s *scanner) accept(token string) bool { return s.peek() != 0 && s.follows(token) }

// acceptAll takes some tokens if all of them come next.
func (s *scanner) acceptAll(tokens ...string) bool {
	start := s.at
	for _, token := range tokens {
		if !s.accept(token) {
			s.at = max(start, s.floor())
			return false
		}
	}
	return true
}

// floor is the least offset to which the scanner may go back.
func (s *scanner) floor() int {
	if s.err != nil {
		return len(s.text)
	}
	return 0
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.syntaxError()
	}
}

var numberSyntax = regexp.MustCompile(`^(?i:[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]inf(inity)?)`)

// numberEnd is where a number that starts here ends, or else here.
func (s *scanner) numberEnd() int {
	const longest = 400
	if b := s.byteAt(s.at); b-'0' > 9 && b != '+' && b != '-' && b != '.' {
		return s.at
	}
	end := s.at + len(numberSyntax.Find(s.text[s.at:min(s.at+longest, len(s.text))]))
	if s.inWord(end) {
		return s.at
	}
	return end
}

func (s *scanner) atNumber() bool { return s.numberEnd() > s.at }

// run takes bytes, and escaped ones, for as long as they belong. It returns them without the escapes.
func (s *scanner) run(belongs func(at int) bool) []byte {
	text := []byte{}
	for ; s.at < len(s.text); s.at++ {
		if s.text[s.at] == '\\' && s.inWord(s.at) {
			s.at++
		} else if !belongs(s.at) {
			break
		}
		text = append(text, s.text[s.at])
	}
	return text
}

// word takes a word or a number that starts here.
func (s *scanner) word() []byte {
	if start, end := s.at, s.numberEnd(); end > start {
		s.at = end
		return s.text[start:end:end]
	}
	word := s.run(s.inWord)
	if len(word) == 0 {
		s.syntaxError()
	}
	return word
}

// name takes that of a field. Unlike a word it may have dots and hyphens, which libraries do not escape.
func (s *scanner) name() []byte {
	return s.run(func(at int) bool { return s.inWord(at) || s.text[at] == '.' || s.text[at] == '-' })
}

// closingQuote finds the next quote like the one at an offset, or else gives -1.
func (s *scanner) closingQuote(open int) int {
	for end := open + 1; end < len(s.text); end++ {
		switch s.text[end] {
		case '\\':
			end++
		case s.text[open]:
			return end
		}
	}
	return -1
}

// opensQuote reports whether quoted text starts at an offset. A single quote that nothing closes is only an apostrophe.
func (s *scanner) opensQuote(at int) bool {
	return s.byteAt(at) == '"' || s.byteAt(at) == '\'' && s.closingQuote(at) >= 0
}

// quoted takes the text between the quote that starts here and the next, with its escapes.
func (s *scanner) quoted() []byte {
	open, end := s.at, s.closingQuote(s.at)
	if end < 0 {
		s.syntaxError()
		return nil
	}
	s.at = end + 1
	return s.text[open+1 : end : end]
}

func unescape(text []byte) []byte { return (&scanner{text: text}).run(func(int) bool { return true }) }
