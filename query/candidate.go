package query

import (
	"bytes"
	"slices"

	"gridis/query/example"
	"gridis/query/value"
)

// candidate is what an index could do for a search.
type candidate struct {
	// number is its place among an example's candidates, ready or not, and so is the same on every member.
	number int
	index  *index
	spans  value.Spans
	// narrowed counts the index's first attributes of which the spans take account. exact says that the example asks for particular values of the last.
	narrowed int
	exact    bool
	// point is the ranks of all its items in the spans, if they have the same. Those items are then in the order of their keys.
	point []byte
	// ordered says that its items in the spans are prefix, and then the Item of their Row.
	ordered bool
	prefix  []byte
	hits    int
	// near is what an index on vectors is asked for, instead of spans.
	near *example.Near
}

// candidateFor fixes as many of an index's attributes as the example gives values for, and bounds the next.
func (s *Search) candidateFor(x *index, demandOn func(name []byte) (example.Demand, bool)) candidate {
	const maxPrefixes = 1024
	c, prefixes := candidate{index: x, spans: value.Spans{value.Everything}}, [][]byte{nil}
	for i, name := range x.attributes {
		if len(prefixes) == 1 && s.isOrderedBy(x.attributes[i:]) {
			c.ordered, c.prefix = true, prefixes[0]
		}
		demand, narrows := demandOn(name)
		if !narrows {
			break
		}
		spans := demand.Spans()
		if i > 0 && len(prefixes)*len(spans) > maxPrefixes {
			break
		}
		c.spans, c.narrowed, c.exact = under(prefixes, spans), i+1, demand.Exact()
		if !c.exact || len(spans) > maxPrefixes {
			break
		}
		prefixes = extended(prefixes, demand, spans)
		if len(prefixes) == 1 && c.narrowed == len(x.attributes) {
			c.point = prefixes[0]
		}
	}
	return c
}

// under puts some spans after each of some prefixes, which are in order.
func under(prefixes [][]byte, spans value.Spans) (all value.Spans) {
	if len(prefixes) == 1 && prefixes[0] == nil {
		return spans
	}
	for _, prefix := range prefixes {
		for _, span := range spans {
			all = append(all, span.Under(prefix))
		}
	}
	return all
}

// extended puts each rank that an exact demand allows after each of some prefixes.
func extended(prefixes [][]byte, demand example.Demand, spans value.Spans) (longer [][]byte) {
	ranks := slices.Compact(slices.Sorted(slices.Values(demand.Ranks())))
	for _, prefix := range prefixes {
		for _, rank := range ranks {
			if spans.Contains([]byte(rank)) {
				longer = append(longer, append(slices.Clip(prefix), rank...))
			}
		}
	}
	return longer
}

// decide reports whether an entry with one value for each attribute matches if it is in the spans of all of some candidates.
func decide(e *example.Example, candidates ...candidate) bool {
	names, decisive := e.Decisive()
	for _, c := range candidates {
		for _, attribute := range c.index.attributes[:c.narrowed] {
			names = slices.DeleteFunc(names, func(name []byte) bool { return bytes.Equal(name, attribute) })
		}
	}
	return decisive && len(names) == 0
}
