package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

func assert(s *sandbox.State) int {
	if lua.LVIsFalse(s.Any(1)) {
		s.Errorf("%s", untilZero(s.OptString(2, "assertion failed!")))
	}
	return s.NArgs()
}

func raise(s *sandbox.State) int {
	level := optInt32(s, 2, 1)
	if text, ok := sandbox.ToString(s.Arg(1)); ok && level > 0 {
		s.Charge(len(text))
		s.Throw(lua.LString(s.Where(level) + text))
	}
	s.Throw(s.Arg(1))
	return 0
}

// pcall is Redis's, which gives the text of an error reply in place of its table. After any other table it
// leaves the err field as a third result.
func pcall(s *sandbox.State) int {
	results, thrown, ok := s.Try(s.Any(1), s.Args(2)...)
	if thrown.Type() == lua.LTTable {
		message := s.Index(thrown, lua.LString("err"))
		if !lua.LVCanConvToString(message) {
			return s.Return(lua.LFalse, thrown, message)
		}
		thrown = message
	}
	return outcome(s, results, thrown, ok)
}

// maxHandlings is how often a handler is called for its own errors.
const maxHandlings = 200

func xpcall(s *sandbox.State) int {
	handler := s.Any(2)
	results, thrown, ok := s.Try(s.Arg(1))
	if ok {
		return outcome(s, results, thrown, ok)
	}
	for i := 0; i < maxHandlings && handler.Type() == lua.LTFunction; i++ {
		if results, thrown, ok = s.Try(handler, thrown); ok {
			return s.Return(lua.LFalse, append(results, lua.LNil)[0])
		}
	}
	return s.Return(lua.LFalse, lua.LString("error in error handling"))
}

// outcome returns true and the results, or false and what was thrown.
func outcome(s *sandbox.State, results []lua.LValue, thrown lua.LValue, ok bool) int {
	if !ok {
		return s.Return(lua.LFalse, thrown)
	}
	return s.Return(lua.LTrue) + s.Return(results...)
}
