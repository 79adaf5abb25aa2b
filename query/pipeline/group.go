package pipeline

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gridis/query/expression"
)

// Group is GROUPBY. It makes one row of all those that agree in some properties, in the order of their first.
// A row that lacks a property counts as having null, and one that has a list is in the group of each item.
type Group struct {
	By       []string
	Reducers []Reducer
}

// grouping is a Group, bound to slots.
type grouping struct {
	*Group
	plan      *Plan
	by        []int
	arguments [][]int // of each reducer
	first     int     // the slot of the first property of its rows; the rest follow
}

func (g *Group) compile(p *Plan) (stage, error) {
	if len(g.By)+len(g.Reducers) > MaxProperties {
		return nil, errTooManyProperties
	}
	by, err := p.resolveAll(g.By, true)
	if err != nil {
		return nil, err
	}
	bound, names := &grouping{Group: g, plan: p, by: by}, slices.Clone(g.By)
	for _, reducer := range g.Reducers {
		slots, err := p.resolveAll(reducer.properties, true)
		if err != nil {
			return nil, err
		}
		bound.arguments, names = append(bound.arguments, slots), append(names, reducer.As)
	}
	p.properties, p.everything, p.grouped, p.selected = nil, -1, true, true
	bound.first = p.slots
	for _, name := range names {
		if p.find(name) >= 0 {
			return nil, fmt.Errorf("Property `%.64s` specified more than once", name) //nolint:staticcheck // Redis's words
		}
		p.define(name, Given)
	}
	return bound.stage, nil
}

func (g *grouping) stage(r *run, in rows) rows {
	return func(yield func([]Value) bool) {
		t := table{grouping: g, run: r, index: map[string]*group{}, values: make([]Value, len(g.by))}
		for row := range in {
			t.joined = 0
			if !t.add(row, 0) {
				return
			}
		}
		r.total = len(t.groups)
		row := make([]Value, g.plan.slots)
		for _, made := range t.groups {
			results := row[g.first+copy(row[g.first:], made.values):]
			for i, a := range made.accumulators {
				results[i] = a.result(r)
			}
			r.work(1 + len(made.accumulators))
			if r.err != nil || !yield(row) {
				return
			}
		}
	}
}

type group struct {
	values       []Value
	accumulators []accumulator
}

// table is the groups so far.
type table struct {
	*grouping
	run    *run
	index  map[string]*group
	groups []*group

	// These are of the row that is being added.
	values []Value
	key    []byte
	joined int // groups
}

// add puts a row in each of its groups that has the values chosen so far, of which there are depth.
func (t *table) add(row []Value, depth int) (goesOn bool) {
	if depth == len(t.by) {
		return t.join(row)
	}
	choices := items(row, t.by[depth])
	if len(choices) == 0 {
		t.values[depth] = expression.NullValue()
		return t.add(row, depth+1)
	}
	for _, t.values[depth] = range choices {
		if !t.add(row, depth+1) {
			return false
		}
	}
	return true
}

func (t *table) join(row []Value) (goesOn bool) {
	t.key = t.key[:0]
	for _, v := range t.values {
		t.key = appendKey(t.key, v)
	}
	g := t.index[string(t.key)]
	if g == nil {
		g = t.newGroup()
	}
	for i, a := range g.accumulators {
		a.add(t.run, row, t.arguments[i])
	}
	t.run.work(1 + len(g.accumulators) + len(t.key)/bytesPerStep)
	t.joined++
	return t.run.admits(max(len(t.groups), t.joined), "groups")
}

func (t *table) newGroup() *group {
	const groupBytes, accumulatorBytes = 128, 112
	t.run.hold(groupBytes + len(t.key) + sizeOf(t.values) + accumulatorBytes*len(t.Reducers))
	g := &group{slices.Clone(t.values), make([]accumulator, len(t.Reducers))}
	for i, reducer := range t.Reducers {
		g.accumulators[i] = reducer.start()
	}
	t.index[string(t.key)], t.groups = g, append(t.groups, g)
	return g
}

// items is the values in a slot: none, one, or those of a list. Since every list is made of items, none holds another.
func items(row []Value, slot int) []Value {
	switch row[slot].Kind() {
	case expression.Missing:
		return nil
	case expression.List:
		return row[slot].Items()
	}
	return row[slot : slot+1]
}

// appendKey adds bytes that are the same only for equal values.
func appendKey(key []byte, v Value) []byte {
	key = append(key, byte(v.Kind()))
	switch v.Kind() {
	case expression.Number:
		n, _ := v.Number()
		switch {
		case n == 0:
			n = 0 // not its negative
		case math.IsNaN(n):
			n = math.NaN()
		}
		return binary.LittleEndian.AppendUint64(key, math.Float64bits(n))
	case expression.List:
		key = binary.AppendUvarint(key, uint64(len(v.Items())))
		for _, item := range v.Items() {
			key = appendKey(key, item)
		}
		return key
	}
	text := v.String()
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}
