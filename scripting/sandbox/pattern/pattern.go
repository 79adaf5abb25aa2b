// Package pattern matches Lua 5.1's patterns against bytes, by backtracking that can be counted and interrupted.
package pattern

import "strings"

const (
	maxCaptures = 32
	maxDepth    = 5000 // choices that are open at once
	// NoMatch is what Match returns in place of an end.
	NoMatch = -1
)

// A Meter counts the work, and hears of a malformed pattern. Errorf must not return.
type Meter interface {
	Step(n int)
	Errorf(format string, args ...any)
}

// A Capture is a part of the subject, or just a place in it.
type Capture struct {
	Start, End int
	IsPosition bool
}

const unfinished = -1

// A Matcher matches one pattern against one subject. As in Lua, a fault in the pattern shows only once it is reached.
type Matcher struct {
	meter            Meter
	subject, pattern string
	captures         []Capture
	depth            int
}

// New returns a matcher. The pattern ends at its first zero byte, and a leading ^ is the caller's business.
func New(meter Meter, subject, pattern string) Matcher {
	pattern, _, _ = strings.Cut(pattern, "\x00")
	return Matcher{meter: meter, subject: subject, pattern: pattern}
}

// Match returns the end of the match that starts exactly at a place, or NoMatch.
func (m *Matcher) Match(at int) int {
	m.captures, m.depth = m.captures[:0], 0
	return m.try(at, m.pattern)
}

// Captures counts the captures of the last match.
func (m *Matcher) Captures() int { return len(m.captures) }

// Capture returns one of them, counted from 0.
func (m *Matcher) Capture(i int) Capture {
	if i >= len(m.captures) {
		m.meter.Errorf("invalid capture index")
	}
	if m.captures[i].End == unfinished {
		m.meter.Errorf("unfinished capture")
	}
	return m.captures[i]
}

// try matches the rest of a pattern, as one choice among several.
func (m *Matcher) try(at int, rest string) int {
	m.depth++
	if m.depth > maxDepth {
		m.meter.Errorf("pattern too complex")
	}
	end := m.sequence(at, rest)
	m.depth--
	return end
}

func (m *Matcher) sequence(at int, rest string) int {
	for rest != "" && at != NoMatch {
		m.meter.Step(1)
		switch {
		case rest[0] == '(':
			return m.open(at, rest[1:])
		case rest[0] == ')':
			return m.close(at, rest[1:])
		case rest == "$":
			if at < len(m.subject) {
				return NoMatch
			}
			return at
		case rest[0] == '%' && len(rest) > 1 && (rest[1] == 'b' || rest[1] == 'f' || isDigit(rest[1])):
			at, rest = m.special(at, rest[1], rest[2:])
			continue
		}
		var item string
		item, rest = m.cutItem(rest)
		if rest != "" && strings.IndexByte("?*+-", rest[0]) >= 0 {
			return m.repeat(at, item, rest[0], rest[1:])
		}
		if !m.accepts(at, item) {
			return NoMatch
		}
		at++
	}
	return at
}

func (m *Matcher) accepts(at int, item string) bool {
	m.meter.Step(1 + len(item)/8)
	return at < len(m.subject) && matches(item, m.subject[at])
}

func (m *Matcher) repeat(at int, item string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := m.try(at, rest); end != NoMatch || !m.accepts(at, item) {
				return end
			}
		}
	}
	furthest := at
	for (quantifier != '?' || furthest == at) && m.accepts(furthest, item) {
		furthest++
	}
	if quantifier == '+' {
		at++
	}
	for ; furthest >= at; furthest-- {
		if end := m.try(furthest, rest); end != NoMatch {
			return end
		}
	}
	return NoMatch
}

func (m *Matcher) open(at int, rest string) int {
	if len(m.captures) == maxCaptures {
		m.meter.Errorf("too many captures")
	}
	capture := Capture{Start: at, End: unfinished}
	rest, capture.IsPosition = strings.CutPrefix(rest, ")")
	if capture.IsPosition {
		capture.End = at
	}
	m.captures = append(m.captures, capture)
	end := m.try(at, rest)
	if end == NoMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *Matcher) close(at int, rest string) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].End != unfinished {
		i--
	}
	if i < 0 {
		m.meter.Errorf("invalid pattern capture")
	}
	m.captures[i].End = at
	end := m.try(at, rest)
	if end == NoMatch {
		m.captures[i].End = unfinished
	}
	return end
}
