package sandbox

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/bytecode"
	"gridis/scripting/sandbox/syntax"
)

// tokenBytes is about what one token takes in the syntax tree and the code together.
const tokenBytes = 96

// A Program is a compiled chunk. It never changes, so any number of states may share it.
type Program struct {
	main *lua.FunctionProto
}

// Compile compiles a chunk. An error reads as Lua's does: "user_script:1: unexpected symbol near '+'".
func Compile(chunk, source string, limits Limits) (*Program, error) {
	if err := limits.CheckSource(len(source)); err != nil {
		return nil, err
	}
	return compile(chunk, source, limits.Nesting, func() {})
}

func compile(chunk, source string, nesting int, onToken func()) (*Program, error) {
	tree, err := syntax.Parse(chunk, source, nesting, onToken)
	if err != nil {
		return nil, err
	}
	main, err := bytecode.Generate(chunk, tree, &helpers)
	if err != nil {
		return nil, err
	}
	return &Program{main}, nil
}

// Load returns the program as a function of this state. It may be kept, and called many times.
func (s *State) Load(p *Program) *lua.LFunction { return &lua.LFunction{Proto: p.main, Env: s.globals} }

// LoadString compiles a chunk during a run, at the run's expense. A source past the size
// limit stops the run, unless its start is nested so deeply that Lua itself would refuse it.
func (s *State) LoadString(chunk, source string) (*lua.LFunction, error) {
	if err := s.limits.CheckSource(len(source)); err != nil {
		_, fault := syntax.Parse(chunk, source[:s.limits.SourceBytes], s.limits.Nesting, func() { s.Charge(tokenBytes) })
		if deep, ok := errors.AsType[*syntax.Error](fault); ok && strings.HasPrefix(deep.Message, syntax.TooDeep) {
			return nil, deep
		}
		s.Stop(err)
	}
	s.Charge(prototypeBytes + 2*len(source))
	program, err := compile(chunk, source, s.limits.Nesting, func() { s.Charge(tokenBytes) })
	if err != nil {
		return nil, err
	}
	return s.Load(program), nil
}
