package example

import (
	"slices"

	"gridis/query/attribute"
	"gridis/query/value"
)

// Set finds which of many examples an entry matches, without testing them all. An example that asks for particular
// values of an attribute is filed under their ranks, and is tested only on entries that have one. It never changes, and nil is empty.
type Set struct {
	examples []*Example
	unfiled  []int
	byName   map[string]byRank
	// The examples of base come first, and are filed there. The places in unfiled and byName count from its end.
	base *Set
}

// byRank has the places in the Set of the examples that are filed under one attribute.
type byRank map[string][]int

// NewSet keeps the slice.
func NewSet(examples []*Example) *Set {
	s := &Set{examples: examples, byName: map[string]byRank{}}
	// An example goes under its most varied attribute, which the fewest others are likely to share a value of.
	varieties := map[string]map[string]struct{}{}
	choices := make([][]equality, len(examples))
	for i, e := range examples {
		choices[i] = e.equalities()
		for _, q := range choices[i] {
			if varieties[q.name] == nil {
				varieties[q.name] = map[string]struct{}{}
			}
			for _, rank := range q.ranks {
				varieties[q.name][rank] = struct{}{}
			}
		}
	}
	for i, some := range choices {
		if len(some) == 0 {
			s.unfiled = append(s.unfiled, i)
			continue
		}
		s.file(i, slices.MaxFunc(some, func(a, b equality) int { return len(varieties[a.name]) - len(varieties[b.name]) }))
	}
	return s
}

// With returns a Set that has some more examples. It files only those.
func (s *Set) With(more []*Example) *Set {
	larger := NewSet(more)
	larger.base, larger.examples = s, slices.Concat(s.All(), more)
	return larger
}

func (s *Set) file(place int, q equality) {
	if s.byName[q.name] == nil {
		s.byName[q.name] = byRank{}
	}
	for _, rank := range q.ranks {
		s.byName[q.name][rank] = append(s.byName[q.name][rank], place)
	}
}

// All lists the examples.
func (s *Set) All() []*Example {
	if s == nil {
		return nil
	}
	return s.examples
}

// Matching lists the places in All of the examples that the entry matches, ascending.
func (s *Set) Matching(v *attribute.View) []int {
	if s == nil {
		return nil
	}
	candidates := slices.Clone(s.unfiled)
	var rank []byte
	for name, filed := range s.byName {
		seen := map[string]bool{} // an array may repeat a value that many examples ask for
		v.Any(attribute.Scope{}, []byte(name), func(text []byte) bool {
			rank = value.AppendRank(rank[:0], text)
			if places := filed[string(rank)]; places != nil && !seen[string(rank)] {
				candidates, seen[string(rank)] = append(candidates, places...), true
			}
			return false
		})
	}
	slices.Sort(candidates)
	matching, first := s.base.Matching(v), len(s.base.All())
	for _, i := range slices.Compact(candidates) {
		if s.examples[first+i].Matches(v) {
			matching = append(matching, first+i)
		}
	}
	return matching
}

// An equality says that every matching entry has a value of the attribute with one of the ranks.
type equality struct {
	name  string
	ranks []string
}

// Equality says that every matching entry has a value of the attribute with this rank.
type Equality struct{ Attribute, Rank string }

// Equalities lists those that the example implies.
func (e *Example) Equalities() (all []Equality) {
	for _, q := range e.equalities() {
		if len(q.ranks) == 1 {
			all = append(all, Equality{q.name, q.ranks[0]})
		}
	}
	return all
}

func (e *Example) equalities() (all []equality) {
	for _, name := range e.names {
		if d, narrows := e.Demand(name); narrows && d.Exact() {
			all = append(all, equality{string(name), d.Ranks()})
		}
	}
	return all
}

// Ranks has those of the values that are asked for. It needs a Demand that is Exact.
func (d Demand) Ranks() (ranks []string) {
	for _, l := range d {
		t := &l.tests[slices.IndexFunc(l.tests, isExact)]
		if t.operator == equal {
			ranks = append(ranks, string(t.point().Low))
		}
		for text := range t.texts {
			ranks = append(ranks, string(value.AppendRank(nil, []byte(text))))
		}
		for n := range t.numbers {
			ranks = append(ranks, string(n.AppendRank(nil)))
		}
	}
	return ranks
}
