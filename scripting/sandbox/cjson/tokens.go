package cjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/number"
)

// The kinds of token, as errors name them. A malformed token has the complaint as its kind.
const (
	objectBegin  = "T_OBJ_BEGIN"
	objectEnd    = "T_OBJ_END"
	arrayBegin   = "T_ARR_BEGIN"
	arrayEnd     = "T_ARR_END"
	stringToken  = "T_STRING"
	numberToken  = "T_NUMBER"
	booleanToken = "T_BOOLEAN"
	nullToken    = "T_NULL"
	colon        = "T_COLON"
	comma        = "T_COMMA"
	end          = "T_END"
)

type token struct {
	kind  string
	at    int
	value lua.LValue // of a scalar
}

var punctuation = [256]string{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma}

func (d *decoder) next() {
	d.state.Step(1)
	rest := strings.TrimLeft(d.text[d.at:], " \t\n\r")
	d.at = len(d.text) - len(rest)
	switch {
	case rest == "":
		d.take(0, end, nil)
	case punctuation[rest[0]] != "":
		d.take(1, punctuation[rest[0]], nil)
	case rest[0] == '"':
		d.string()
	case strings.HasPrefix(rest, "true"):
		d.take(len("true"), booleanToken, lua.LTrue)
	case strings.HasPrefix(rest, "false"):
		d.take(len("false"), booleanToken, lua.LFalse)
	case strings.HasPrefix(rest, "null"):
		d.take(len("null"), nullToken, Null)
	default:
		d.number(rest)
	}
}

func (d *decoder) take(length int, kind string, value lua.LValue) {
	d.token = token{kind, d.at, value}
	d.at += length
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// number reads whatever C's strtod does, unless the settings rule out what JSON does not have.
func (d *decoder) number(rest string) {
	n, length := number.ParsePrefix(rest)
	switch usual := rest[0] == '-' || isDigit(rest[0]); {
	case !usual && (d.decodeInvalid == off || rest[0] == '.' || rest[0] != '+' && length == 0):
		d.take(0, "invalid token", nil)
	case length == 0 || d.decodeInvalid == off && !isJSONNumber(rest):
		d.take(0, "invalid number", nil)
	default:
		d.state.Charge(8)
		d.take(length, numberToken, lua.LNumber(n))
	}
}

// isJSONNumber is false for infinity, NaN, hexadecimal and a leading zero.
func isJSONNumber(text string) bool {
	text = strings.TrimPrefix(text, "-")
	return text[0] <= '9' && (text[0] != '0' || len(text) == 1 || !isDigit(text[1]) && text[1]|0x20 != 'x')
}

func (d *decoder) string() {
	start, out := d.at, d.state.Buffer()
	d.at++
	for {
		rest := d.text[d.at:]
		plain := strings.IndexAny(rest, `"\`)
		if plain < 0 {
			d.token = token{kind: "unexpected end of string", at: len(d.text)}
			return
		}
		out.Add(rest[:plain])
		d.at += plain
		if rest[plain] == '"' {
			d.token = token{stringToken, start, out.Value()}
			d.at++
			return
		}
		r, length, complaint := unescape(rest[plain:])
		if length == 0 {
			d.take(0, complaint, nil)
			return
		}
		var encoded [utf8.UTFMax]byte
		out.AddBytes(utf8.AppendRune(encoded[:0], r)...)
		d.at += length
	}
}

// unescape reads the escape that text starts with. If it is malformed, the length is 0 and the complaint applies.
func unescape(text string) (r rune, length int, complaint string) {
	if !strings.HasPrefix(text, `\u`) {
		if i := strings.Index(escapeLetters, text[1:min(len(text), 2)]); i >= 0 && len(text) > 1 {
			return rune(escaped[i]), 2, ""
		}
		return 0, 0, "invalid escape code"
	}
	r, ok := codeUnit(text)
	if ok && !utf16.IsSurrogate(r) {
		return r, unitLength, ""
	}
	if ok {
		low, _ := codeUnit(text[unitLength:])
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			return r, 2 * unitLength, ""
		}
	}
	return 0, 0, "invalid unicode escape code"
}

const unitLength = len(`\u0000`)

func codeUnit(text string) (rune, bool) {
	if len(text) < unitLength || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:unitLength], 16, 16)
	return rune(unit), err == nil
}
