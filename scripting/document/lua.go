package document

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/cjson"
)

// This file turns JSON into Lua values and back, and unlike cjson loses nothing on the way.
// What a table cannot show is in its metatable: that it is an array, and how a number such as 1.0 was spelled.

const (
	spellings = "__spellings" // in a metatable: the texts of some numbers, by their keys
	bigNumber = "big_number"  // the only field of a table that stands for an integer which a double may not hold
	maxLevels = 128
)

// Decode converts the text of one valid JSON value.
func Decode(s *sandbox.State, text string) lua.LValue { return decode(s, gjson.Parse(text), 1) }

func decode(s *sandbox.State, node gjson.Result, level int) lua.LValue {
	s.Step(1 + len(node.Raw)/64)
	switch node.Type {
	case gjson.True, gjson.False:
		return lua.LBool(node.Bool())
	case gjson.String:
		return s.Substring(node.Str)
	case gjson.Number:
		if math.Abs(node.Num) < 1<<53 || strings.ContainsAny(node.Raw, ".eE") {
			return lua.LNumber(node.Num)
		}
		t := s.NewTable(0, 1)
		s.Set(t, lua.LString(bigNumber), s.Substring(node.Raw))
		return t
	case gjson.JSON:
		return decodeContainer(s, node, level)
	}
	return cjson.Null
}

func decodeContainer(s *sandbox.State, node gjson.Result, level int) *lua.LTable {
	checkLevel(s, level)
	t, isArray := s.NewTable(0, 0), node.IsArray()
	var spelled *lua.LTable
	node.ForEach(func(name, item gjson.Result) bool {
		var key lua.LValue = lua.LNumber(name.Num + 1)
		if !isArray {
			key = s.Substring(name.Str)
		}
		v := decode(s, item, level+1)
		s.Set(t, key, v)
		var digits [32]byte
		if n, isNumber := v.(lua.LNumber); isNumber && string(appendNumber(digits[:0], n)) != item.Raw {
			if spelled == nil {
				spelled = s.NewTable(0, 0)
			}
			s.Set(spelled, key, s.Substring(item.Raw))
		}
		return true
	})
	switch {
	case spelled != nil:
		metatable := s.NewTable(0, 2)
		s.Set(metatable, lua.LString(cjson.ArrayMark), lua.LBool(isArray))
		s.Set(metatable, lua.LString(spellings), spelled)
		s.SetMetatable(t, metatable)
	case isArray:
		s.SetMetatable(t, cjson.ArrayMetatable)
	case t.RawGetString(bigNumber) != lua.LNil:
		s.SetMetatable(t, objectMetatable)
	}
	return t
}

// objectMetatable keeps an object that has a member named big_number from being taken for a number.
var objectMetatable = func() *lua.LTable {
	t := sandbox.NewTable(0, 1)
	t.RawSetString(cjson.ArrayMark, lua.LFalse)
	return sandbox.Freeze(t)
}()

func checkLevel(s *sandbox.State, level int) {
	if level > maxLevels {
		s.Errorf("a JSON value has at most %d levels", maxLevels)
	}
}

func appendNumber(dst []byte, n lua.LNumber) []byte {
	if f := float64(n); f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return strconv.AppendInt(dst, int64(f), 10)
	}
	return strconv.AppendFloat(dst, float64(n), 'g', -1, 64)
}

// Encode returns the JSON text of a value. It throws an error for one that JSON cannot hold.
func Encode(s *sandbox.State, v lua.LValue) string {
	e := encoder{s, s.Buffer()}
	e.value(v, 1)
	return e.out.String()
}

type encoder struct {
	state *sandbox.State
	out   sandbox.Buffer
}

func (e *encoder) value(v lua.LValue, level int) {
	e.state.Step(1)
	switch v := v.(type) {
	case lua.LString:
		e.string(v)
	case lua.LBool:
		e.out.Add(v.String())
	case lua.LNumber:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			e.state.Errorf("JSON cannot hold a number that is not finite")
		}
		var digits [32]byte
		e.out.AddBytes(appendNumber(digits[:0], v)...)
	case *lua.LTable:
		e.table(v, level)
	default:
		if v != cjson.Null {
			e.state.Errorf("JSON cannot hold a %s value: for null, use cjson.null", v.Type())
		}
		e.out.Add("null")
	}
}

func (e *encoder) string(text lua.LString) {
	const pieceBytes = 16 << 10 // so that the output is charged as it grows
	e.out.Add(`"`)
	for rest := string(text); len(rest) > 0; {
		n := min(len(rest), pieceBytes)
		quoted := Quote(rest[:n])
		e.out.Add(quoted[1 : len(quoted)-1])
		e.state.Step(n / 16)
		rest = rest[n:]
	}
	e.out.Add(`"`)
}

var (
	integerForm = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)
	numberForm  = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
)

func (e *encoder) table(t *lua.LTable, level int) {
	count, named := 0, 0
	for key := range sandbox.Pairs(t) {
		e.state.Step(1)
		count++
		if key.Type() == lua.LTString {
			named++
		}
	}
	mark := sandbox.Metafield(t, cjson.ArrayMark)
	switch digits, isBig := t.RawGetString(bigNumber).(lua.LString); {
	case isBig && count == 1 && mark == lua.LNil:
		e.state.Step(len(digits))
		if !integerForm.MatchString(string(digits)) {
			e.state.Errorf("a big_number must be the digits of an integer")
		}
		e.out.Add(string(digits))
	case named == count && (count > 0 || !lua.LVAsBool(mark)):
		e.object(t, level)
	default:
		e.array(t, count, level)
	}
}

func (e *encoder) array(t *lua.LTable, length, level int) {
	checkLevel(e.state, level)
	e.out.Add("[")
	for i := 1; i <= length; i++ {
		element := sandbox.GetInt(t, i)
		if element == lua.LNil {
			e.state.Errorf("JSON cannot hold a table unless its keys are all strings, or 1, 2, 3… with no gap")
		}
		if i > 1 {
			e.out.Add(",")
		}
		e.item(t, lua.LNumber(i), element, level)
	}
	e.out.Add("]")
}

func (e *encoder) object(t *lua.LTable, level int) {
	checkLevel(e.state, level)
	e.out.Add("{")
	separator := ""
	for name, member := range sandbox.Pairs(t) {
		e.out.Add(separator)
		e.string(name.(lua.LString))
		e.out.Add(":")
		e.item(t, name, member, level)
		separator = ","
	}
	e.out.Add("}")
}

// item spells a number as it was read, if it has not changed. A script can reach the spellings, so they are checked.
func (e *encoder) item(container *lua.LTable, key, v lua.LValue, level int) {
	if spelled, has := sandbox.Metafield(container, spellings).(*lua.LTable); has {
		text, _ := sandbox.Get(spelled, key).(lua.LString)
		e.state.Step(len(text))
		if f, _ := strconv.ParseFloat(string(text), 64); v == lua.LValue(lua.LNumber(f)) && numberForm.MatchString(string(text)) {
			e.out.Add(string(text))
			return
		}
	}
	e.value(v, level+1)
}
