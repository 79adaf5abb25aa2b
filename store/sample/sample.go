// Package sample draws elements from a collection, each as likely as any other.
package sample

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// Population is a collection that is not empty, and does not change during a draw.
type Population[T any] interface {
	Len() int
	All() iter.Seq[T]
	Random() T
	// Packed reports that the collection is small, and that Random may walk through it.
	Packed() bool
}

// Distinct yields count elements with different names, or all that there are. borrow hears of the memory that it takes.
func Distinct[T any](from Population[T], count int, name func(T) []byte, borrow func(bytes int)) iter.Seq[T] {
	// A blind draw costs about as much as this many steps of a walk.
	const stepsPerDraw, entryBytes = 8, 64
	if from.Packed() || count >= from.Len()/stepsPerDraw {
		return walk(from, count)
	}
	return func(yield func(T) bool) {
		for drawn := map[string]bool{}; len(drawn) < count; {
			if element := from.Random(); !drawn[string(name(element))] {
				borrow(entryBytes + len(name(element)))
				drawn[string(name(element))] = true
				if !yield(element) {
					return
				}
			}
		}
	}
}

// walk takes each element with the chance that it is one of those still wanted.
func walk[T any](from Population[T], count int) iter.Seq[T] {
	return func(yield func(T) bool) {
		wanted, left := count, from.Len()
		for element := range from.All() {
			if rand.IntN(left) < wanted {
				wanted--
				if !yield(element) || wanted == 0 {
					return
				}
			}
			left--
		}
	}
}

// Repeated yields count elements, each drawn afresh.
func Repeated[T any](from Population[T], count int) iter.Seq[T] {
	return func(yield func(T) bool) {
		draw := from.Random
		if from.Packed() {
			all := slices.Collect(from.All())
			draw = func() T { return all[rand.IntN(len(all))] }
		}
		for range count {
			if !yield(draw()) {
				return
			}
		}
	}
}
