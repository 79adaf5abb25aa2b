package pipeline

import (
	"cmp"
	"slices"

	"gridis/query/expression"
)

// Arrange is SORTBY and LIMIT: it sorts the rows if it has keys, and then passes on Count of them from Offset.
type Arrange struct {
	Keys          []SortKey
	Offset, Count int
}

// SortKey is a property to sort by. Rows that lack it come last in either direction.
type SortKey struct {
	Property   string
	Descending bool
}

func (a *Arrange) compile(p *Plan) (stage, error) {
	if len(a.Keys) == 0 && !p.selected {
		p.Needs = a.Offset + a.Count
	}
	p.selected = true
	var names []string
	for _, key := range a.Keys {
		names = append(names, key.Property)
	}
	slots, err := p.resolveAll(names, true)
	return func(r *run, in rows) rows {
		if len(slots) > 0 {
			in = a.sorted(r, in, slots)
		}
		return a.page(in)
	}, err
}

// page reads its input to the end, so that the total counts what every FILTER before it drops.
func (a *Arrange) page(in rows) rows {
	return func(yield func([]Value) bool) {
		place := 0
		for row := range in {
			place++
			if place > a.Offset && place <= a.Offset+a.Count && !yield(row) {
				return
			}
		}
	}
}

// ranked is a row that waits to be sorted. Those that tie stay in the order of their arrival.
type ranked struct {
	row     []Value
	arrival int
}

// sorted yields the first Offset+Count rows in order, and holds little more than twice that many.
func (a *Arrange) sorted(r *run, in rows, slots []int) rows {
	const rankedBytes, slack = 64, 64
	wanted := a.Offset + a.Count
	compare := func(x, y ranked) int {
		return cmp.Or(a.compare(r, x.row, y.row, slots), cmp.Compare(x.arrival, y.arrival))
	}
	trim := func(best []ranked) []ranked {
		slices.SortFunc(best, compare)
		kept := min(wanted, len(best))
		for _, dropped := range best[kept:] {
			r.release(rankedBytes + sizeOf(dropped.row))
		}
		return slices.Delete(best, kept, len(best))
	}
	return func(yield func([]Value) bool) {
		var best []ranked
		var last *ranked // of those that are wanted, as of the latest trim
		arrival := 0
		for row := range in {
			arrival++
			if wanted == 0 || last != nil && compare(ranked{row, arrival}, *last) > 0 {
				continue
			}
			r.hold(rankedBytes + sizeOf(row))
			best = append(best, ranked{slices.Clone(row), arrival})
			if len(best) >= 2*wanted+slack {
				best = trim(best)
				last = new(best[wanted-1])
			}
		}
		for _, next := range trim(best) {
			r.release(rankedBytes + sizeOf(next.row))
			if r.err != nil || !yield(next.row) {
				return
			}
		}
	}
}

// compare finds all rows equal once the run has failed, which ends a sort soon.
func (a *Arrange) compare(r *run, x, y []Value, slots []int) int {
	for i := 0; i < len(slots) && r.err == nil; i++ {
		v, w := x[slots[i]], y[slots[i]]
		r.work(1 + v.Size()/bytesPerStep)
		order := expression.Compare(v, w)
		switch {
		case order == 0:
		case a.Keys[i].Descending || v.Kind() == expression.Missing || w.Kind() == expression.Missing:
			return -order
		default:
			return order
		}
	}
	return 0
}
