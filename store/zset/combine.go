package zset

import (
	"cmp"
	"iter"
	"slices"

	"gridis/store"
)

// The operations here yield each member once, in no particular order, and may
// reorder or overwrite their inputs. Scores are folded from the smallest input
// to the largest, as in Redis, because the order shows in how a sum is rounded.

// Intersection yields the members that are in all the inputs.
func Intersection(inputs []Input, by Aggregate) iter.Seq[Element] {
	slices.SortStableFunc(inputs, bySize)
	return func(yield func(Element) bool) {
	members:
		for e := range inputs[0].all {
			e.Score = zeroIfNaN(by.weigh(e.Score, inputs[0].Weight))
			for i := 1; i < len(inputs); i++ {
				score, found := inputs[i].score(e.Member)
				if !found {
					continue members
				}
				e.Score = by.fold(e.Score, by.weigh(score, inputs[i].Weight))
			}
			if !yield(e) {
				return
			}
		}
	}
}

// Union yields the members that are in any input.
func Union(inputs []Input, by Aggregate) iter.Seq[Element] {
	slices.SortStableFunc(inputs, bySize)
	return func(yield func(Element) bool) {
		var held []Element
		tx, places := inputs[0].entry.Tx(), map[string]int{}
		for i := range inputs {
			for e := range inputs[i].all {
				e.Score = zeroIfNaN(by.weigh(e.Score, inputs[i].Weight))
				switch at, seen := places[string(e.Member)]; {
				case seen:
					held[at].Score = by.fold(held[at].Score, e.Score)
				case i < len(inputs)-1:
					store.Remember(tx, places, e.Member, len(held))
					held = store.Append(tx, held, e)
				case !yield(e): // what only the last input has is complete already
					return
				}
			}
		}
		slices.Values(held)(yield)
	}
}

// Difference yields the elements of the first input whose members are in no other. Nothing is aggregated.
func Difference(inputs []Input, _ Aggregate) iter.Seq[Element] {
	// Asking each of many small inputs about each member of a large one would be
	// quadratic, so those are merged first.
	const smallShare = 8
	merged, asked := map[string]bool{}, inputs[1:1]
	for _, other := range inputs[1:] {
		if other.size > inputs[0].size/smallShare {
			asked = append(asked, other)
			continue
		}
		for e := range other.all {
			store.Remember(other.entry.Tx(), merged, e.Member, true)
		}
	}
	return func(yield func(Element) bool) {
		for e := range inputs[0].all {
			if !merged[string(e.Member)] && !inAny(asked, e.Member) && !yield(e) {
				return
			}
		}
	}
}

// Sorted collects elements in the order of a sorted set.
func Sorted(tx *store.Tx, elements iter.Seq[Element]) []Element {
	var all []Element
	for e := range elements {
		all = store.Append(tx, all, e)
	}
	slices.SortFunc(all, func(a, b Element) int {
		tx.Work(1)
		return compare(a, b)
	})
	return all
}

func bySize(a, b Input) int { return cmp.Compare(a.size, b.size) }

func inAny(inputs []Input, member []byte) bool {
	for i := range inputs {
		if _, found := inputs[i].score(member); found {
			return true
		}
	}
	return false
}
