package sandbox

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/number"
)

// stringArithmetic keeps the machine from reading numeric strings by Go's rules, under which '010' is 8.
var stringArithmetic = map[string]func(a, b float64) float64{
	"__add": func(a, b float64) float64 { return a + b },
	"__sub": func(a, b float64) float64 { return a - b },
	"__mul": func(a, b float64) float64 { return a * b },
	"__div": func(a, b float64) float64 { return a / b },
	"__unm": func(a, _ float64) float64 { return -a },
}

func arithmetic(event string, operation func(a, b float64) float64) Func {
	return func(s *State) int {
		left, right := s.Arg(1), s.Arg(s.NArgs())
		a, aOK := ToNumber(left)
		b, bOK := ToNumber(right)
		if aOK && bOK {
			return s.Return(lua.LNumber(operation(a, b)))
		}
		handler := eitherHandler(left, right, event)
		if handler == lua.LNil {
			s.refuse(cannotCalculate(left, right, s.operandName))
		}
		return s.Return(s.Invoke(handler, left, right))
	}
}

func eitherHandler(a, b lua.LValue, event string) lua.LValue {
	if handler := Metafield(a, event); handler != lua.LNil {
		return handler
	}
	return Metafield(b, event)
}

func length(s *State) int {
	switch v := s.Arg(1).(type) {
	case lua.LString:
		return s.Return(Integer(len(v)))
	case *lua.LTable:
		return s.Return(Integer(Len(v)))
	}
	s.refuse(attempt("get length of", s.Arg(1), s.operandName(0)))
	return 0
}

// concat works from the right, as Lua does, and keeps the result so far on top of the stack.
func concat(s *State) int {
	vm := s.thread.vm
	for last := s.NArgs(); last > 1; last = s.NArgs() {
		first := last + 1
		for first > 1 && lua.LVCanConvToString(s.Arg(first-1)) {
			first--
		}
		if first < last {
			vm.Replace(first, s.join(first, last))
		} else {
			first = last - 1
			vm.Replace(first, s.concatObjects(first))
		}
		vm.SetTop(first)
	}
	return 1
}

// join joins a stretch of arguments that are all strings or numbers.
func (s *State) join(first, last int) lua.LValue {
	var digits [number.MaxLength]byte
	size := 0
	for i := first; i <= last; i++ {
		if text, ok := s.Arg(i).(lua.LString); ok {
			size += len(text)
		} else {
			size += len(digits)
		}
	}
	joined := s.Buffer()
	joined.Grow(size)
	for i := first; i <= last; i++ {
		switch v := s.Arg(i).(type) {
		case lua.LString:
			joined.Add(string(v))
		case lua.LNumber:
			joined.AddBytes(number.Append(digits[:0], float64(v))...)
		}
	}
	return joined.Value()
}

// concatObjects joins argument i and the next by their metamethod.
func (s *State) concatObjects(i int) lua.LValue {
	left, right := s.Arg(i), s.Arg(i+1)
	handler := eitherHandler(left, right, "__concat")
	if handler == lua.LNil {
		if lua.LVCanConvToString(left) {
			i++
		}
		s.refuse(attempt("concatenate", s.Arg(i), s.operandName(i-1)))
	}
	return s.Invoke(handler, left, right)
}

// Less is a < b, with metamethods.
func (s *State) Less(a, b lua.LValue) bool {
	switch a := a.(type) {
	case lua.LNumber:
		if b, ok := b.(lua.LNumber); ok {
			return a < b
		}
	case lua.LString:
		if b, ok := b.(lua.LString); ok {
			return a < b
		}
	}
	handler := Metafield(a, "__lt")
	if handler == lua.LNil || handler != Metafield(b, "__lt") {
		s.refuse(cannotCompare(a, b))
	}
	return lua.LVAsBool(s.Invoke(handler, a, b))
}

var smallIntegers = func() (boxed [256]lua.LValue) {
	for i := range boxed {
		boxed[i] = lua.LNumber(i)
	}
	return boxed
}()

// Integer returns i as a Lua number. A small one costs no allocation.
func Integer(i int) lua.LValue {
	if uint(i) < uint(len(smallIntegers)) {
		return smallIntegers[i]
	}
	return lua.LNumber(i)
}
