package scripting

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/sandbox"
)

// countedField marks, as in Redis, the table of an error that the statistics already have.
const countedField = "ignore_error_stats_update"

// errorTable is an error reply as Lua sees it. A text of one word is given the code ERR.
func errorTable(s *sandbox.State, text string) *lua.LTable {
	code, message, coded := strings.Cut(text, " ")
	if !coded {
		code, message = "ERR", text
	}
	s.Charge(len(text))
	return record(s, "err", lua.LString(code+" "+strings.Trim(message, "\r\n")))
}

// raise throws a fault in the use of the redis table, in the form that Redis gives it.
func raise(s *sandbox.State, message string) { s.Throw(errorTable(s, "ERR "+message)) }

// refusal is an error reply in Redis's words, which start with a capital.
func refusal(format string, args ...any) resp.Error {
	return resp.Error("ERR " + fmt.Sprintf(format, args...))
}

// errorIn returns the error reply that a value stands for, or nil.
func errorIn(v lua.LValue) error {
	if t, isTable := v.(*lua.LTable); isTable {
		if text, isError := t.RawGetString("err").(lua.LString); isError {
			return asReply(t, string(text))
		}
	}
	return nil
}

func asReply(thrown lua.LValue, text string) error {
	reply := resp.Error(cmp.Or(strings.Trim(text, "\r\n"), "ERR"))
	if t, isTable := thrown.(*lua.LTable); isTable && t.RawGetString(countedField) == lua.LTrue {
		return Relayed{reply}
	}
	return reply
}

// explain turns the error that ended a run into a reply that says where it was.
func (m *machine) explain(err error) error {
	failure, fromLua := errors.AsType[*sandbox.Error](err)
	switch {
	case !fromLua:
		return err
	case m.kind == processorKind:
		return asReply(failure.Value, fmt.Sprintf("%s (processor %s, line %d)", m.describe(failure), m.name, failure.Line))
	}
	return asReply(failure.Value, fmt.Sprintf("%s script: %s, on @%s:%d.", m.describe(failure), m.name, failure.Chunk, failure.Line))
}

func (m *machine) describe(failure *sandbox.Error) string {
	if limit, passed := errors.AsType[*sandbox.LimitError](failure.Cause); passed {
		if limit.Bytes == m.Limits.MemoryBytes {
			return "ERR " + m.Limits.errMemory().Error()
		}
		return "ERR " + limit.Error() + " and was rolled back"
	}
	if reply, coded := errors.AsType[resp.Error](failure.Cause); coded {
		return string(reply) + ", so the script was rolled back;"
	}
	if failure.Cause != nil {
		return "ERR " + failure.Cause.Error()
	}
	switch thrown := failure.Value.(type) {
	case *lua.LTable:
		if text, isText := sandbox.ToString(thrown.RawGetString("err")); isText {
			return text
		}
		return "ERR unknown error"
	case lua.LBool, *lua.LNilType:
		return "ERR " + thrown.String()
	}
	return "ERR " + failure.Error()
}
