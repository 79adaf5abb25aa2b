package sandbox

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// An Env is a set of global variables, which scripts may read and not change. It serves one state at a time.
//
// A function sees the Env of the running [State.Call], not the one in which it was made. So a library can be loaded
// with few globals and have its functions called with all of them.
type Env struct {
	table *lua.LTable
}

// NewEnv returns an Env with these globals, and _G.
func NewEnv(globals map[string]lua.LValue) *Env {
	e := &Env{table: NewTable(0, len(globals)+1)}
	for _, name := range slices.Sorted(maps.Keys(globals)) {
		e.table.RawSetString(name, globals[name])
	}
	e.table.RawSetString("_G", e.table)
	e.table.Metatable = globalsMetatable
	Freeze(e.table)
	return e
}

var globalsMetatable = Library(map[string]Func{"__index": func(s *State) int {
	name, ok := ToString(s.Arg(2))
	if !ok {
		s.Errorf("Second argument to luaProtectedTableError must be a string or number")
	}
	s.Errorf("Script attempted to access nonexistent global variable '%s'", name)
	return 0
}})

// A Func is a Lua function written in Go. It reads its arguments from s, and returns s.Return(results...).
type Func func(s *State) int

// NewFunction makes f a Lua value, which any number of states may share.
func NewFunction(f Func) *lua.LFunction {
	return &lua.LFunction{IsG: true, GFunction: func(vm *lua.LState) int {
		t := vm.Context().(*thread)
		outer := t.pendingBytes
		results := f(t.state)
		t.pendingBytes = outer
		return results
	}}
}

// NewClosure is NewFunction for a function that is made during a run, and keeps a value alive.
func (s *State) NewClosure(f Func, kept lua.LValue) *lua.LFunction {
	s.Charge(closureBytes + upvalueBytes)
	closure := NewFunction(f)
	closure.Upvalues = []*lua.Upvalue{new(lua.Upvalue)}
	closure.Upvalues[0].SetValue(kept)
	return closure
}

// Library returns a read-only table of functions. The host may add constants with RawSetString before it is used.
func Library(functions map[string]Func) *lua.LTable {
	t := NewTable(0, len(functions))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		t.RawSetString(name, NewFunction(functions[name]))
	}
	return Freeze(t)
}
