// Package words splits text into the words that are searched for, and finds their stems.
package words

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

type class uint8

const (
	plain     class = iota
	separator       // unless a backslash escapes it
	capital
	foreign // a byte of a longer character
	backslash
)

var classes = func() (all [256]class) {
	for b := range all {
		switch {
		case b >= utf8.RuneSelf:
			all[b] = foreign
		case 'A' <= b && b <= 'Z':
			all[b] = capital
		case b == '\\':
			all[b] = backslash
		case b <= ' ' || b == 0x7f || strings.ContainsRune("!\"#$%&'()*+,-./:;<=>?@[]^`{|}~", rune(b)):
			all[b] = separator
		}
	}
	return all
}()

// Separates reports whether a byte is a space, a control character or punctuation. An underscore is none of those.
func Separates(b byte) bool { return classes[b] == separator || b == '\\' }

// AppendNext appends the first word of text in lower case, and returns the text after it. It appends nothing only if there is no word.
func AppendNext(dst, text []byte) (_, rest []byte) {
	start, isASCII, i := len(dst), true, 0
	for ; i < len(text); i++ {
		b := text[i]
		switch classes[b] {
		case separator:
			if len(dst) == start {
				continue
			}
			return foldFrom(dst, start, isASCII), text[i:]
		case backslash:
			if i+1 == len(text) || !Separates(text[i+1]) {
				continue
			}
			i++
			b = text[i]
		case capital:
			b += 'a' - 'A'
		case foreign:
			isASCII = false
		case plain:
		}
		dst = append(dst, b)
	}
	return foldFrom(dst, start, isASCII), nil
}

func foldFrom(dst []byte, start int, isASCII bool) []byte {
	if isASCII {
		return dst
	}
	return append(dst[:start], Fold(dst[start:])...)
}

// Fold returns text in lower case. What is not UTF-8 stays as it is.
func Fold(text []byte) []byte {
	if !utf8.Valid(text) {
		return text
	}
	lower := bytes.ToLower(text)
	if finalSigma := []byte("ς"); bytes.Contains(lower, finalSigma) { // its capital is that of the other
		return bytes.ReplaceAll(lower, finalSigma, []byte("σ"))
	}
	return lower
}

// Within reports whether so many insertions, deletions and substitutions of characters can make one word of another.
func Within(a, b []byte, edits int) bool {
	for len(a) > 0 && len(b) > 0 {
		first, size := utf8.DecodeRune(a)
		other, otherSize := utf8.DecodeRune(b)
		if first != other {
			return edits > 0 && (Within(a[size:], b[otherSize:], edits-1) || Within(a[size:], b, edits-1) || Within(a, b[otherSize:], edits-1))
		}
		a, b = a[size:], b[otherSize:]
	}
	return utf8.RuneCount(a)+utf8.RuneCount(b) <= edits
}

// StopList is the words that are too common to search for.
type StopList struct {
	words   map[string]struct{}
	longest int
}

// NewStopList takes words in any case.
func NewStopList(list [][]byte) StopList {
	s := StopList{words: map[string]struct{}{}}
	for _, word := range list {
		word = Fold(word)
		s.words[string(word)], s.longest = struct{}{}, max(s.longest, len(word))
	}
	return s
}

// EnglishStopList has the same words as Redis's default, in every language.
var EnglishStopList = NewStopList(bytes.Fields([]byte(
	"a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with")))

// Has takes a word in lower case.
func (s StopList) Has(word []byte) bool {
	if len(word) > s.longest {
		return false
	}
	_, found := s.words[string(word)]
	return found
}
