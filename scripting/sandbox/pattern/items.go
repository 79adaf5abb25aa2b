package pattern

import "strings"

// cutItem splits off what matches one byte: a literal, a dot, a class such as %d, or a set.
func (m *Matcher) cutItem(pattern string) (item, rest string) {
	end := 1
	switch pattern[0] {
	case '%':
		end++
		if len(pattern) < end {
			m.meter.Errorf("malformed pattern (ends with '%%')")
		}
	case '[':
		if strings.HasPrefix(pattern, "[^") {
			end++
		}
		for first := end; end == first || end >= len(pattern) || pattern[end] != ']'; end++ {
			if end >= len(pattern) {
				m.meter.Errorf("malformed pattern (missing ']')")
			}
			if pattern[end] == '%' {
				end++
			}
		}
		end++
	}
	return pattern[:end], pattern[end:]
}

func matches(item string, c byte) bool {
	switch item[0] {
	case '.':
		return true
	case '%':
		return inClass(item[1], c)
	case '[':
		members, negated := strings.CutPrefix(item[1:], "^")
		return inSet(members, c) != negated
	}
	return item[0] == c
}

// inSet takes the members of a set with its closing bracket.
func inSet(members string, c byte) bool {
	for len(members) > 1 {
		found, width := members[0] == c, 1
		if members[0] == '%' {
			found, width = inClass(members[1], c), 2
		} else if members[1] == '-' && len(members) > 3 {
			found, width = members[0] <= c && c <= members[2], 3
		}
		if found {
			return true
		}
		members = members[width:]
	}
	return false
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c | 0x20) }

// inClass goes by the C locale. A capital letter means the opposite of its class.
func inClass(class, c byte) bool {
	var in bool
	switch class | 0x20 {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'l':
		in = isLower(c)
	case 'p':
		in = ' ' < c && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		in = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		in = isLetter(c) && !isLower(c)
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f'
	case 'z':
		in = c == 0
	default:
		return class == c
	}
	return in == isLower(class)
}

// special matches %b, %f or a back reference, and returns its end and what is left of the pattern.
func (m *Matcher) special(at int, kind byte, rest string) (int, string) {
	switch kind {
	case 'b':
		if len(rest) < 2 {
			m.meter.Errorf("unbalanced pattern")
		}
		return m.balanced(at, rest[0], rest[1]), rest[2:]
	case 'f':
		if !strings.HasPrefix(rest, "[") {
			m.meter.Errorf("missing '[' after '%%f' in pattern")
		}
		set, rest := m.cutItem(rest)
		if matches(set, m.byteAt(at-1)) || !matches(set, m.byteAt(at)) {
			at = NoMatch
		}
		return at, rest
	}
	i := int(kind) - '1'
	if i < 0 || i >= len(m.captures) || m.captures[i].End == unfinished {
		m.meter.Errorf("invalid capture index")
	}
	earlier := m.subject[m.captures[i].Start:m.captures[i].End]
	if m.captures[i].IsPosition || !strings.HasPrefix(m.subject[at:], earlier) {
		return NoMatch, rest
	}
	return at + len(earlier), rest
}

// byteAt returns zero outside the subject.
func (m *Matcher) byteAt(i int) byte {
	if i < 0 || i >= len(m.subject) {
		return 0
	}
	return m.subject[i]
}

func (m *Matcher) balanced(at int, opening, closing byte) int {
	if at == len(m.subject) || m.subject[at] != opening {
		return NoMatch
	}
	for depth := 1; at+1 < len(m.subject); {
		m.meter.Step(1)
		at++
		switch m.subject[at] {
		case closing:
			depth--
			if depth == 0 {
				return at + 1
			}
		case opening:
			depth++
		}
	}
	return NoMatch
}
