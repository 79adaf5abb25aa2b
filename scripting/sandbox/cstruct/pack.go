package cstruct

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

// maxResults is what fits on Lua's stack for a library call.
const maxResults = 7998

func pack(s *sandbox.State) int {
	f, out, arg := newFormat(s), s.Buffer(), 1
	s.Push(lua.LNil) // so a missing argument is reported as nil, as in Redis
	for f.next() {
		out.Repeat(0, f.padding(out.Len()))
		switch {
		case f.isInteger() || f.option == 'f' || f.option == 'd':
			arg++
			for i, n := 0, f.encode(s.Number(arg)); i < f.size; i++ {
				out.AddBytes(byte(n >> f.shift(i)))
			}
		case f.option == 'c' || f.option == 's':
			arg++
			text := s.String(arg)
			if len(text) < f.size {
				s.ArgError(arg+1, "string too short")
			} else if f.size > 0 {
				text = text[:f.size]
			}
			out.Add(text)
			if f.option == 's' {
				out.AddBytes(0)
			}
		case f.option == 'x':
			out.AddBytes(0)
		default:
			f.control()
		}
	}
	return s.Return(out.Value())
}

func (f *format) encode(n float64) uint64 {
	switch f.option {
	case 'f':
		return uint64(math.Float32bits(float32(n)))
	case 'd':
		return math.Float64bits(n)
	}
	return number.Unsigned(n)
}

func (f *format) decode(data string) float64 {
	var n uint64
	for i := range f.size {
		n |= uint64(data[i]) << f.shift(i)
	}
	switch {
	case f.option == 'f':
		return float64(math.Float32frombits(uint32(n)))
	case f.option == 'd':
		return math.Float64frombits(n)
	case f.option < 'a':
		return float64(n)
	}
	if sign := ^uint64(0) << (uint(8*f.size-1) % 64); n&sign != 0 { // the shift wraps round, as it does in Redis
		n |= sign
	}
	return float64(int64(n))
}

func unpack(s *sandbox.State) int {
	f, data, at := newFormat(s), s.String(2), s.OptInt(3, 1)-1
	if at == -1 {
		s.ArgError(3, "offset must be 1 or greater")
	}
	var values []lua.LValue
	for ; f.next(); at += f.size {
		at += f.padding(at)
		f.checkRoom(data, at)
		if len(values)+s.NArgs() > maxResults {
			s.Errorf("stack overflow (too many results)")
		}
		switch {
		case f.isInteger() || f.option == 'f' || f.option == 'd':
			values = append(values, lua.LNumber(f.decode(data[at:])))
		case f.option == 'c':
			if f.size == 0 {
				values = f.takeSize(values)
				f.checkRoom(data, at)
			}
			values = append(values, s.Substring(data[at:at+f.size]))
		case f.option == 's':
			text, _, ended := strings.Cut(data[at:], "\x00")
			if !ended {
				s.Errorf("unfinished string in data")
			}
			values, f.size = append(values, s.Substring(text)), len(text)+1
		case f.option != 'x':
			f.control()
		}
	}
	return s.Return(values...) + s.Return(sandbox.Integer(at+1))
}

func (f *format) checkRoom(data string, at int) {
	if at < 0 || f.size < 0 || at > len(data)-f.size {
		f.state.ArgError(2, "data string too short")
	}
}

// takeSize uses up the last value as the size of a c0.
func (f *format) takeSize(values []lua.LValue) []lua.LValue {
	last := len(values) - 1
	if last >= 0 {
		if n, ok := sandbox.ToNumber(values[last]); ok {
			f.size = int(number.Unsigned(n))
			return values[:last]
		}
	}
	f.state.Errorf("format 'c0' needs a previous size")
	return nil
}
