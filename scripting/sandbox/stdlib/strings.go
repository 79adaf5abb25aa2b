package stdlib

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

var stringLibrary = sandbox.Library(functions{
	"byte": bytesOf, "char": char, "dump": dump, "format": format, "rep": rep, "sub": sub,
	"find": find, "match": match, "gmatch": gmatch, "gfind": gmatch, "gsub": gsub,
	"len":     func(s *sandbox.State) int { return s.Return(sandbox.Integer(len(s.String(1)))) },
	"lower":   rewriting(func(text []byte) { switchCase(text, 'A') }),
	"upper":   rewriting(func(text []byte) { switchCase(text, 'a') }),
	"reverse": rewriting(slices.Reverse),
})

// untilZero returns what C would see of a string.
func untilZero(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// position turns a place that is counted back from the end into one that is counted from 1.
func position(i, length int) int {
	if i < 0 {
		return max(i+length+1, 0)
	}
	return i
}

// between returns the bytes from one place to another, both included.
func between(text string, first, last int) string {
	first, last = max(position(first, len(text)), 1), min(position(last, len(text)), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func sub(s *sandbox.State) int {
	return s.Return(s.Substring(between(s.String(1), s.Int(2), s.OptInt(3, -1))))
}

func bytesOf(s *sandbox.State) int {
	text, first := s.String(1), s.OptInt(2, 1)
	text = between(text, first, s.OptInt(3, first))
	if len(text)+s.NArgs() > maxValues {
		s.Errorf("stack overflow (string slice too long)")
	}
	s.Step(len(text))
	for i := range len(text) {
		s.Push(sandbox.Integer(int(text[i])))
	}
	return len(text)
}

func char(s *sandbox.State) int {
	text := make([]byte, s.NArgs())
	for i := range text {
		code := int32Arg(s, i+1)
		text[i] = byte(code)
		if int(text[i]) != code {
			s.ArgError(i+1, "invalid value")
		}
	}
	return s.Return(s.NewString(text))
}

func rep(s *sandbox.State) int {
	text, count := s.String(1), max(int32Arg(s, 2), 0)
	s.Charge(len(text) * count)
	return s.Return(lua.LString(strings.Repeat(text, count)))
}

// rewriting returns a function that changes a copy of its argument.
func rewriting(change func(text []byte)) sandbox.Func {
	return func(s *sandbox.State) int {
		original := s.String(1)
		s.Charge(len(original))
		text := []byte(original)
		change(text)
		return s.Return(s.NewString(text))
	}
}

// switchCase changes the case of the 26 letters from first on.
func switchCase(text []byte, first byte) {
	for i, c := range text {
		if c-first < 26 {
			text[i] ^= 'a' ^ 'A'
		}
	}
}
