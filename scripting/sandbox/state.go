package sandbox

import (
	"log/slog"
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// A State runs one script at a time, and any number in turn. It needs no closing.
type State struct {
	// Logger is told of a panic that is no error of Lua's.
	Logger *slog.Logger

	globals *lua.LTable   // the environment of every function; a run makes it a copy of its Env
	main    lua.LFunction // see LoadOnce
	limits  Limits
	budget  Budget
	idle    []*thread
	lasting account // of the functions that keep upvalues from run to run
	stopped error
	pace

	// These belong to the current run.
	thread     *thread // nil between runs
	memory     account
	drawnBytes int64
	coroutines map[*Coroutine]struct{} // those that have started and not ended
	uncallable map[lua.LValue]struct{} // see retireCall
	settings   map[reflect.Type]any
}

// New returns a state whose runs draw on the budget.
func New(limits Limits, budget Budget) *State {
	return &State{Logger: slog.Default(), globals: NewTable(0, 0), limits: limits, budget: budget}
}

// Limits returns the limits in force.
func (s *State) Limits() Limits { return s.limits }

// SetLimits changes the limits between runs.
func (s *State) SetLimits(limits Limits) {
	if limits != s.limits {
		s.limits, s.lasting.ceilingBytes = limits, 0
	}
}

// Call runs f with the globals of env, and returns its first result. Any error is an [*Error].
// It must not be called from within a run of the same state.
func (s *State) Call(env *Env, hook Hook, f *lua.LFunction, args ...lua.LValue) (lua.LValue, error) {
	*s.globals = *env.table
	s.pace.start(hook)
	s.openAccount(f)
	t := s.takeThread()
	s.thread = t
	failure := t.run(f, args, 1)
	s.endRun()
	s.closeAccount(f)
	if failure != nil {
		return lua.LNil, failure
	}
	result := t.vm.Get(1)
	s.keepThread(t)
	return result, nil
}

func (s *State) endRun() {
	if s.coroutines != nil {
		s.abandonCoroutines(nil)
	}
	s.hook, s.thread, s.coroutines, s.uncallable, s.settings = nil, nil, nil, nil, nil
}

// Hook is that of the current run.
func (s *State) Hook() Hook { return s.hook }

// Spoiled reports whether a run was stopped midway, so that the state should be dropped rather than used again.
func (s *State) Spoiled() bool { return s.stopped != nil }

// PerRun returns the run's own T, which starts as initial makes it. A library keeps its settings there, so that no
// script can change what another one gets.
func PerRun[T any](s *State, initial func() T) *T {
	key := reflect.TypeFor[T]()
	value, ok := s.settings[key].(*T)
	if !ok {
		if s.settings == nil {
			s.settings = map[reflect.Type]any{}
		}
		value = new(initial())
		s.settings[key] = value
	}
	return value
}
