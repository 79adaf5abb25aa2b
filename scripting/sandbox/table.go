package sandbox

import (
	"iter"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"
)

// A table's array holds the keys from 1 up to its length, nils included, and never shrinks. Left alone, gopher-lua
// would stretch it to any whole number that is used as a key. Here it grows only by its next key: those further out
// go with the named fields, which makes the table sparse, and move over when the array reaches them.

// NewTable returns a table with room for so many array items and named fields. It charges nothing.
func NewTable(items, fields int) *lua.LTable { return (*lua.LState)(nil).CreateTable(items, fields) }

// NewTable returns a table with room for so many array items and named fields, and charges for them.
func (s *State) NewTable(items, fields int) *lua.LTable {
	s.Charge(tableSize(items, fields))
	return NewTable(items, fields)
}

// Len is Lua's # operator. In an array with holes it searches as Lua does, whose arrays grow to powers of two.
func Len(t *lua.LTable) int {
	end, room := arrayOf(t)
	if 0 < end && end < room {
		end = 1 << bits.Len(uint(end-1))
	}
	if t.RawGetInt(end) != lua.LNil {
		return end
	}
	filled := 0
	for end-filled > 1 {
		if middle := (filled + end) / 2; t.RawGetInt(middle) == lua.LNil {
			end = middle
		} else {
			filled = middle
		}
	}
	return filled
}

// Get is rawget.
func Get(t *lua.LTable, key lua.LValue) lua.LValue {
	v := t.RawGet(key)
	if v == lua.LNil && key.Type() == lua.LTNumber {
		return t.RawGetH(key)
	}
	return v
}

// GetInt is Get for a whole number.
func GetInt(t *lua.LTable, i int) lua.LValue {
	if v := t.RawGetInt(i); v != lua.LNil || keysOf(t) == 0 {
		return v
	}
	return t.RawGetH(lua.LNumber(i))
}

// Next is Lua's next: start with lua.LNil, and stop when it comes back as the key.
// The array comes first, and then the other keys in the order in which they were first set.
func Next(t *lua.LTable, key lua.LValue) (next, value lua.LValue) {
	if next, value = t.Next(key); next == graveyardKey {
		return t.Next(next)
	}
	return next, value
}

// Pairs is Lua's pairs: it yields a table's entries in the order of Next.
func Pairs(t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(key, value lua.LValue) bool) {
		for key, value := Next(t, lua.LNil); key != lua.LNil && yield(key, value); {
			key, value = Next(t, key)
		}
	}
}

// endOfArray returns the key whose next is the first outside an array of that length.
func endOfArray(length int) lua.LValue {
	if length == 0 {
		return lua.LNil
	}
	return lua.LNumber(length)
}

// Set is rawset, for any key. It charges for a new entry.
func (s *State) Set(t *lua.LTable, key, value lua.LValue) {
	if n, ok := key.(lua.LNumber); ok && n == lua.LNumber(int32(n)) {
		s.SetInt(t, int(n), value)
		return
	}
	s.checkWritable(t)
	s.checkKey(key)
	s.setField(t, key, value)
}

func (s *State) checkKey(key lua.LValue) {
	if key == lua.LNil {
		s.refuse("table index is nil")
	}
	if n, ok := key.(lua.LNumber); ok && math.IsNaN(float64(n)) {
		s.refuse("table index is NaN")
	}
}

// SetInt is Set for a whole number.
func (s *State) SetInt(t *lua.LTable, i int, value lua.LValue) {
	s.checkWritable(t)
	switch length, _ := arrayOf(t); {
	case 1 <= i && i <= length:
		t.RawSetInt(i, value)
	case i == length+1 && value != lua.LNil:
		s.extend(t, value)
	default:
		if i > 0 && value != lua.LNil {
			s.makeSparse(t)
		}
		s.setField(t, lua.LNumber(i), value)
	}
}
