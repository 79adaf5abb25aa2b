package sandbox

import (
	"fmt"
	"iter"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/bytecode"
)

// A frame is a call in progress. The zero frame stands for one of which nothing is known.
type frame struct {
	vm       *lua.LState
	debug    *lua.Debug
	function *lua.LFunction
}

// frame returns the call that is so many levels above the running one.
func (t *thread) frame(level int) (frame, bool) {
	debug, ok := t.vm.GetStack(level)
	if !ok {
		return frame{}, false
	}
	function, _ := t.vm.GetInfo("fSl", debug, nil)
	return frame{t.vm, debug, function.(*lua.LFunction)}, true
}

// frames yields the calls from a level outward, through pcall but not out of a coroutine. It ends at a function that
// a tail call reached, whose caller is gone.
func (t *thread) frames(level int) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for ; t != nil; t, level = t.parent, 0 {
			var inner frame
			for f, ok := t.frame(level); ok; f, ok = t.frame(level) {
				if inner.debug != nil && *inner.debug == *f.debug || !yield(f) || f.debug.What == "tail" {
					return
				}
				inner, level = f, level+1
			}
			if t.coroutine != nil {
				return
			}
		}
	}
}

// innermost returns the Lua function that was last running.
func (t *thread) innermost() frame {
	for f := range t.frames(0) {
		if f.isLua() {
			return f
		}
	}
	return frame{}
}

func (f frame) isLua() bool    { return f.function != nil && !f.function.IsG }
func (f frame) isHelper() bool { return f.function != nil && f.function.Env == helperMark }

func (f frame) instruction() bytecode.Instruction {
	if !f.isLua() {
		return bytecode.Instruction{}
	}
	return bytecode.Decode(f.function.Proto, f.debug.CurrentLine)
}

// operand returns the value of a register or a constant.
func (f frame) operand(operand int) lua.LValue {
	if v, ok := bytecode.Constant(f.function.Proto, operand); ok {
		return v
	}
	_, v := f.vm.GetLocal(f.debug, operand+1)
	return v
}

func (f frame) where() string {
	if !f.isLua() {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.function.Proto.SourceName, f.instruction().Line)
}

// Where returns a position to start a message with, such as "user_script:1: ", or "" if that level is not Lua code.
// Level 1 called the running [Func].
func (s *State) Where(level int) string {
	for f := range s.thread.frames(1) {
		if f.isHelper() {
			continue
		}
		level--
		if level <= 0 {
			return f.where()
		}
		s.Step(1)
	}
	return ""
}

// operandName returns what the source calls operand i, from 0, of the operator that a helper is doing.
func (s *State) operandName(i int) string {
	caller, _ := s.thread.frame(1)
	return caller.instruction().Name(i)
}

// calledAs returns the name by which the running Func was called.
func (s *State) calledAs() (name string, method bool) {
	caller, _ := s.thread.frame(1)
	switch in := caller.instruction(); in.Op {
	case lua.OP_TFORLOOP:
		return "(for generator)", false
	case lua.OP_CALL, lua.OP_TAILCALL:
		if kind, quoted, ok := strings.Cut(in.Name(0), " "); ok {
			return quoted[1 : len(quoted)-1], kind == "method"
		}
	}
	return "?", false
}
