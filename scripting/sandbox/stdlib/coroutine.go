package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

var coroutineFunctions = functions{
	"create":  func(s *sandbox.State) int { return s.Return(newCoroutine(s)) },
	"status":  func(s *sandbox.State) int { return s.Return(lua.LString(s.Status(coroutineArg(s)))) },
	"yield":   func(s *sandbox.State) int { return s.Return(s.Yield(s.Args(1))...) },
	"resume":  resume,
	"running": running,
	"wrap":    wrap,
}

func newCoroutine(s *sandbox.State) *sandbox.Coroutine {
	body, ok := s.Arg(1).(*lua.LFunction)
	if !ok || body.IsG {
		s.ArgError(1, "Lua function expected")
	}
	return s.NewCoroutine(body)
}

func coroutineArg(s *sandbox.State) *sandbox.Coroutine {
	c, ok := s.Arg(1).(*sandbox.Coroutine)
	if !ok {
		s.ArgError(1, "coroutine expected")
	}
	return c
}

func resume(s *sandbox.State) int {
	results, thrown, ok := s.Resume(coroutineArg(s), s.Args(2))
	return outcome(s, results, thrown, ok)
}

func running(s *sandbox.State) int {
	if c := s.Running(); c != nil {
		return s.Return(c)
	}
	return s.Return(lua.LNil)
}

func wrap(s *sandbox.State) int {
	c := newCoroutine(s)
	return s.Return(s.NewClosure(func(s *sandbox.State) int {
		results, thrown, ok := s.Resume(c, s.Args(1))
		if text, isText := sandbox.ToString(thrown); isText {
			s.Errorf("%s", text)
		}
		if !ok {
			s.Throw(thrown)
		}
		return s.Return(results...)
	}, c))
}
