// Package cjson is the JSON library of Redis's scripts, with its quirks and its messages.
package cjson

import (
	"fmt"
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

// Null is cjson.null.
var Null lua.LValue = &lua.LUserData{Metatable: lua.LNil}

// deepest bounds the depth that a script may ask for, and so the Go stack.
const deepest = 8000

// The positions of a switch.
const (
	off = iota
	on
	asNull
)

type settings struct {
	sparseConvert, sparseRatio, sparseSafe int
	encodeDepth, decodeDepth               int
	encodeInvalid, decodeInvalid           int
	precision                              int
	keepBuffer                             int // only remembered
	markArrays                             int
}

func defaults() settings {
	return settings{sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, decodeInvalid: on, precision: 14, keepBuffer: on}
}

type method func(s *sandbox.State, c *settings) int

var methods = map[string]method{
	"encode":                     encode,
	"decode":                     decode,
	"encode_sparse_array":        sparseArray,
	"encode_max_depth":           integerOption(func(c *settings) *int { return &c.encodeDepth }, math.MaxInt32),
	"decode_max_depth":           integerOption(func(c *settings) *int { return &c.decodeDepth }, math.MaxInt32),
	"encode_number_precision":    integerOption(func(c *settings) *int { return &c.precision }, 14),
	"encode_keep_buffer":         switchOption(func(c *settings) *int { return &c.keepBuffer }, on),
	"encode_invalid_numbers":     switchOption(func(c *settings) *int { return &c.encodeInvalid }, asNull),
	"decode_invalid_numbers":     switchOption(func(c *settings) *int { return &c.decodeInvalid }, on),
	"decode_array_with_array_mt": switchOption(func(c *settings) *int { return &c.markArrays }, on),
}

// Library returns the cjson table. Its settings last for one run.
func Library() *lua.LTable {
	return sandbox.Freeze(newLibrary(func(s *sandbox.State) *settings { return sandbox.PerRun(s, defaults) }))
}

func newLibrary(settingsOf func(*sandbox.State) *settings) *lua.LTable {
	library := sandbox.NewTable(0, len(methods)+4)
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		m := methods[name]
		library.RawSetString(name, sandbox.NewFunction(func(s *sandbox.State) int { return m(s, settingsOf(s)) }))
	}
	library.RawSetString("new", sandbox.NewFunction(newInstance))
	library.RawSetString("null", Null)
	library.RawSetString("_NAME", lua.LString("cjson"))
	library.RawSetString("_VERSION", lua.LString("2.1.0"))
	return library
}

func newInstance(s *sandbox.State) int {
	const libraryBytes = 4 << 10
	s.Charge(libraryBytes)
	own := defaults()
	return s.Return(newLibrary(func(*sandbox.State) *settings { return &own }))
}

func atMost(s *sandbox.State, args int) {
	if s.NArgs() > args {
		s.ArgError(args+1, "found too many arguments")
	}
}

func exactlyOne(s *sandbox.State) {
	if s.NArgs() != 1 {
		s.ArgError(1, "expected 1 argument")
	}
}

func sparseArray(s *sandbox.State, c *settings) int {
	atMost(s, 3)
	return s.Return(
		setSwitch(s, &c.sparseConvert, on),
		setInteger(s, 2, &c.sparseRatio, 0, math.MaxInt32),
		setInteger(s, 3, &c.sparseSafe, 0, math.MaxInt32))
}

func integerOption(field func(*settings) *int, most int) method {
	return func(s *sandbox.State, c *settings) int {
		atMost(s, 1)
		return s.Return(setInteger(s, 1, field(c), 1, most))
	}
}

func switchOption(field func(*settings) *int, last int) method {
	return func(s *sandbox.State, c *settings) int {
		atMost(s, 1)
		return s.Return(setSwitch(s, field(c), last))
	}
}

// setInteger changes a setting if its argument is there, and returns the value that it then has.
func setInteger(s *sandbox.State, arg int, setting *int, least, most int) lua.LValue {
	n := int(int32(s.OptInt(arg, *setting)))
	if n < least || n > most {
		s.ArgError(1, fmt.Sprintf("expected integer between %d and %d", least, most))
	}
	*setting = n
	return sandbox.Integer(n)
}

// setSwitch is setInteger for a boolean or the name of a position.
func setSwitch(s *sandbox.State, setting *int, last int) lua.LValue {
	switch s.Arg(1) {
	case lua.LNil:
	case lua.LFalse:
		*setting = off
	case lua.LTrue:
		*setting = on
	default:
		position := slices.Index([]string{"off", "on", "null"}[:last+1], s.String(1))
		if position < 0 {
			s.ArgError(1, "invalid option '"+s.String(1)+"'")
		}
		*setting = position
	}
	if *setting == asNull {
		return lua.LString("null")
	}
	return lua.LBool(*setting == on)
}
