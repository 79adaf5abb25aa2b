// Package stdlib is the library that Redis gives to scripts, apart from the redis table.
package stdlib

import (
	"maps"
	"time"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/cjson"
	"gridis/scripting/sandbox/cmsgpack"
	"gridis/scripting/sandbox/cstruct"
)

type functions = map[string]sandbox.Func

var globals = map[string]lua.LValue{
	"_VERSION":  lua.LString("Lua 5.1"),
	"bit":       sandbox.Library(bitFunctions),
	"cjson":     cjson.Library(),
	"cmsgpack":  cmsgpack.Library(),
	"coroutine": sandbox.Library(coroutineFunctions),
	"math":      mathLibrary(),
	"os":        sandbox.Library(functions{"clock": clock}),
	"string":    stringLibrary,
	"struct":    cstruct.Library(),
	"table":     sandbox.Library(tableFunctions),
}

func init() {
	for name, f := range baseFunctions {
		globals[name] = sandbox.NewFunction(f)
	}
	sandbox.SetStringMethods(stringLibrary)
}

// Globals returns the standard globals by name, in a new map. The values are read-only, and shared by all states.
func Globals() map[string]lua.LValue { return maps.Clone(globals) }

var started = time.Now()

// clock gives elapsed time, since the processor time of the whole server would say nothing about one script.
func clock(s *sandbox.State) int {
	return s.Return(lua.LNumber(float64(time.Since(started).Microseconds()) / 1e6))
}

// int32Arg returns an argument that Lua reads into a C int, which wraps round.
func int32Arg(s *sandbox.State, i int) int { return int(int32(s.Int(i))) }

func optInt32(s *sandbox.State, i, otherwise int) int { return int(int32(s.OptInt(i, otherwise))) }
