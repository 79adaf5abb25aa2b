// Package cstruct is the struct library of Redis's scripts, with the sizes and byte order of x86-64.
package cstruct

import (
	"math"
	"math/bits"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

const (
	maxIntegerSize  = 32
	nativeAlignment = 8
	integerOptions  = "bBhHlLTiI"
)

// Library returns the struct table.
func Library() *lua.LTable {
	return sandbox.Library(map[string]sandbox.Func{"pack": pack, "unpack": unpack, "size": size})
}

// A format reads a format string, one option at a time.
type format struct {
	state     *sandbox.State
	rest      string
	bigEndian bool
	alignment int

	option byte
	size   int
}

func newFormat(s *sandbox.State) format {
	text, _, _ := strings.Cut(s.String(1), "\x00")
	return format{state: s, rest: text, alignment: 1}
}

func (f *format) next() bool {
	if f.rest == "" {
		return false
	}
	f.state.Step(1)
	f.option, f.rest = f.rest[0], f.rest[1:]
	switch f.option {
	case 'b', 'B', 'x':
		f.size = 1
	case 'h', 'H':
		f.size = 2
	case 'f':
		f.size = 4
	case 'l', 'L', 'T', 'd':
		f.size = 8
	case 'c':
		f.size = f.number(1)
	case 'i', 'I':
		if f.size = f.number(4); f.size > maxIntegerSize {
			f.state.Errorf("integral size %d is larger than limit of %d", f.size, maxIntegerSize)
		}
	default:
		f.size = 0
	}
	return true
}

func (f *format) number(otherwise int) int {
	rest := strings.TrimLeft(f.rest, "0123456789")
	digits, n := f.rest[:len(f.rest)-len(rest)], 0
	f.rest = rest
	if digits == "" {
		return otherwise
	}
	for _, digit := range digits {
		if n = n*10 + int(digit-'0'); n > math.MaxInt32 {
			f.state.Errorf("integral size overflow")
		}
	}
	return n
}

func (f *format) isInteger() bool { return strings.IndexByte(integerOptions, f.option) >= 0 }

// padding returns the bytes to skip before the option, at an offset.
func (f *format) padding(offset int) int {
	if f.size == 0 || f.option == 'c' {
		return 0
	}
	unit := min(f.size, f.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

// control obeys an option that stands for no value.
func (f *format) control() {
	switch f.option {
	case ' ':
	case '<', '>':
		f.bigEndian = f.option == '>'
	case '!':
		if f.alignment = f.number(nativeAlignment); bits.OnesCount(uint(f.alignment)) != 1 {
			f.state.Errorf("alignment %d is not a power of 2", f.alignment)
		}
	default:
		f.state.ArgError(1, "invalid format option '"+string([]byte{f.option})+"'")
	}
}

// shift returns how far byte i of a number is from its low end, in bits.
func (f *format) shift(i int) int {
	if f.bigEndian {
		i = f.size - 1 - i
	}
	return 8 * i
}

func size(s *sandbox.State) int {
	total := 0
	for f := newFormat(s); f.next(); total += f.padding(total) + f.size {
		switch letter := f.option | 0x20; {
		case f.option == 's':
			s.ArgError(1, "option 's' has no fixed size")
		case f.option == 'c' && f.size == 0:
			s.ArgError(1, "option 'c0' has no fixed size")
		case (letter < 'a' || letter > 'z') && (f.option < '0' || f.option > '9'):
			f.control()
		}
	}
	return s.Return(sandbox.Integer(total))
}
