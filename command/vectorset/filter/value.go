package filter

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"gridis/resp"
)

type kind uint8

const (
	null kind = iota
	number
	text
	list
	object
)

// A value has no kind for booleans, which are 1 and 0.
type value struct {
	kind   kind
	number float64
	text   string  // or the JSON of a list in the attributes
	items  []value // of a list in the expression
}

func numberOf(f float64) value { return value{kind: number, number: f} }

func boolOf(b bool) value {
	if b {
		return numberOf(1)
	}
	return numberOf(0)
}

func valueOf(json gjson.Result) value {
	switch {
	case json.Type == gjson.Null:
		return value{}
	case json.Type == gjson.String:
		return value{kind: text, text: json.Str}
	case json.IsArray():
		return value{kind: list, text: json.Raw}
	case json.IsObject():
		return value{kind: object}
	}
	return numberOf(json.Float())
}

// asNumber is 0 for whatever is no number, and does not spell one.
func (v value) asNumber() float64 {
	const maxDigits = 255
	if v.kind == text && len(v.text) <= maxDigits {
		if f, isNumber := resp.ParseFloat([]byte(strings.TrimLeft(v.text, spaces))); isNumber {
			return f
		}
	}
	return v.number
}

func (v value) isTrue() bool { return v.number != 0 || v.text != "" || v.kind == list }

func (v value) equals(other value) bool {
	switch {
	case v.kind == text && other.kind == text:
		return v.text == other.text
	case v.kind == null || other.kind == null:
		return v.kind == other.kind
	}
	return other.kind != object && v.asNumber() == other.asNumber()
}

func (v value) isIn(whole value) (found bool) {
	switch {
	case whole.kind == text:
		return v.kind == text && strings.Contains(whole.text, v.text)
	case whole.kind == list && whole.text != "":
		gjson.Parse(whole.text).ForEach(func(_, item gjson.Result) bool {
			found = v.equals(valueOf(item))
			return !found
		})
	}
	for _, item := range whole.items {
		found = found || v.equals(item)
	}
	return found
}

// size is about how many steps it takes to look through the value.
func (v value) size() int { return 1 + len(v.items) + len(v.text)>>4 }

type operator struct {
	symbol     string
	precedence int
	apply      func(a, b value) value
}

const powerPrecedence = 5

// operators are the binary ones. A symbol comes before any other that it begins with.
var operators = []operator{
	{"**", powerPrecedence, arithmetic(math.Pow)},
	{"*", 4, arithmetic(func(a, b float64) float64 { return a * b })},
	{"/", 4, arithmetic(func(a, b float64) float64 { return a / b })},
	{"%", 4, arithmetic(math.Mod)},
	{"+", 3, arithmetic(func(a, b float64) float64 { return a + b })},
	{"-", 3, arithmetic(func(a, b float64) float64 { return a - b })},
	{">=", 2, func(a, b value) value { return boolOf(a.asNumber() >= b.asNumber()) }},
	{">", 2, func(a, b value) value { return boolOf(a.asNumber() > b.asNumber()) }},
	{"<=", 2, func(a, b value) value { return boolOf(a.asNumber() <= b.asNumber()) }},
	{"<", 2, func(a, b value) value { return boolOf(a.asNumber() < b.asNumber()) }},
	{"==", 2, func(a, b value) value { return boolOf(a.equals(b)) }},
	{"!=", 2, func(a, b value) value { return boolOf(!a.equals(b)) }},
	{"in", 2, func(a, b value) value { return boolOf(a.isIn(b)) }},
	{"and", 1, and}, {"&&", 1, and},
	{"or", 0, or}, {"||", 0, or},
}

func arithmetic(f func(a, b float64) float64) func(a, b value) value {
	return func(a, b value) value { return numberOf(f(a.asNumber(), b.asNumber())) }
}

func and(a, b value) value { return boolOf(a.isTrue() && b.isTrue()) }

func or(a, b value) value { return boolOf(a.isTrue() || b.isTrue()) }
