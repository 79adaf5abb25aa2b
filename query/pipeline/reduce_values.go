package pipeline

import (
	"math/rand/v2"

	"gridis/query/expression"
)

// valueSet is the values that a group has shown.
type valueSet map[string]struct{}

// add reports whether the value is new.
func (s *valueSet) add(r *run, v Value) bool {
	const mapBytes, entryBytes = 192, 48
	key := appendKey(make([]byte, 0, 64), v)
	r.work(1 + len(key)/bytesPerStep)
	if _, known := (*s)[string(key)]; known {
		return false
	}
	if *s == nil {
		r.hold(mapBytes)
		*s = valueSet{}
	}
	r.hold(entryBytes + len(key))
	(*s)[string(key)] = struct{}{}
	return true
}

// distinctCount is exact, also where Redis estimates.
type distinctCount struct{ seen valueSet }

func (d *distinctCount) add(r *run, row []Value, slots []int) {
	if v := row[slots[0]]; !isAbsent(v) {
		d.seen.add(r, v)
	}
}

func (d *distinctCount) result(*run) Value { return expression.NumberValue(float64(len(d.seen))) }

func isAbsent(v Value) bool { return v.Kind() == expression.Missing || v.Kind() == expression.Null }

// distinctList has each value once, in the order in which they came.
type distinctList struct {
	seen valueSet
	list []Value
}

func (d *distinctList) add(r *run, row []Value, slots []int) {
	for _, item := range items(row, slots[0]) {
		if d.seen.add(r, item) {
			r.hold(item.Size())
			d.list = append(d.list, item)
		}
	}
}

func (d *distinctList) result(*run) Value { return expression.ListValue(d.list) }

// sample is a reservoir, in which each value so far is as likely to be as any other.
type sample struct {
	size, seen int
	list       []Value
}

func (s *sample) add(r *run, row []Value, slots []int) {
	for _, item := range items(row, slots[0]) {
		r.work(1)
		s.seen++
		if len(s.list) < s.size {
			r.hold(item.Size())
			s.list = append(s.list, item)
		} else if at := rand.IntN(s.seen); at < s.size {
			r.replace(&s.list[at], item)
		}
	}
}

func (s *sample) result(*run) Value { return expression.ListValue(s.list) }

// first is the value in the first row, or with a second property in the first by that. Rows that lack it come last.
type first struct {
	value, rank Value
	descending  bool
	started     bool
}

func (f *first) add(r *run, row []Value, slots []int) {
	var rank Value
	if len(slots) > 1 {
		rank = row[slots[1]]
		r.work(rank.Size() / bytesPerStep)
	}
	if !f.started || f.yieldsTo(rank) {
		f.started = true
		r.replace(&f.value, row[slots[0]])
		r.replace(&f.rank, rank)
	}
}

func (f *first) yieldsTo(rank Value) bool {
	switch {
	case isAbsent(rank) || isAbsent(f.rank):
		return !isAbsent(rank)
	case f.descending:
		return expression.Compare(rank, f.rank) > 0
	}
	return expression.Compare(rank, f.rank) < 0
}

func (f *first) result(*run) Value {
	if isAbsent(f.value) {
		return expression.NullValue()
	}
	return f.value
}

// replace changes a value that the run holds.
func (r *run) replace(held *Value, v Value) {
	r.release(held.Size())
	r.hold(v.Size())
	*held = v
}
