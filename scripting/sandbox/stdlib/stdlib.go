// Package stdlib is the library that Redis gives to scripts, apart from the redis table.
package stdlib

import (
	lua "github.com/yuin/gopher-lua"
)

// Globals returns the standard globals by name, in a new map. The values are read-only, and shared by all states.
func Globals() map[string]lua.LValue {
	globals := map[string]lua.LValue{}
	stock := lua.NewState()
	for _, name := range []string{"assert", "error", "ipairs", "math", "next", "pairs", "pcall", "select", "string", "table", "tonumber", "tostring", "type", "unpack"} {
		globals[name] = stock.GetGlobal(name)
	}
	return globals
}
