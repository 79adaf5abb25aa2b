package resp

import (
	"encoding/hex"
	"strings"
)

const (
	escapeLetters = "nrtba"
	escapedBytes  = "\n\r\t\b\a"
)

// AppendWords splits a line as redis-cli and redis.conf do. Double quotes allow
// \n, \xff and the like; single quotes only \'. It reports false if a quote is
// left open, or closes in the middle of a word.
func AppendWords(words [][]byte, line []byte) ([][]byte, bool) {
	for {
		for len(line) > 0 && isSpace(line[0]) {
			line = line[1:]
		}
		if len(line) == 0 {
			return words, true
		}
		end := 0
		for end < len(line) && !isSpace(line[end]) && line[end] != '"' && line[end] != '\'' {
			end++
		}
		word, rest := line[:end:end], line[end:]
		if len(rest) > 0 && !isSpace(rest[0]) {
			var closed bool
			if word, rest, closed = appendQuoted(word, rest); !closed || len(rest) > 0 && !isSpace(rest[0]) {
				return words, false
			}
		}
		words, line = append(words, word), rest
	}
}

func appendQuoted(word, text []byte) (_, rest []byte, closed bool) {
	quote := text[0]
	for text = text[1:]; len(text) > 0; {
		b, size := text[0], 1
		switch {
		case b == quote:
			return word, text[1:], true
		case b != '\\' || len(text) == 1:
		case quote == '"':
			b, size = unescape(text)
		case text[1] == quote:
			b, size = quote, 2
		}
		word, text = append(word, b), text[size:]
	}
	return word, nil, false
}

func unescape(text []byte) (b byte, size int) {
	if len(text) >= 4 && text[1] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return escapedBytes[i], 2
	}
	return text[1], 2
}

// AppendQuoted writes word in double quotes, as printable ASCII that AppendWords reads back.
func AppendQuoted(dst, word []byte) []byte {
	dst = append(dst, '"')
	for _, b := range word {
		switch i := strings.IndexByte(escapedBytes, b); {
		case i >= 0:
			dst = append(dst, '\\', escapeLetters[i])
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b < ' ' || b > '~':
			dst = hex.AppendEncode(append(dst, '\\', 'x'), []byte{b})
		default:
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

func isSpace(b byte) bool { return b == ' ' || '\t' <= b && b <= '\r' }
