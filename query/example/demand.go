package example

import (
	"bytes"
	"slices"

	"gridis/query/attribute"
	"gridis/query/value"
)

// Demand is a set of alternatives for one attribute, of which every matching
// entry meets at least one. It is how a plan skips entries; Matches still decides.
type Demand []*leaf

// Demand reports whether the example narrows an attribute, and how.
func (e *Example) Demand(name []byte) (Demand, bool) { return e.root.demand(name) }

// Demands lists several that each hold, so that a plan can pick the narrowest: one for each word that must be there, say.
func (e *Example) Demands(name []byte) (all []Demand) {
	const enough = 16
	for _, c := range conjuncts(e.root) {
		if d, narrows := c.demand(name); narrows && len(all) < enough {
			all = append(all, d)
		}
	}
	return all
}

// Spans covers some rank of the attribute of every matching entry.
func (d Demand) Spans() value.Spans {
	var all []value.Span
	for _, l := range d {
		spans := value.Spans{value.Present}
		if l.absent {
			spans[0] = value.Missing
		}
		for i := range l.tests {
			spans = spans.Intersect(l.tests[i].spans())
		}
		all = append(all, spans...)
	}
	return value.Union(all...)
}

// Choices lists the texts that the attribute can have, if it can. isInt says that it holds only plain integers.
func (d Demand) Choices(isInt bool) (texts [][]byte, known bool) {
	for _, l := range d {
		var some [][]byte
		known = false
		for i := 0; i < len(l.tests) && !known; i++ {
			some, known = l.tests[i].choices(isInt)
		}
		if !known {
			return nil, false
		}
		texts = append(texts, some...)
	}
	return texts, true
}

// Exact reports whether the demand is for particular values, which usually makes it a narrow one.
func (d Demand) Exact() bool {
	return !slices.ContainsFunc(d, func(l *leaf) bool {
		return !slices.ContainsFunc(l.tests, isExact)
	})
}

func isExact(t test) bool { return t.operator == equal || t.operator == in }

// Decisive lists the attributes whose Spans decide whether an entry matches, provided that it has one value for each. It reports false if none do.
func (e *Example) Decisive() (names [][]byte, decisive bool) {
	for _, c := range conjuncts(e.root) {
		l, isLeaf := c.(*leaf)
		if !isLeaf || l.absent || slices.ContainsFunc(l.tests, func(t test) bool { return !t.isTight() }) ||
			slices.ContainsFunc(names, func(name []byte) bool { return bytes.Equal(name, l.name) }) {
			return nil, false
		}
		names = append(names, l.name)
	}
	return names, true
}

// Alternatives lists, for each $or that the example depends on, examples of which every matching entry matches one.
func (e *Example) Alternatives() (lists [][]*Example) {
	for _, c := range conjuncts(e.root) {
		if h, isHas := c.(*Has); isHas {
			c = h.either
		}
		choices, _ := c.(either)
		var list []*Example
		for _, choice := range choices {
			list = append(list, &Example{root: choice})
		}
		if list != nil {
			lists = append(lists, list)
		}
	}
	return lists
}

// conjuncts lists conditions that all hold if and only if c does.
func conjuncts(c condition) (flat []condition) {
	switch c := c.(type) {
	case both:
		for _, inner := range c {
			flat = append(flat, conjuncts(inner)...)
		}
		return flat
	case *phrase:
		return append(conjuncts(c.both), c)
	case weighted:
		return conjuncts(c.condition)
	}
	return []condition{c}
}

// Two demands on one attribute cannot be intersected, since different elements of an array may meet them.
func (all both) demand(name []byte) (best Demand, narrows bool) {
	for _, c := range all {
		if d, ok := c.demand(name); ok && d.Exact() {
			return d, true
		} else if ok && !narrows {
			best, narrows = d, true
		}
	}
	return best, narrows
}

func (choices either) demand(name []byte) (union Demand, narrows bool) {
	for _, c := range choices {
		d, ok := c.demand(name)
		if !ok {
			return nil, false
		}
		union = append(union, d...)
	}
	return union, true
}

func (not) demand([]byte) (Demand, bool) { return nil, false }

// One element may lack what another has, and a position within an element is no position in the array.
func (w within) demand(name []byte) (Demand, bool) {
	d, narrows := w.condition.demand(name)
	return d, narrows && !attribute.PicksElement(name) && !slices.ContainsFunc(d, func(l *leaf) bool { return l.absent })
}

func (l *leaf) demand(name []byte) (Demand, bool) {
	if !bytes.Equal(l.name, name) || len(l.tests) > 0 && !slices.ContainsFunc(l.tests, func(t test) bool { return t.narrows() }) {
		return nil, false
	}
	return Demand{l}, true
}
