package stdlib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/pattern"
)

// A search looks for a pattern in a subject, and holds the last match.
type search struct {
	pattern.Matcher
	state      *sandbox.State
	subject    string
	anchored   bool
	start, end int
}

func newSearch(s *sandbox.State, subject, text string) search {
	text, anchored := strings.CutPrefix(text, "^")
	return search{Matcher: pattern.New(s, subject, text), state: s, subject: subject, anchored: anchored}
}

// from finds the first match at or after a place.
func (f *search) from(at int) bool {
	for f.start = at; f.start <= len(f.subject); f.start++ {
		if f.end = f.Match(f.start); f.end != pattern.NoMatch || f.anchored {
			return f.end != pattern.NoMatch
		}
	}
	return false
}

// after returns where the next match may start. An empty one must not be found again.
func (f *search) after() int { return max(f.end, f.start+1) }

// capture returns capture i, from 0. If the pattern has none, the whole match is the first.
func (f *search) capture(i int) lua.LValue {
	if i == 0 && f.Captures() == 0 {
		return f.state.Substring(f.subject[f.start:f.end])
	}
	c := f.Capture(i)
	if c.IsPosition {
		return sandbox.Integer(c.Start + 1)
	}
	return f.state.Substring(f.subject[c.Start:c.End])
}

func (f *search) pushCaptures(atLeast int) int {
	count := max(f.Captures(), atLeast)
	for i := range count {
		f.state.Push(f.capture(i))
	}
	return count
}

func searchArgs(s *sandbox.State) (subject, text string, at int) {
	subject, text = s.String(1), s.String(2)
	return subject, text, min(max(position(s.OptInt(3, 1), len(subject))-1, 0), len(subject))
}

func find(s *sandbox.State) int {
	subject, text, at := searchArgs(s)
	if lua.LVAsBool(s.Arg(4)) || !strings.ContainsAny(untilZero(text), "^$*+?.([%-") {
		if i := strings.Index(subject[at:], text); i >= 0 {
			return s.Return(sandbox.Integer(at+i+1), sandbox.Integer(at+i+len(text)))
		}
	} else if f := newSearch(s, subject, text); f.from(at) {
		return s.Return(sandbox.Integer(f.start+1), sandbox.Integer(f.end)) + f.pushCaptures(0)
	}
	return s.Return(lua.LNil)
}

func match(s *sandbox.State) int {
	subject, text, at := searchArgs(s)
	if f := newSearch(s, subject, text); f.from(at) {
		return f.pushCaptures(1)
	}
	return s.Return(lua.LNil)
}

func gmatch(s *sandbox.State) int {
	subject, text, at := s.String(1), s.String(2), 0
	f := search{Matcher: pattern.New(s, subject, text), state: s, subject: subject}
	kept := s.NewTable(2, 0)
	kept.Append(s.Arg(1))
	kept.Append(s.Arg(2))
	return s.Return(s.NewClosure(func(*sandbox.State) int {
		if !f.from(at) {
			return 0
		}
		at = f.after()
		return f.pushCaptures(1)
	}, kept))
}

func gsub(s *sandbox.State) int {
	subject := s.String(1)
	f, most := newSearch(s, subject, s.String(2)), optInt32(s, 4, len(subject)+1)
	replacement := s.Arg(3)
	template, isTemplate := sandbox.ToString(replacement)
	if !isTemplate && replacement.Type() != lua.LTTable && replacement.Type() != lua.LTFunction {
		s.ArgError(3, "string/function/table expected")
	}
	if f.anchored {
		most = min(most, 1)
	}
	result, count, copied := s.Buffer(), 0, 0
	for at := 0; count < most && f.from(at); at, copied, count = f.after(), f.end, count+1 {
		result.Add(subject[copied:f.start])
		if isTemplate {
			f.expand(&result, template)
		} else {
			result.Add(f.lookUp(replacement))
		}
	}
	result.Add(subject[copied:])
	return s.Return(result.Value(), sandbox.Integer(count))
}

// expand adds a template with its %0 to %9 filled in.
func (f *search) expand(result *sandbox.Buffer, template string) {
	for {
		f.state.Step(1)
		literal, rest, found := strings.Cut(template, "%")
		result.Add(literal)
		switch {
		case !found:
			return
		case rest == "": // Lua reads on, into the zero that ends the string
			result.AddBytes(0)
			return
		case rest[0] < '0' || rest[0] > '9':
			result.Add(rest[:1])
		case rest[0] == '0' || rest[0] == '1' && f.Captures() == 0:
			result.Add(f.subject[f.start:f.end])
		default:
			if c := f.Capture(int(rest[0] - '1')); c.IsPosition {
				result.Add(lua.LNumber(c.Start + 1).String())
			} else {
				result.Add(f.subject[c.Start:c.End])
			}
		}
		template = rest[1:]
	}
}

// lookUp asks a table or a function what is to replace the match.
func (f *search) lookUp(replacement lua.LValue) string {
	s := f.state
	var v lua.LValue
	s.Briefly(func() {
		if replacement.Type() == lua.LTTable {
			v = s.Index(replacement, f.capture(0))
			return
		}
		captures := make([]lua.LValue, max(f.Captures(), 1))
		for i := range captures {
			captures[i] = f.capture(i)
		}
		v = s.Invoke(replacement, captures...)
	})
	if lua.LVIsFalse(v) {
		return f.subject[f.start:f.end]
	}
	text, ok := sandbox.ToString(v)
	if !ok {
		s.Errorf("invalid replacement value (a %s)", v.Type())
	}
	return text
}
