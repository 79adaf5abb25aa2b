package aggregate

import (
	"bytes"
	"iter"
	"slices"

	"gridis/query/attribute"
)

// Add counts the entry that v shows.
func (t *Table) Add(v *attribute.View) {
	t.entries++
	t.join(v, attribute.Scope{}, nil)
	for i, column := range t.Columns {
		if column.Function != Count && len(t.shared[i]) == 0 {
			t.give(v, attribute.Scope{}, i)
		}
	}
	// These change the members, so they come last.
	for i, paths := range t.shared {
		if len(paths) > 0 {
			t.giveByElement(v, attribute.Scope{}, paths, i)
		}
	}
}

// giveByElement keeps together what one element of an array holds: grouped by lines.sku, each lines.qty goes to the sku beside it.
func (t *Table) giveByElement(v *attribute.View, scope attribute.Scope, paths [][]byte, column int) {
	for i, path := range paths {
		if elements := v.Elements(scope, path); hasSeveral(elements) {
			for element := range elements {
				t.giveByElement(v, element, paths[i+1:], column)
			}
			return
		}
	}
	if v.Any(scope, t.Columns[column].Attribute, func([]byte) bool { return true }) {
		t.join(v, scope, t.Columns[column].Attribute)
		t.give(v, scope, column)
	}
}

func hasSeveral(elements iter.Seq[attribute.Scope]) bool {
	n := 0
	for range elements {
		n++
		if n > 1 {
			return true
		}
	}
	return false
}

// join makes the members those groups that a scope names, and counts the entry once in each. The scope is on the way to an attribute.
func (t *Table) join(v *attribute.View, scope attribute.Scope, towards []byte) {
	t.members = t.members[:0]
	if len(t.GroupBy) == 1 {
		v.Any(scope, t.GroupBy[0], t.admit)
	} else if len(t.GroupBy) > 1 {
		t.joinTuples(v, scope, towards)
	}
	if len(t.members) == 0 {
		t.members = append(t.members, t.others)
	}
	for _, g := range t.members {
		if g.lastEntry != t.entries {
			g.Entries++
		}
		g.joined, g.lastEntry = false, t.entries
	}
}

// admit makes a group one of the members, and reports whether the table has passed its limit.
func (t *Table) admit(text []byte) (full bool) {
	if g := t.group(text); !g.joined {
		g.joined, t.members = true, append(t.members, g)
	}
	return len(t.groups) > t.Limit
}

// joinTuples admits a group for each combination of the attributes' values.
func (t *Table) joinTuples(v *attribute.View, scope attribute.Scope, towards []byte) {
	choices := make([][][]byte, len(t.GroupBy))
	for i, name := range t.GroupBy {
		texts := v.Texts(scope.Narrowed(name, towards), name)
		if texts == nil {
			texts = [][]byte{nil}
		}
		t.Borrow(textBytes * len(texts))
		defer t.Borrow(-textBytes * len(texts))
		slices.SortFunc(texts, bytes.Compare)
		choices[i] = slices.CompactFunc(texts, bytes.Equal)
	}
	var extend func(tuple []byte, choices [][][]byte) (full bool)
	extend = func(tuple []byte, choices [][][]byte) bool {
		v.Work++
		if len(choices) == 0 {
			return t.admit(tuple)
		}
		return slices.ContainsFunc(choices[0], func(text []byte) bool { return extend(appendToTuple(tuple, text), choices[1:]) })
	}
	extend(nil, choices)
}

// give adds a scope's values of a column to each of the members.
func (t *Table) give(v *attribute.View, scope attribute.Scope, column int) {
	if len(t.members) == 1 {
		t.putAll(&t.members[0].Cells[column], t.Columns[column], v, scope)
		return
	}
	// Giving each value to each group would take the square of an array's length, under one lock.
	var own Cell
	t.putAll(&own, t.Columns[column], v, scope)
	t.distinct -= len(own.texts)
	for _, g := range t.members {
		v.Work += 1 + len(own.texts)
		t.mergeCell(&g.Cells[column], t.Columns[column].Function, &own)
		if t.distinct > t.Limit {
			break
		}
	}
}

func (t *Table) putAll(c *Cell, column Column, v *attribute.View, scope attribute.Scope) {
	v.Any(scope, column.Attribute, func(text []byte) bool {
		v.Work++
		t.put(c, column.Function, text)
		return len(c.texts) > t.Limit
	})
}
