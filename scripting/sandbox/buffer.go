package sandbox

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A Buffer builds a string for a script, and charges before it grows.
type Buffer struct {
	state *State
	text  strings.Builder
}

// Buffer returns an empty buffer.
func (s *State) Buffer() Buffer { return Buffer{state: s} }

// Grow makes room for n more bytes.
func (b *Buffer) Grow(n int) {
	if n > b.text.Cap()-b.text.Len() {
		n = max(n, valueBytes)
		b.state.Charge(b.text.Cap() + n)
		b.text.Grow(n)
	}
}

// Add appends text.
func (b *Buffer) Add(text string) {
	b.Grow(len(text))
	b.text.WriteString(text)
}

// AddBytes appends bytes.
func (b *Buffer) AddBytes(bytes ...byte) {
	b.Grow(len(bytes))
	b.text.Write(bytes)
}

// Repeat appends n copies of a byte, or none if n is negative.
func (b *Buffer) Repeat(c byte, n int) {
	b.Grow(n)
	for range n {
		b.text.WriteByte(c)
	}
}

// Len returns the bytes so far.
func (b *Buffer) Len() int { return b.text.Len() }

// String returns the text so far.
func (b *Buffer) String() string { return b.text.String() }

// Value returns the text as a Lua string.
func (b *Buffer) Value() lua.LValue { return lua.LString(b.text.String()) }
