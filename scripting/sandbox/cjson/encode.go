package cjson

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

// ArrayMark is the field of a metatable that makes a table an array even when it is empty.
const ArrayMark = "__is_cjson_array"

type encoder struct {
	*settings
	state *sandbox.State
	out   sandbox.Buffer
}

func encode(s *sandbox.State, c *settings) int {
	exactlyOne(s)
	e := encoder{c, s, s.Buffer()}
	e.value(s.Arg(1), 0)
	return s.Return(e.out.Value())
}

func (e *encoder) refuse(kind lua.LValueType, reason string) {
	e.state.Errorf("Cannot serialise %s: %s", kind, reason)
}

func (e *encoder) value(v lua.LValue, depth int) {
	e.state.Step(1)
	switch v := v.(type) {
	case lua.LString:
		e.string(string(v))
	case lua.LNumber:
		e.number(float64(v))
	case lua.LBool:
		e.out.Add(v.String())
	case *lua.LNilType, *lua.LUserData:
		e.out.Add("null")
	case *lua.LTable:
		e.table(v, depth+1)
	default:
		e.refuse(v.Type(), "type not supported")
	}
}

var escapes = func() (table [256]string) {
	const hex = "0123456789abcdef"
	for c := range ' ' {
		table[c] = `\u00` + string(hex[c>>4]) + string(hex[c&15])
	}
	for i, c := range escaped {
		table[c] = `\` + escapeLetters[i:i+1]
	}
	table[0x7f] = `\u007f`
	return table
}()

// The bytes that have a short escape, and the letter for each.
const (
	escaped       = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

func (e *encoder) string(text string) {
	e.out.Add(`"`)
	plain := 0
	for i := range len(text) {
		if escape := escapes[text[i]]; escape != "" {
			e.out.Add(text[plain:i])
			e.out.Add(escape)
			plain = i + 1
		}
	}
	e.out.Add(text[plain:])
	e.out.Add(`"`)
}

func (e *encoder) number(n float64) {
	var digits [number.MaxLength]byte
	switch invalid := math.IsInf(n, 0) || math.IsNaN(n); {
	case invalid && e.encodeInvalid == off:
		e.refuse(lua.LTNumber, "must not be NaN or Inf")
	case invalid && e.encodeInvalid == asNull:
		e.out.Add("null")
	case math.IsNaN(n):
		e.out.Add("nan")
	case e.precision == defaults().precision:
		e.out.AddBytes(number.Append(digits[:0], n)...)
	default:
		e.out.AddBytes(number.AppendFloat(digits[:0], n, 'g', e.precision)...)
	}
}

func (e *encoder) table(t *lua.LTable, depth int) {
	if depth > min(e.encodeDepth, deepest) {
		e.state.Errorf("Cannot serialise, excessive nesting (%d)", depth)
	}
	if lua.LVAsBool(sandbox.Metafield(t, ArrayMark)) {
		e.array(t, sandbox.Len(t), depth)
	} else if length := e.arrayLength(t); length > 0 {
		e.array(t, length, depth)
	} else {
		e.object(t, depth)
	}
}

// arrayLength returns 0 for a table that is to be an object.
func (e *encoder) arrayLength(t *lua.LTable) int {
	items, last := 0, 0
	for key := range sandbox.Pairs(t) {
		e.state.Step(1)
		n, _ := key.(lua.LNumber)
		if n < 1 || n > math.MaxInt32 || n != lua.LNumber(int(n)) {
			return 0
		}
		items, last = items+1, max(last, int(n))
	}
	if e.sparseRatio > 0 && last > items*e.sparseRatio && last > e.sparseSafe {
		if e.sparseConvert == off {
			e.refuse(lua.LTTable, "excessively sparse array")
		}
		return 0
	}
	return last
}

func (e *encoder) array(t *lua.LTable, length, depth int) {
	e.out.Add("[")
	for i := range length {
		if i > 0 {
			e.out.Add(",")
		}
		e.value(sandbox.GetInt(t, i+1), depth)
	}
	e.out.Add("]")
}

func (e *encoder) object(t *lua.LTable, depth int) {
	e.out.Add("{")
	separator := ""
	for key, value := range sandbox.Pairs(t) {
		e.out.Add(separator)
		switch key := key.(type) {
		case lua.LString:
			e.string(string(key))
		case lua.LNumber:
			e.out.Add(`"`)
			e.number(float64(key))
			e.out.Add(`"`)
		default:
			e.refuse(key.Type(), "table key must be a number or string")
		}
		e.out.Add(":")
		e.value(value, depth)
		separator = ","
	}
	e.out.Add("}")
}
