package cmsgpack

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

// maxSlots is the size of Lua's stack for a library call. Each result takes one, and each level of nesting two.
const maxSlots = 8000

type unpacker struct {
	state *sandbox.State
	rest  string
}

// unpack returns up to limit values from an offset, after the offset of the next. With neither, it just returns all.
func unpack(s *sandbox.State, limit, offset int) int {
	data := s.String(1)
	if offset < 0 || limit < 0 {
		s.Errorf("Invalid request to unpack with offset of %d and limit of %d.", int32(offset), len(data))
	}
	if offset > len(data) {
		s.Errorf("Start offset %d greater than input length %d.", int32(offset), len(data))
	}
	u, all := unpacker{s, data[offset:]}, limit == 0 && offset == 0
	var values []lua.LValue
	for u.rest != "" && (all || len(values) < limit) {
		values = append(values, u.value(1+len(values)))
	}
	if all {
		return s.Return(values...)
	}
	next := len(data) - len(u.rest)
	if u.rest == "" {
		next = -1
	}
	return s.Return(sandbox.Integer(next)) + s.Return(values...)
}

func (u *unpacker) take(n uint64) string {
	if n > uint64(len(u.rest)) {
		u.state.Errorf("Missing bytes in input.")
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *unpacker) unsigned(width uint64) (n uint64) {
	for _, c := range []byte(u.take(width)) {
		n = n<<8 | uint64(c)
	}
	return n
}

func (u *unpacker) value(slots int) lua.LValue {
	u.state.Step(1)
	tag := u.unsigned(1)
	if slots >= maxSlots {
		u.state.Errorf("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
	}
	switch {
	case tag < fixMap || tag >= fixNegative:
		return sandbox.Integer(int(int8(tag)))
	case tag < fixArray:
		return u.fields(tag-fixMap, slots)
	case tag < fixString:
		return u.items(tag-fixArray, slots)
	case tag < nilTag:
		return u.state.Substring(u.take(tag - fixString))
	case tag == nilTag:
		return lua.LNil
	case tag == falseTag || tag == trueTag:
		return lua.LBool(tag == trueTag)
	case tag >= map16Tag:
		return u.fields(u.unsigned(2<<(tag-map16Tag)), slots)
	case tag >= array16Tag:
		return u.items(u.unsigned(2<<(tag-array16Tag)), slots)
	case tag >= string8Tag:
		return u.state.Substring(u.take(u.unsigned(1 << (tag - string8Tag))))
	}
	return u.number(tag)
}

func (u *unpacker) number(tag uint64) lua.LNumber {
	switch {
	case tag == float32Tag:
		return lua.LNumber(math.Float32frombits(uint32(u.unsigned(4))))
	case tag == float64Tag:
		return lua.LNumber(math.Float64frombits(u.unsigned(8)))
	case tag >= uint8Tag && tag < int8Tag: // in Redis too, one past 2^63 comes out negative
		return lua.LNumber(int64(u.unsigned(1 << (tag - uint8Tag))))
	case tag >= int8Tag && tag < int8Tag+4:
		width := uint64(1) << (tag - int8Tag)
		spare := 64 - 8*width
		return lua.LNumber(int64(u.unsigned(width)<<spare) >> spare)
	}
	u.state.Errorf("Bad data format in input.")
	return 0
}

// items and fields make no room ahead, since the count is only a claim.
func (u *unpacker) items(count uint64, slots int) lua.LValue {
	if slots+2 >= maxSlots {
		u.state.Errorf("stack overflow (in function mp_decode_to_lua_array)")
	}
	t := u.state.NewTable(0, 0)
	for i := range int(count) {
		u.state.SetInt(t, i+1, u.value(slots+2))
	}
	return t
}

func (u *unpacker) fields(count uint64, slots int) lua.LValue {
	t := u.state.NewTable(0, 0)
	for range count {
		u.state.Set(t, u.value(slots+1), u.value(slots+2))
	}
	return t
}
