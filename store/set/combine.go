package set

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"gridis/store"
)

// Intersection yields the members that are in all the sets, which it reorders.
func Intersection(sets []Set) iter.Seq[[]byte] {
	slices.SortStableFunc(sets, bySize)
	return func(yield func([]byte) bool) {
		for member := range sets[0].All() {
			if inAll(sets[1:], member) && !yield(member) {
				return
			}
		}
	}
}

// Difference yields the members of the first set that are in no other. It overwrites sets.
func Difference(sets []Set) iter.Seq[[]byte] {
	// Asking each of many small sets about each member of a large one would be
	// quadratic, so those are merged first.
	const smallShare = 8
	small, merged, asked := sets[0].Len()/smallShare, map[string]bool{}, sets[1:1]
	for _, other := range sets[1:] {
		if other.Len() > small {
			asked = append(asked, other)
			continue
		}
		for member := range other.All() {
			store.Remember(other.Tx(), merged, member, true)
		}
	}
	return func(yield func([]byte) bool) {
		for member := range sets[0].All() {
			if !merged[string(member)] && !inAny(asked, member) && !yield(member) {
				return
			}
		}
	}
}

// Union yields, once each, the members of all the sets, which it reorders.
func Union(sets []Set) iter.Seq[[]byte] {
	if !slices.ContainsFunc(sets, func(s Set) bool { return s.Exists() && !s.holdsIntegers() }) {
		return integerUnion(sets)
	}
	// The largest set is asked and the last is only checked, so that neither is copied.
	slices.SortStableFunc(sets, func(a, b Set) int { return bySize(b, a) })
	return func(yield func([]byte) bool) {
		seen := map[string]bool{}
		for i := range sets {
			for member := range sets[i].All() {
				if i > 0 && (seen[string(member)] || sets[0].Has(member)) {
					continue
				}
				if 0 < i && i < len(sets)-1 {
					store.Remember(sets[i].Tx(), seen, member, true)
				}
				if !yield(member) {
					return
				}
			}
		}
	}
}

// integerUnion is in ascending order, as the sets are.
func integerUnion(sets []Set) iter.Seq[[]byte] {
	distinct := map[int64]bool{}
	for i := range sets {
		if numbers, ok := sets[i].integers(); ok {
			sets[i].Tx().Work(numbers.len())
			sets[i].Tx().Borrow(store.MapEntryBytes * numbers.len())
			for k := range numbers.len() {
				distinct[numbers.at(k)] = true
			}
		}
	}
	all := slices.Sorted(maps.Keys(distinct))
	return func(yield func([]byte) bool) {
		for _, n := range all {
			if !yield(sets[0].digits(n)) {
				return
			}
		}
	}
}

func bySize(a, b Set) int { return cmp.Compare(a.Len(), b.Len()) }

func inAll(sets []Set, member []byte) bool {
	for i := range sets {
		if !sets[i].Has(member) {
			return false
		}
	}
	return true
}

func inAny(sets []Set, member []byte) bool {
	for i := range sets {
		if sets[i].Has(member) {
			return true
		}
	}
	return false
}
