package sandbox

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/number"
)

// ToString returns a string as it is, and a number as Lua writes it. Other values are not ok.
func ToString(v lua.LValue) (text string, ok bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return number.Format(float64(v)), true
	}
	return "", false
}

// ToNumber returns a number as it is, and reads a numeric string. Other values are not ok.
func ToNumber(v lua.LValue) (n float64, ok bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return number.Parse(string(v))
	}
	return 0, false
}

// NArgs returns how many arguments the running [Func] has.
func (s *State) NArgs() int { return s.thread.vm.GetTop() }

// Arg returns argument i, counted from 1, or lua.LNil if there are fewer.
func (s *State) Arg(i int) lua.LValue { return s.thread.vm.Get(i) }

// Args returns a copy of the arguments from i on.
func (s *State) Args(i int) []lua.LValue { return s.thread.values(i) }

// Push adds one result. The [Func] then returns how many it pushed.
func (s *State) Push(v lua.LValue) { s.thread.vm.Push(v) }

// Return pushes the results of a [Func], and counts them.
func (s *State) Return(results ...lua.LValue) int {
	for _, v := range results {
		s.thread.vm.Push(v)
	}
	return len(results)
}

// Any returns argument i, which may be nil but must be there.
func (s *State) Any(i int) lua.LValue {
	if i > s.NArgs() {
		s.ArgError(i, "value expected")
	}
	return s.Arg(i)
}

// String returns argument i, which must be a string or a number.
func (s *State) String(i int) string {
	text, ok := ToString(s.Arg(i))
	if !ok {
		s.TypeError(i, "string")
	}
	return text
}

// Number returns argument i, which must be a number or a numeric string.
func (s *State) Number(i int) float64 {
	n, ok := ToNumber(s.Arg(i))
	if !ok {
		s.TypeError(i, "number")
	}
	return n
}

// Int is Number without its fraction.
func (s *State) Int(i int) int { return int(number.Truncate(s.Number(i))) }

// OptInt is Int, or otherwise if the argument is nil or missing.
func (s *State) OptInt(i, otherwise int) int {
	if s.Arg(i) == lua.LNil {
		return otherwise
	}
	return s.Int(i)
}

// OptString is String, or otherwise if the argument is nil or missing.
func (s *State) OptString(i int, otherwise string) string {
	if s.Arg(i) == lua.LNil {
		return otherwise
	}
	return s.String(i)
}

// Table returns argument i, which must be a table.
func (s *State) Table(i int) *lua.LTable {
	t, ok := s.Arg(i).(*lua.LTable)
	if !ok {
		s.TypeError(i, "table")
	}
	return t
}

// Function returns argument i, which must be a function.
func (s *State) Function(i int) *lua.LFunction {
	f, ok := s.Arg(i).(*lua.LFunction)
	if !ok {
		s.TypeError(i, "function")
	}
	return f
}

// TypeError raises "bad argument #i to 'f' (want expected, got ...)".
func (s *State) TypeError(i int, want string) {
	got := "no value"
	if i <= s.NArgs() {
		got = s.Arg(i).Type().String()
	}
	s.ArgError(i, want+" expected, got "+got)
}

// ArgError raises "bad argument #i to 'f' (problem)".
func (s *State) ArgError(i int, problem string) {
	name, method := s.calledAs()
	if method {
		i--
		if i == 0 {
			s.Errorf("calling '%s' on bad self (%s)", name, problem)
		}
	}
	s.Errorf("bad argument #%d to '%s' (%s)", i, name, problem)
}
