package sandbox

import (
	"context"
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// A Program is a compiled chunk. It never changes, so any number of states may share it.
type Program struct {
	main *lua.FunctionProto
}

// Compile compiles a chunk. An error reads as Lua's does: "user_script:1: unexpected symbol near '+'".
func Compile(chunk, source string, limits Limits) (*Program, error) {
	if len(source) > limits.SourceBytes {
		return nil, &LimitError{"source size limit", int64(limits.SourceBytes)}
	}
	tree, err := parse.Parse(strings.NewReader(source), chunk)
	if err != nil {
		return nil, err
	}
	main, err := lua.Compile(tree, chunk)
	return &Program{main}, err
}

// A Hook is how the host keeps control of a run.
type Hook interface {
	// Poll is called about every thousand steps, in library calls too, and never in a shorter run.
	// It may block. An error stops the run, and becomes the Cause of its [Error].
	Poll() error
}

// A State runs one script at a time, and any number in turn. It needs no closing.
type State struct {
	thread  *lua.LState
	globals *lua.LTable
	limits  Limits
	budget  *Budget
	hook    Hook
	steps   int
	stopped error
}

type ticker struct {
	context.Context
	s *State
}

func (t *ticker) Done() <-chan struct{} { t.s.Step(1); return nil }

func stateOf(thread *lua.LState) *State { return thread.Context().(*ticker).s }

// New returns a state whose runs draw on the budget.
func New(limits Limits, budget *Budget) *State {
	s := &State{thread: lua.NewState(lua.Options{SkipOpenLibs: true}), globals: NewTable(0, 0), limits: limits, budget: budget}
	s.thread.SetContext(&ticker{context.Background(), s})
	return s
}

// SetLimits changes the limits between runs.
func (s *State) SetLimits(limits Limits) { s.limits = limits }

// Load returns the program as a function of this state. It may be kept, and called many times.
func (s *State) Load(p *Program) *lua.LFunction { return &lua.LFunction{Proto: p.main, Env: s.globals} }

// Call runs f with the globals of env, and returns its first result. Any error is an [*Error].
// It must not be called from within a run of the same state.
func (s *State) Call(env *Env, hook Hook, f *lua.LFunction, args ...lua.LValue) (lua.LValue, error) {
	*s.globals, s.hook, s.steps = *env.table, hook, 0
	s.Push(f)
	var thrown *lua.ApiError
	if errors.As(s.thread.PCall(s.Return(args...), 1, nil), &thrown) {
		return lua.LNil, &Error{Value: thrown.Object, Cause: s.stopped, Chunk: f.Proto.SourceName, Line: 1}
	}
	defer s.thread.Pop(1)
	return s.thread.Get(-1), nil
}

// Spoiled reports whether a run was stopped midway, so that the state should be dropped rather than used again.
func (s *State) Spoiled() bool { return s.stopped != nil }

// Step counts work that a [Func] does, in units of about one Lua instruction. It may poll the hook and stop the run.
func (s *State) Step(n int) {
	if s.steps += n; s.steps > 1000 || s.stopped != nil {
		s.steps = 0
		if err := s.hook.Poll(); err != nil {
			s.Stop(err)
		}
	}
}

// Charge counts bytes that a [Func] is about to allocate for the script. It stops the run if they do not fit.
// Nothing is given back: the state finds out by itself what is no longer in use.
func (s *State) Charge(bytes int) {
	if int64(bytes) > s.limits.MemoryBytes {
		s.Stop(&LimitError{"memory limit", s.limits.MemoryBytes})
	}
}

// NewString charges for a copy of text, and returns it.
func (s *State) NewString(text []byte) lua.LValue {
	s.Charge(len(text))
	return lua.LString(text)
}
