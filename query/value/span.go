package value

import (
	"bytes"
	"slices"
	"sort"
)

// Span is the byte strings from Low up to, but without, High.
type Span struct{ Low, High []byte }

// Spans of ranks, each with whatever follows it.
var (
	Everything = Span{[]byte{numberTag}, []byte{missingTag + 1}}
	Present    = Span{[]byte{numberTag}, []byte{missingTag}}
	Numbers    = Span{[]byte{numberTag}, []byte{textTag}}
	Texts      = Span{[]byte{textTag}, []byte{missingTag}}
	Missing    = Span{[]byte{missingTag}, []byte{missingTag + 1}}

	// Many lies beyond Everything. An index files there the entries that have too many values to list.
	Many = Span{[]byte{manyTag}, []byte{manyTag + 1}}
)

// StartingWith spans all that starts with a rank, or with part of one.
func StartingWith(start []byte) Span {
	last := len(start) - 1
	for start[last] == 0xff {
		last--
	}
	return Span{start, append(start[:last:last], start[last]+1)}
}

// TextSpan spans the rank that text would have if it were no number.
func TextSpan(text []byte) Span { return StartingWith(append(appendTextStart(nil, text), textEnd)) }

// PrefixSpan spans the texts that start with prefix and are not numbers.
func PrefixSpan(prefix []byte) Span { return StartingWith(appendTextStart(nil, prefix)) }

// Empty reports whether nothing lies in the span.
func (s Span) Empty() bool { return bytes.Compare(s.Low, s.High) >= 0 }

// Contains reports whether item lies in the span.
func (s Span) Contains(item []byte) bool {
	return bytes.Compare(s.Low, item) <= 0 && bytes.Compare(item, s.High) < 0
}

// Under is the span of the same byte strings after a prefix.
func (s Span) Under(prefix []byte) Span {
	if len(prefix) == 0 {
		return s
	}
	return Span{slices.Concat(prefix, s.Low), slices.Concat(prefix, s.High)}
}

// Clip is what lies in both spans.
func (s Span) Clip(other Span) Span {
	if bytes.Compare(other.Low, s.Low) > 0 {
		s.Low = other.Low
	}
	if bytes.Compare(other.High, s.High) < 0 {
		s.High = other.High
	}
	return s
}

// Spans is in ascending order, with none empty and no two overlapping.
type Spans []Span

// Union puts any spans in order, in place.
func Union(spans ...Span) Spans {
	spans = slices.DeleteFunc(spans, Span.Empty)
	slices.SortFunc(spans, func(a, b Span) int { return bytes.Compare(a.Low, b.Low) })
	union := spans[:0]
	for _, s := range spans {
		if last := len(union) - 1; last < 0 || bytes.Compare(union[last].High, s.Low) < 0 {
			union = append(union, s)
		} else if bytes.Compare(union[last].High, s.High) < 0 {
			union[last].High = s.High
		}
	}
	return union
}

// Intersect is what lies in both.
func (s Spans) Intersect(other Spans) (both Spans) {
	for len(s) > 0 && len(other) > 0 {
		if clipped := s[0].Clip(other[0]); !clipped.Empty() {
			both = append(both, clipped)
		}
		if bytes.Compare(s[0].High, other[0].High) < 0 {
			s = s[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// Contains reports whether item lies in any of the spans.
func (s Spans) Contains(item []byte) bool {
	s = s.from(item)
	return len(s) > 0 && s[0].Contains(item)
}

// First is the lowest piece that lies in window. It is empty if there is none.
func (s Spans) First(window Span) Span {
	if s = s.from(window.Low); len(s) == 0 {
		return Span{}
	}
	return s[0].Clip(window)
}

// Last is the highest piece that lies in window. It is empty if there is none.
func (s Spans) Last(window Span) Span {
	n := sort.Search(len(s), func(i int) bool { return bytes.Compare(s[i].Low, window.High) >= 0 })
	if n == 0 {
		return Span{}
	}
	return s[n-1].Clip(window)
}

func (s Spans) from(item []byte) Spans {
	return s[sort.Search(len(s), func(i int) bool { return bytes.Compare(s[i].High, item) > 0 }):]
}
