package stdlib

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

var baseFunctions = functions{
	"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
	"type": typeOf, "tonumber": tonumber, "tostring": tostring,
	"next": next, "pairs": pairs, "ipairs": ipairs, "select": pick, "unpack": unpack,
	"rawequal": rawequal, "rawget": rawget, "rawset": rawset,
	"getmetatable": getmetatable, "setmetatable": setmetatable,
	"load": load, "loadstring": loadstring,
	"collectgarbage": collectgarbage, "gcinfo": gcinfo,
}

var typeNames = func() (names [lua.LTChannel]lua.LValue) {
	for i := range names {
		names[i] = lua.LString(lua.LValueType(i).String())
	}
	return names
}()

func typeOf(s *sandbox.State) int { return s.Return(typeNames[s.Any(1).Type()]) }

func tonumber(s *sandbox.State) int {
	var n float64
	var ok bool
	if base := optInt32(s, 2, 10); base == 10 {
		if v := s.Any(1); v.Type() == lua.LTNumber {
			return s.Return(v)
		}
		n, ok = sandbox.ToNumber(s.Arg(1))
	} else {
		text := s.String(1)
		if base < 2 || base > 36 {
			s.ArgError(2, "base out of range")
		}
		n, ok = parseInBase(text, base)
	}
	if !ok {
		return s.Return(lua.LNil)
	}
	return s.Return(lua.LNumber(n))
}

// parseInBase follows C's strtoul: a negative number wraps round, and one that is too large becomes the largest.
func parseInBase(text string, base int) (float64, bool) {
	text, negative := strings.CutPrefix(strings.ToLower(strings.Trim(untilZero(text), number.Space)), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 {
		text = strings.TrimPrefix(text, "0x")
	}
	if text == "" || strings.Trim(text, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]) != "" {
		return 0, false
	}
	n, err := strconv.ParseUint(text, base, 64)
	if negative && err == nil {
		n = -n
	}
	return float64(n), true
}

func tostring(s *sandbox.State) int {
	v := s.Any(1)
	if handler := sandbox.Metafield(v, "__tostring"); handler != lua.LNil {
		return s.Return(s.Invoke(handler, v))
	}
	switch typed := v.(type) {
	case lua.LString:
		return s.Return(v)
	case lua.LNumber:
		var digits [number.MaxLength]byte
		return s.Return(s.NewString(number.Append(digits[:0], float64(typed))))
	case *lua.LUserData: // cjson.null is the only one
		return s.Return(lua.LString("userdata: (nil)"))
	}
	return s.Return(s.Substring(v.String()))
}

func rawequal(s *sandbox.State) int { return s.Return(lua.LBool(s.Any(1) == s.Any(2))) }

func rawget(s *sandbox.State) int { return s.Return(sandbox.Get(s.Table(1), s.Any(2))) }

func rawset(s *sandbox.State) int {
	s.Set(s.Table(1), s.Any(2), s.Any(3))
	return s.Return(s.Arg(1))
}

func getmetatable(s *sandbox.State) int {
	metatable := sandbox.Metatable(s.Any(1))
	if metatable == nil {
		return s.Return(lua.LNil)
	}
	if shown := metatable.RawGetString("__metatable"); shown != lua.LNil {
		return s.Return(shown)
	}
	return s.Return(metatable)
}

func setmetatable(s *sandbox.State) int {
	t := s.Table(1)
	metatable, ok := s.Arg(2).(*lua.LTable)
	if !ok && (s.Arg(2) != lua.LNil || s.NArgs() < 2) {
		s.ArgError(2, "nil or table expected")
	}
	if sandbox.Metafield(t, "__metatable") != lua.LNil {
		s.Errorf("cannot change a protected metatable")
	}
	s.SetMetatable(t, metatable)
	return s.Return(t)
}

// collectgarbage never runs Go's collector, which belongs to the whole server.
func collectgarbage(s *sandbox.State) int {
	switch option := s.OptString(1, "collect"); option {
	case "count":
		return s.Return(lua.LNumber(float64(s.MemoryInUse()) / 1024))
	case "collect":
		s.Collect()
	case "step":
		return s.Return(lua.LTrue)
	case "setpause", "setstepmul":
		return s.Return(lua.LNumber(200))
	case "stop", "restart":
	default:
		s.ArgError(1, "invalid option '"+option+"'")
	}
	return s.Return(lua.LNumber(0))
}

func gcinfo(s *sandbox.State) int {
	return s.Return(lua.LNumber(math.Ceil(float64(s.MemoryInUse()) / 1024)))
}
