package sandbox

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

// An Error ends a run. Either the script threw Value and nothing caught it, or the run was stopped for Cause.
type Error struct {
	Value lua.LValue // a string already starts with its position, as in "user_script:1: boom"
	Cause error      // the hook's error or a *LimitError; nil for an error that pcall could have caught
	Chunk string     // where the innermost Lua function was
	Line  int
}

func (e *Error) Error() string {
	if text, ok := ToString(e.Value); ok {
		return text
	}
	return fmt.Sprintf("(error object is a %s value)", e.Value.Type())
}

func (e *Error) Unwrap() error { return e.Cause }

// Throw raises value as a Lua error, unchanged. It does not return.
func (s *State) Throw(value lua.LValue) { s.thread.Error(value, 0) }

// Errorf raises a message that starts with the position of the calling Lua code. It does not return.
func (s *State) Errorf(format string, args ...any) { s.thread.RaiseError(format, args...) }

// Stop ends the run with an error that pcall cannot catch. It does not return.
func (s *State) Stop(cause error) {
	s.stopped = cause
	s.Throw(lua.LString(cause.Error()))
}
