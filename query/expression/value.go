package expression

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. Missing is no value at all: it stands in a row for a
// field that the document lacks, and no expression yields it.
const (
	Missing Kind = iota
	Null
	Number
	Text
	List
)

func (k Kind) String() string { return [...]string{"nothing", "null", "a number", "text", "a list"}[k] }

// Value is what an expression reads and yields. It never changes, and its zero value is Missing.
type Value struct {
	kind   Kind
	number float64
	text   string
	list   *[]Value // a pointer, because lists are rare and rows hold many values
}

// NullValue makes null.
func NullValue() Value { return Value{kind: Null} }

// NumberValue makes a number.
func NumberValue(n float64) Value { return Value{kind: Number, number: n} }

// TextValue makes text, of any bytes.
func TextValue(s string) Value { return Value{kind: Text, text: s} }

// ListValue makes a list, which keeps items.
func ListValue(items []Value) Value { return Value{kind: List, list: &items} }

func truthValue(holds bool) Value {
	if holds {
		return NumberValue(1)
	}
	return NumberValue(0)
}

// Kind is the value's type.
func (v Value) Kind() Kind { return v.kind }

// Items returns what a list holds, and nil for any other value.
func (v Value) Items() []Value {
	if v.kind != List {
		return nil
	}
	return *v.list
}

// Number converts a number, or text that spells one. Empty text is zero.
func (v Value) Number() (n float64, ok bool) {
	switch {
	case v.kind != Text:
		return v.number, v.kind == Number
	case v.text == "":
		return 0, true
	case strings.ContainsAny(v.text, "_xX"): // only Go spells numbers with these
		return 0, false
	}
	n, err := strconv.ParseFloat(v.text, 64)
	return n, err == nil
}

// String returns text as it is and a number as Redis prints it. It is empty for any other value.
func (v Value) String() string {
	if v.kind == Number {
		return FormatNumber(v.number)
	}
	return v.text
}

// FormatNumber prints a whole number in full, and any other to 12 digits.
func FormatNumber(n float64) string {
	switch {
	case n == math.Trunc(n) && n >= math.MinInt64 && n < math.MaxInt64:
		return strconv.FormatInt(int64(n), 10)
	case math.IsNaN(n):
		return "nan"
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	}
	return strconv.FormatFloat(n, 'g', 12, 64)
}

// True reports whether the value passes a FILTER: a number but zero, or text or a list that is not empty.
func (v Value) True() bool { return v.number != 0 || v.text != "" || len(v.Items()) > 0 }

// Size is about how many bytes the value takes, with all that it refers to.
func (v Value) Size() int {
	const header = 40
	size := header + len(v.text)
	for _, item := range v.Items() {
		size += item.Size()
	}
	return size
}

// Compare is the order of SORTBY. Unlike the operators it is a total order, so
// a sort does not depend on the order of its input: values of different kinds
// are in the order of their kinds, and NaN is the least number.
func Compare(a, b Value) int {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == Number:
		return cmp.Compare(a.number, b.number)
	case a.kind == List:
		return slices.CompareFunc(a.Items(), b.Items(), Compare)
	}
	return strings.Compare(a.text, b.text)
}

// relate is the order of the comparison operators. It fails if one side is a
// number and the other cannot be made one. As in Redis, NaN equals every
// number, lists go by their first items, and beside text a list is empty text.
func relate(a, b Value) (order int, ok bool) {
	switch {
	case a.kind == Null || b.kind == Null:
		return cmp.Compare(a.kind, b.kind), true
	case a.kind == Number || b.kind == Number:
		x, okX := a.Number()
		y, okY := b.Number()
		if math.IsNaN(x) || math.IsNaN(y) {
			return 0, okX && okY
		}
		return cmp.Compare(x, y), okX && okY
	case a.kind == List && b.kind == List:
		x, y := a.Items(), b.Items()
		if len(x) == 0 || len(y) == 0 {
			return cmp.Compare(len(x), len(y)), true
		}
		return relate(x[0], y[0])
	}
	return strings.Compare(a.text, b.text), true
}
