package sandbox

import (
	"context"
	"fmt"
	"runtime/debug"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxFrames      = 1 << 14 // Lua calls in one thread
	maxRegisters   = 1 << 19 // in one thread, and again in all that wait for it
	maxGoCalls     = 200     // calls from Go back into Lua, one inside another
	firstRegisters = 256
	registerGrowth = 1 << 13 // the machine grows its stack by a fixed step, copying it each time
	maxIdleThreads = 4
)

// A thread is one stack of the machine. A run has one, and so has each pcall and each coroutine in it.
//
// When the machine raises an error, it cuts every closure on the stack off from its locals, even those that outlive
// the error. So no error is ever caught on the thread that raised it: the thread is dropped.
type thread struct {
	context.Context
	vm        *lua.LState
	state     *State
	coroutine *Coroutine // whose body it runs, if any

	parent         *thread // which waits for it
	outerRegisters int     // in use by those that wait
	outerCalls     int
	calls          int

	chargedRegisters int
	pendingBytes     int64 // charged by the Funcs in progress, whose work may not be reachable from Lua yet
}

// Done is what the machine asks its context before each instruction.
func (t *thread) Done() <-chan struct{} {
	t.state.Step(1)
	return nil
}

func (s *State) takeThread() *thread {
	if last := len(s.idle) - 1; last >= 0 {
		t := s.idle[last]
		s.idle[last], s.idle = nil, s.idle[:last]
		return t
	}
	s.Charge(threadBytes)
	t := &thread{Context: context.Background(), state: s, chargedRegisters: firstRegisters}
	t.vm = lua.NewState(lua.Options{
		SkipOpenLibs:  true,
		CallStackSize: maxFrames, MinimizeStackMemory: true,
		RegistrySize: firstRegisters, RegistryGrowStep: registerGrowth, RegistryMaxSize: maxRegisters,
	})
	t.vm.G, t.vm.Env, t.vm.Panic = machineGlobals, nil, t.explain
	t.vm.SetContext(t)
	return t
}

// keepThread takes back a thread whose function has returned.
func (s *State) keepThread(t *thread) {
	if len(s.idle) < maxIdleThreads && t.chargedRegisters <= firstRegisters+2*registerGrowth {
		t.vm.SetTop(0)
		t.coroutine, t.outerRegisters, t.outerCalls = nil, 0, 0
		s.idle = append(s.idle, t)
	}
}

// enter makes t the running thread, until leave.
func (s *State) enter(t *thread) {
	s.chargeStack()
	outer := s.thread
	used, _ := registersOf(outer.vm)
	t.parent, t.outerRegisters, t.outerCalls = outer, outer.outerRegisters+used, outer.outerCalls+outer.calls
	s.thread = t
}

func (s *State) leave() {
	t := s.thread
	s.thread, t.parent = t.parent, nil
}

// run calls f at the bottom of the thread, and leaves the results there.
func (t *thread) run(f lua.LValue, args []lua.LValue, results int) (failure *Error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			failure = t.fail(thrown)
		}
	}()
	if t.outerRegisters > maxRegisters {
		t.state.Throw(lua.LString("stack overflow"))
	}
	t.call(f, args, results)
	return nil
}

// call calls f from Go, and leaves the results on top of the stack.
func (t *thread) call(f lua.LValue, args []lua.LValue, results int) {
	if f.Type() != lua.LTFunction && Metafield(f, "__call").Type() != lua.LTFunction {
		t.state.refuse(attempt("call", f, ""))
	}
	t.calls++
	if t.outerCalls+t.calls >= maxGoCalls {
		t.state.refuse("C stack overflow")
	}
	t.vm.Push(f)
	for _, arg := range args {
		t.vm.Push(arg)
	}
	t.vm.Call(len(args), results)
	t.calls--
}

// fail turns a panic into an Error, while the frames are still there to say where it was.
func (t *thread) fail(thrown any) *Error {
	failure, ok := thrown.(*Error)
	if !ok {
		// The machine panics when it is out of frames, and in a tail call when it is out of registers.
		if used, _ := registersOf(t.vm); thrown == "lua callstack overflow" || used > maxRegisters-2*firstRegisters {
			failure = &Error{Value: lua.LString(t.innermost().where() + "stack overflow")}
		} else {
			t.state.Logger.Error("a script has panicked, and is stopped", "cause", thrown, "stack", string(debug.Stack()))
			t.state.stopped = fmt.Errorf("internal error in a script: %v", thrown)
			failure = &Error{Value: lua.LString(t.state.stopped.Error()), Cause: t.state.stopped}
		}
	}
	if f := t.innermost(); failure.Chunk == "" && f.isLua() {
		failure.Chunk, failure.Line = f.function.Proto.SourceName, f.instruction().Line
	}
	t.vm.Panic = func(*lua.LState) {}
	t.vm.Error(lua.LString(""), 0) // only to close the upvalues
	return failure
}

// values returns a copy of the running function's stack, from place i up.
func (t *thread) values(i int) []lua.LValue {
	values := make([]lua.LValue, max(t.vm.GetTop()-i+1, 0))
	for j := range values {
		values[j] = t.vm.Get(i + j)
	}
	return values
}

// Invoke calls f from a [Func], and returns its first result. An error passes through.
func (s *State) Invoke(f lua.LValue, args ...lua.LValue) lua.LValue {
	t := s.thread
	s.Step(1)
	t.call(f, args, 1)
	result := t.vm.Get(-1)
	t.vm.Pop(1)
	return result
}

// Try calls f from a [Func], and returns its results or what it threw. It does not return if the run is stopped.
func (s *State) Try(f lua.LValue, args ...lua.LValue) (results []lua.LValue, thrown lua.LValue, ok bool) {
	t := s.takeThread()
	s.enter(t)
	failure := t.run(f, args, lua.MultRet)
	s.leave()
	if failure != nil {
		return nil, failure.caught(), false
	}
	results = t.values(1)
	s.keepThread(t)
	return results, lua.LNil, true
}

// caught returns what the script threw. If the run was stopped instead, it goes on unwinding.
func (e *Error) caught() lua.LValue {
	if e.Cause != nil {
		panic(e)
	}
	return e.Value
}
