// Package aggregate sums up entries by group. Tables of separate entries merge
// into just what one table of them all would be.
package aggregate

import (
	"fmt"

	"gridis/query/attribute"
	"gridis/query/value"
)

// Function is what a column computes.
type Function uint8

// The functions. Sum and Average pass over what is not a number; Min and Max use the order of SORTBY.
const (
	Count Function = iota
	Sum
	Min
	Max
	Average
	Distinct
)

// FunctionNames is indexed by Function.
var FunctionNames = []string{"count", "sum", "min", "max", "avg", "distinct"}

// Column is a function of an attribute, which Count ignores.
type Column struct {
	Function  Function
	Attribute []byte
}

// String is the column's name in replies.
func (c Column) String() string {
	if c.Function == Count {
		return FunctionNames[Count]
	}
	return fmt.Sprintf("%s(%s)", FunctionNames[c.Function], c.Attribute)
}

// Request says what to compute.
type Request struct {
	GroupBy [][]byte // none for a single group
	Columns []Column
	// Limit is the most groups, and the most distinct values in all of them together.
	Limit int
}

// Table is the groups so far.
type Table struct {
	Request
	// Borrow hears of the memory that the table takes.
	Borrow func(bytes int)

	groups   map[string]*Group
	made     []*Group // the same, in the order of their memory, which is far quicker to go through
	others   *Group   // the entries without the one attribute, or all if there is no GroupBy
	distinct int
	entries  int
	shared   [][][]byte // for each column, the most paths that its attribute has in common with one of GroupBy
	members  []*Group
}

// About what the parts of a Table take, with the room to sort them.
const groupBytes, cellBytes, setBytes, textBytes = 224, 128, 256, 160

// Group is the entries that share a text. One with several texts is in the group of each.
type Group struct {
	Text      []byte // nil if they lack the attribute. With several attributes it is a tuple: see Table.Texts
	Entries   int
	Cells     []Cell
	joined    bool     // it is among the table's members
	lastEntry int      // the latest that Entries counts
	shortText [16]byte // holds a Text that fits, to spare a cache miss
}

// NewTable returns a table of no entries.
func NewTable(r Request) *Table {
	t := &Table{Request: r, Borrow: func(int) {}, groups: map[string]*Group{}}
	t.others = &Group{Cells: make([]Cell, len(r.Columns))}
	for _, column := range r.Columns {
		var most [][]byte
		for _, name := range r.GroupBy {
			if paths := attribute.SharedPaths(name, column.Attribute); len(paths) > len(most) {
				most = paths
			}
		}
		t.shared = append(t.shared, most)
	}
	return t
}

// Merge adds a table of other entries, made for the same Request.
func (t *Table) Merge(other *Table) {
	t.mergeGroup(t.others, other.others)
	for _, g := range other.made {
		t.mergeGroup(t.group(g.Text), g)
	}
}

// Err reports a table that has passed its limit, and so is not to be used.
func (t *Table) Err() error {
	switch {
	case len(t.groups)+min(t.others.Entries, 1) > t.Limit:
		return fmt.Errorf("the aggregate has more than %d groups (query-max-results); narrow the example", t.Limit)
	case t.distinct > t.Limit:
		return fmt.Errorf("the aggregate has more than %d distinct values (query-max-results); narrow the example", t.Limit)
	}
	return nil
}

// Groups lists the groups in the order of SORTBY.
func (t *Table) Groups() []*Group {
	groups := append(make([]*Group, 0, len(t.made)+1), t.made...)
	if len(t.GroupBy) > 1 {
		order := make([]SortKey, len(t.GroupBy))
		for i := range order {
			order[i].Field = i
		}
		t.Sort(groups, order)
		return groups
	}
	value.Sort(groups, func(g *Group) []byte { return g.Text })
	if t.GroupBy == nil || t.others.Entries > 0 {
		groups = append(groups, t.others)
	}
	return groups
}

func (t *Table) group(text []byte) *Group {
	g := t.groups[string(text)]
	if g == nil {
		t.Borrow(groupBytes + cellBytes*len(t.Columns) + 2*len(text))
		g = &Group{Cells: make([]Cell, len(t.Columns))}
		g.Text = append(g.shortText[:0], text...)
		t.groups[string(text)], t.made = g, append(t.made, g)
	}
	return g
}

func (t *Table) mergeGroup(g, other *Group) {
	g.Entries += other.Entries
	for i := range other.Cells {
		t.mergeCell(&g.Cells[i], t.Columns[i].Function, &other.Cells[i])
	}
}

func (t *Table) mergeCell(cell *Cell, function Function, from *Cell) {
	cell.sum.merge(&from.sum)
	if from.Extreme != nil {
		t.put(cell, function, from.Extreme)
	}
	for text := range from.texts {
		t.put(cell, function, []byte(text))
	}
}
