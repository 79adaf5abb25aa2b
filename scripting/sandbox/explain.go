package sandbox

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// explain throws an error of the machine's in Lua's words, which it works out from the instruction that failed.
func (t *thread) explain(vm *lua.LState) {
	message := vm.Get(-1).String()
	f := t.innermost()
	switch in := f.instruction(); {
	case strings.HasSuffix(message, "overflow"):
		message = "stack overflow"
	case strings.HasSuffix(message, "gettable"):
		message = "loop in gettable"
	case in.Op == lua.OP_GETTABLE || in.Op == lua.OP_SELF:
		message = cannotIndex(f.operand(in.B), in.Name(0))
	case in.Op == lua.OP_CALL || in.Op == lua.OP_TAILCALL || in.Op == lua.OP_TFORLOOP:
		message = attempt("call", f.operand(in.A), in.Name(0))
	case in.Op == lua.OP_LT || in.Op == lua.OP_LE:
		message = cannotCompare(f.operand(in.B), f.operand(in.C))
	case in.Op == lua.OP_UNM:
		message = attempt("perform arithmetic on", f.operand(in.B), in.Name(0))
	case in.Op >= lua.OP_ADD && in.Op <= lua.OP_DIV:
		message = cannotCalculate(f.operand(in.B), f.operand(in.C), in.Name)
	}
	t.state.throwText(f.where() + message)
}

func attempt(action string, v lua.LValue, name string) string {
	if name == "" {
		return fmt.Sprintf("attempt to %s a %s value", action, v.Type())
	}
	return fmt.Sprintf("attempt to %s %s (a %s value)", action, name, v.Type())
}

// cannotIndex follows the chain of __index to the value that has none.
func cannotIndex(v lua.LValue, name string) string {
	for range maxChain {
		if next := Metafield(v, "__index"); next != lua.LNil {
			v, name = next, ""
		}
	}
	return attempt("index", v, name)
}

func cannotCalculate(a, b lua.LValue, name func(int) string) string {
	if _, ok := ToNumber(a); ok {
		return attempt("perform arithmetic on", b, name(1))
	}
	return attempt("perform arithmetic on", a, name(0))
}

func cannotCompare(a, b lua.LValue) string {
	// Lua tells the names apart by their third letter, so it takes a string and a thread for two strings.
	if a.Type().String()[2] == b.Type().String()[2] {
		return fmt.Sprintf("attempt to compare two %s values", a.Type())
	}
	return fmt.Sprintf("attempt to compare %s with %s", a.Type(), b.Type())
}
