package zset

import (
	"math"

	"gridis/store"
	"gridis/store/set"
)

// Input is an operand of a union, an intersection or a difference: a sorted
// set, or a plain set whose members all score 1.
type Input struct {
	Weight float64
	entry  store.Entry
	size   int
}

// OpenInput looks up an Input, and gives it a weight of 1.
func OpenInput(tx *store.Tx, key []byte) (Input, error) {
	in := Input{Weight: 1, entry: tx.Find(key)}
	switch in.entry.Kind() {
	case store.None:
	case store.SortedSet:
		in.size = in.sorted().Len()
	case store.Set:
		in.size = in.plain().Len()
	default:
		return in, store.ErrWrongType
	}
	return in, nil
}

func (in *Input) sorted() *SortedSet { return &SortedSet{in.entry} }

func (in *Input) plain() *set.Set { return &set.Set{Entry: in.entry} }

func (in *Input) score(member []byte) (score float64, found bool) {
	if in.entry.Kind() == store.Set {
		return 1, in.plain().Has(member)
	}
	return in.sorted().Score(member)
}

// all yields the elements, with their own scores.
func (in *Input) all(yield func(Element) bool) {
	if in.entry.Kind() != store.Set {
		in.sorted().All()(yield)
		return
	}
	for member := range in.plain().All() {
		if !yield(Element{member, 1}) {
			return
		}
	}
}

// Aggregate is how a member's weighted scores become one.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
	Count // Sum, as if every score were 1
)

// weigh gives NaN for zero times infinity.
func (a Aggregate) weigh(score, weight float64) float64 {
	if a == Count {
		return weight
	}
	return float64(score * weight) // the conversion keeps it from being fused into a sum
}

func (a Aggregate) fold(total, next float64) float64 {
	switch {
	case a == Sum, a == Count:
		return zeroIfNaN(total + next)
	case a == Min && next < total, a == Max && next > total:
		return next
	}
	return total
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}
