package pipeline

import (
	"cmp"
	"math"
	"slices"

	"gridis/query/expression"
)

// These reducers pass over what is not a number. They compute in float64, as
// Redis does, where package aggregate adds decimal text exactly.

type count int

func (c *count) add(*run, []Value, []int) { *c++ }
func (c *count) result(*run) Value        { return expression.NumberValue(float64(*c)) }

// sum is NaN if it has no terms.
type sum struct {
	total    float64
	terms    int
	averages bool
}

func (s *sum) add(r *run, row []Value, slots []int) {
	if n, ok := r.number(row[slots[0]]); ok {
		s.total += n
		s.terms++
	}
}

func (s *sum) result(*run) Value {
	if s.averages || s.terms == 0 {
		return expression.NumberValue(s.total / float64(s.terms))
	}
	return expression.NumberValue(s.total)
}

type extreme struct {
	value  float64
	choose func(a, b float64) float64
}

func (e *extreme) add(r *run, row []Value, slots []int) {
	if n, ok := r.number(row[slots[0]]); ok {
		e.value = e.choose(e.value, n)
	}
}

func (e *extreme) result(*run) Value { return expression.NumberValue(e.value) }

// deviation is that of a sample, by Welford's method.
type deviation struct{ count, mean, squares float64 }

func (d *deviation) add(r *run, row []Value, slots []int) {
	for _, item := range items(row, slots[0]) {
		if n, ok := r.number(item); ok {
			offset := n - d.mean
			d.count++
			d.mean += offset / d.count
			d.squares += float64(offset * (n - d.mean)) // the conversion forbids a fused step, which rounds otherwise
		}
	}
}

func (d *deviation) result(*run) Value {
	if d.count < 2 {
		return expression.NumberValue(0)
	}
	return expression.NumberValue(math.Sqrt(d.squares / (d.count - 1)))
}

// quantile is exact: the least number that at least a fraction of them do not exceed.
type quantile struct {
	fraction float64
	numbers  []float64
}

func (q *quantile) add(r *run, row []Value, slots []int) {
	const numberBytes = 12 // with the slice's room to grow
	for _, item := range items(row, slots[0]) {
		if n, ok := r.number(item); ok {
			r.hold(numberBytes)
			q.numbers = append(q.numbers, n)
		}
	}
}

func (q *quantile) result(r *run) Value {
	if len(q.numbers) == 0 {
		return expression.NumberValue(math.NaN())
	}
	slices.SortFunc(q.numbers, func(a, b float64) int {
		r.work(1)
		return cmp.Compare(a, b)
	})
	rank := int(math.Ceil(q.fraction * float64(len(q.numbers))))
	return expression.NumberValue(q.numbers[max(rank, 1)-1])
}

func (r *run) number(v Value) (float64, bool) {
	r.work(1 + v.Size()/bytesPerStep)
	return v.Number()
}
