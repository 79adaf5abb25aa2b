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
	main  *lua.FunctionProto
	bytes int
}

// Bytes is about the memory that the program holds.
func (p *Program) Bytes() int { return p.bytes }

func sizeOf(p *lua.FunctionProto) int {
	const instructionBytes, positionBytes, constantBytes, debugBytes = 4, 8, 64, 48
	bytes := prototypeBytes + instructionBytes*cap(p.Code) + positionBytes*cap(p.DbgSourcePositions) + constantBytes*cap(p.Constants) +
		debugBytes*(cap(p.DbgLocals)+cap(p.DbgCalls)+cap(p.DbgUpvalues))
	for _, constant := range p.Constants {
		if text, isText := constant.(lua.LString); isText {
			bytes += len(text)
		}
	}
	for _, inner := range p.FunctionPrototypes {
		bytes += sizeOf(inner)
	}
	return bytes
}

// Builtins are the functions that a program may call without looking them up.
type Builtins = bytecode.Builtins

// BuiltinsOf lists the functions among some globals, and in the libraries among them.
func BuiltinsOf(globals map[string]lua.LValue) Builtins {
	builtins := Builtins{}
	for name, global := range globals {
		switch global := global.(type) {
		case *lua.LFunction:
			builtins[name] = global
		case *lua.LTable:
			global.ForEach(func(key, value lua.LValue) {
				if f, isFunction := value.(*lua.LFunction); isFunction {
					builtins[name+"."+key.String()] = f
				}
			})
		}
	}
	return builtins
}

// Compile compiles a chunk. An error reads as Lua's does: "user_script:1: unexpected symbol near '+'".
// Every Env in which it runs must have the builtins, which may be nil. borrow hears of the memory that compiling takes.
func Compile(chunk, source string, builtins Builtins, limits Limits, borrow func(bytes int)) (*Program, error) {
	if err := limits.CheckSource(len(source)); err != nil {
		return nil, err
	}
	return compile(chunk, source, builtins, true, limits.Nesting, func() { borrow(tokenBytes) })
}

func compile(chunk, source string, builtins Builtins, runsOnce bool, nesting int, onToken func()) (*Program, error) {
	tree, err := syntax.Parse(chunk, source, nesting, onToken)
	if err != nil {
		return nil, err
	}
	main, err := bytecode.Generate(chunk, tree, &helpers, builtins, runsOnce)
	if err != nil {
		return nil, err
	}
	return &Program{main, sizeOf(main)}, nil
}

// Load returns the program as a function of this state. It may be kept, and called many times.
func (s *State) Load(p *Program) *lua.LFunction { return &lua.LFunction{Proto: p.main, Env: s.globals} }

// LoadOnce is Load for one call, and reuses the last one's function.
func (s *State) LoadOnce(p *Program) *lua.LFunction {
	s.main = lua.LFunction{Proto: p.main, Env: s.globals}
	return &s.main
}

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
	program, err := compile(chunk, source, nil, false, s.limits.Nesting, func() { s.Charge(tokenBytes) })
	if err != nil {
		return nil, err
	}
	return s.Load(program), nil
}
