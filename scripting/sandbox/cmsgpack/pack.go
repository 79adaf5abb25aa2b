// Package cmsgpack is the MessagePack library of Redis's scripts. Like Redis's, it has no binary or extension types.
package cmsgpack

import (
	"encoding/binary"
	"math"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

// The first byte of each form. Where a form has several widths, the wider ones follow it.
const (
	fixMap      = 0x80
	fixArray    = 0x90
	fixString   = 0xa0
	nilTag      = 0xc0
	falseTag    = 0xc2
	trueTag     = 0xc3
	float32Tag  = 0xca
	float64Tag  = 0xcb
	uint8Tag    = 0xcc
	int8Tag     = 0xd0
	string8Tag  = 0xd9
	array16Tag  = 0xdc
	map16Tag    = 0xde
	fixNegative = 0xe0
)

// maxPackDepth is where a table is packed as nil, which is what ends a cycle.
const maxPackDepth = 16

// Library returns the cmsgpack table.
func Library() *lua.LTable {
	library := sandbox.Library(map[string]sandbox.Func{
		"pack":         pack,
		"unpack":       func(s *sandbox.State) int { return unpack(s, 0, 0) },
		"unpack_one":   func(s *sandbox.State) int { return unpack(s, 1, s.OptInt(2, 0)) },
		"unpack_limit": func(s *sandbox.State) int { return unpack(s, s.Int(2), s.OptInt(3, 0)) },
	})
	library.RawSetString("_NAME", lua.LString("cmsgpack"))
	library.RawSetString("_VERSION", lua.LString("lua-cmsgpack 0.4.0"))
	return library
}

type packer struct {
	state *sandbox.State
	out   sandbox.Buffer
}

func pack(s *sandbox.State) int {
	if s.NArgs() == 0 {
		s.ArgError(0, "MessagePack pack needs input.")
	}
	p := packer{s, s.Buffer()}
	for i := range s.NArgs() {
		p.value(s.Arg(i+1), 0)
	}
	return s.Return(p.out.Value())
}

// put writes a tag, and then the low bytes of n.
func (p *packer) put(tag byte, n uint64, width int) {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], n)
	p.out.AddBytes(tag)
	p.out.AddBytes(bytes[len(bytes)-width:]...)
}

// putUnsigned writes n in the narrowest form that holds it, from the one with this tag and width on.
func (p *packer) putUnsigned(tag byte, n uint64, width int) {
	for ; n>>(8*width) != 0; width *= 2 {
		tag++
	}
	p.put(tag, n, width)
}

func (p *packer) value(v lua.LValue, depth int) {
	p.state.Step(1)
	switch v := v.(type) {
	case lua.LString:
		if len(v) < nilTag-fixString {
			p.out.AddBytes(fixString | byte(len(v)))
		} else {
			p.putUnsigned(string8Tag, uint64(len(v)), 1)
		}
		p.out.Add(string(v))
	case lua.LNumber:
		p.number(float64(v))
	case lua.LBool:
		if v {
			p.out.AddBytes(trueTag)
		} else {
			p.out.AddBytes(falseTag)
		}
	case *lua.LTable:
		p.table(v, depth)
	default:
		p.out.AddBytes(nilTag)
	}
}

func (p *packer) number(n float64) {
	switch whole := number.Truncate(n); {
	case float64(whole) != n && float64(float32(n)) == n:
		p.put(float32Tag, uint64(math.Float32bits(float32(n))), 4)
	case float64(whole) != n:
		p.put(float64Tag, math.Float64bits(n), 8)
	case -32 <= whole && whole < fixMap:
		p.out.AddBytes(byte(whole))
	case whole > 0:
		p.putUnsigned(uint8Tag, uint64(whole), 1)
	default:
		tag, width := byte(int8Tag), 1
		for ; whole>>(8*width-1) != -1; width *= 2 {
			tag++
		}
		p.put(tag, uint64(whole), width)
	}
}

func (p *packer) table(t *lua.LTable, depth int) {
	if depth == maxPackDepth {
		p.out.AddBytes(nilTag)
		return
	}
	count, isArray := p.survey(t)
	if isArray {
		p.header(fixArray, array16Tag, count)
		for i := range count {
			p.value(sandbox.GetInt(t, i+1), depth+1)
		}
		return
	}
	p.header(fixMap, map16Tag, count)
	for key, value := range sandbox.Pairs(t) {
		p.value(key, depth+1)
		p.value(value, depth+1)
	}
}

func (p *packer) header(fixTag, tag16 byte, count int) {
	if count < 16 {
		p.out.AddBytes(fixTag | byte(count))
	} else {
		p.putUnsigned(tag16, uint64(count), 2)
	}
}

// survey counts the entries of a table, which is an array if their keys are 1 to that count.
func (p *packer) survey(t *lua.LTable) (count int, isArray bool) {
	last := 0.0
	for key := range sandbox.Pairs(t) {
		p.state.Step(1)
		n, _ := key.(lua.LNumber)
		count++
		if n < 1 || float64(n) != math.Floor(float64(n)) {
			last = math.Inf(1)
		}
		last = max(last, float64(n))
	}
	return count, last == float64(count)
}
