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
func (s *State) Throw(value lua.LValue) { panic(&Error{Value: value}) }

// Errorf raises a message that starts with the position of the calling Lua code. It does not return.
func (s *State) Errorf(format string, args ...any) {
	s.throwText(s.Where(1) + fmt.Sprintf(format, args...))
}

// throwText charges for a message, which may quote a long string.
func (s *State) throwText(message string) {
	s.Charge(len(message))
	s.Throw(lua.LString(message))
}

// refuse raises an error of the language itself. It has a position only if an operator ran into it, not a library.
func (s *State) refuse(message string) {
	if running, _ := s.thread.frame(0); running.isHelper() {
		message = s.Where(1) + message
	}
	s.throwText(message)
}

// Stop ends the run with an error that pcall cannot catch. It does not return.
func (s *State) Stop(cause error) {
	s.stopped = cause
	panic(&Error{Value: lua.LString(cause.Error()), Cause: cause})
}
