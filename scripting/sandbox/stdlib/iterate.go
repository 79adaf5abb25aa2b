package stdlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

// maxValues is how many values, with its arguments, Lua lets a library function have at once.
const maxValues = 8000

var (
	nextField = sandbox.NewFunction(next)
	nextItem  = sandbox.NewFunction(func(s *sandbox.State) int {
		i := int32Arg(s, 2) + 1
		if v := sandbox.GetInt(s.Table(1), i); v != lua.LNil {
			return s.Return(sandbox.Integer(i), v)
		}
		return 0
	})
)

func next(s *sandbox.State) int {
	key, value := sandbox.Next(s.Table(1), s.Arg(2))
	if key == lua.LNil {
		return s.Return(lua.LNil)
	}
	return s.Return(key, value)
}

func pairs(s *sandbox.State) int { return s.Return(nextField, s.Table(1), lua.LNil) }

func ipairs(s *sandbox.State) int { return s.Return(nextItem, s.Table(1), lua.LNumber(0)) }

// pick is select.
func pick(s *sandbox.State) int {
	count := s.NArgs() - 1
	if text, ok := s.Arg(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return s.Return(sandbox.Integer(count))
	}
	i := int32Arg(s, 1)
	if i < 0 {
		i += count + 1
	}
	if i < 1 {
		s.ArgError(1, "index out of range")
	}
	return max(count-i+1, 0) // they are on the stack already
}

func unpack(s *sandbox.State) int {
	t := s.Table(1)
	first, last := optInt32(s, 2, 1), optInt32(s, 3, sandbox.Len(t))
	count := max(last-first+1, 0)
	if count > 0 && count+s.NArgs() > maxValues {
		s.Errorf("too many results to unpack")
	}
	s.Step(count)
	for i := range count {
		s.Push(sandbox.GetInt(t, first+i))
	}
	return count
}
