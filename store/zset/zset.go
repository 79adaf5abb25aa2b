// Package zset is the sorted set type. A small one is packed elements, in order.
// A large one is a table of members and a B+tree that knows ranks.
//
// Every range, whether of scores or of members, is first turned into a Span of
// ranks, so counting one or skipping into it never visits its elements.
package zset

import (
	"iter"
	"math"
	"math/rand/v2"

	"gridis/store"
	"gridis/store/table"
)

// SortedSet is a key that holds a sorted set, or nothing. Its elements point into the store: see store.Entry.
type SortedSet struct{ store.Entry }

// Open looks up a sorted set.
func Open(tx *store.Tx, key []byte) (z SortedSet, err error) {
	z.Entry, err = tx.Open(key, store.SortedSet)
	return z, err
}

// Len is the number of members.
func (z *SortedSet) Len() int {
	if l := z.large(); l != nil {
		return l.Len()
	}
	return z.packed().len()
}

// Packed reports whether the sorted set is in its small form.
func (z *SortedSet) Packed() bool { return z.large() == nil }

// Ranks spans every element.
func (z *SortedSet) Ranks() Span { return Span{0, z.Len()} }

// Score looks up a member.
func (z *SortedSet) Score(member []byte) (score float64, found bool) {
	z.Tx().Work(1)
	if l := z.large(); l != nil {
		_, k := l.find(member)
		return k.score, k.cell != 0
	}
	p := z.packed()
	at, size, _ := p.find(member)
	if size == 0 {
		return 0, false
	}
	e, _ := nextElement(p[at:])
	return e.Score, true
}

// Rank counts the elements before a member.
func (z *SortedSet) Rank(member []byte) (rank int, found bool) {
	if l := z.large(); l != nil {
		if _, k := l.find(member); k.cell != 0 {
			return l.rank(k, member), true
		}
		return 0, false
	}
	_, size, rank := z.packed().find(member)
	return rank, size > 0
}

// CountScoresBelow counts the elements whose score is less than limit, or with orEqual no more than it.
func (z *SortedSet) CountScoresBelow(limit float64, orEqual bool) int {
	if orEqual {
		if math.IsInf(limit, 1) {
			return z.Len()
		}
		limit = math.Nextafter(limit, math.Inf(1))
	}
	if l := z.large(); l != nil {
		return l.countScoresBelow(limit)
	}
	_, rank := z.packed().seek(func(e Element) bool { return e.Score < limit })
	return rank
}

// CountMembersBelow is CountScoresBelow by the bytes of members. It means
// something only if they are in order, as they are when all scores are equal.
func (z *SortedSet) CountMembersBelow(limit []byte, orEqual bool) int {
	before := func(member []byte) bool {
		return string(member) < string(limit) || orEqual && string(member) == string(limit)
	}
	if l := z.large(); l != nil {
		return l.countMembers(before)
	}
	_, rank := z.packed().seek(func(e Element) bool { return before(e.Member) })
	return rank
}

// At returns the element of a rank that exists.
func (z *SortedSet) At(rank int) (e Element) {
	for e = range z.Range(Span{rank, rank + 1}, Ascending) {
	}
	return e
}

// All yields every element in order. The sorted set must not change meanwhile.
func (z *SortedSet) All() iter.Seq[Element] {
	return func(yield func(Element) bool) { z.walk(z.Ranks(), Ascending, yield) }
}

// Range is All for some ranks that exist.
func (z *SortedSet) Range(ranks Span, order Order) iter.Seq[Element] {
	return func(yield func(Element) bool) { z.walk(ranks, order, yield) }
}

// Scan visits about count elements, or all of a packed set, and returns the next cursor or 0.
func (z *SortedSet) Scan(cursor uint64, count int, visit func(Element)) uint64 {
	switch l := z.large(); {
	case l == nil:
		for e := range z.All() {
			visit(e)
		}
	case cursor <= math.MaxUint32:
		return uint64(l.members.Scan(uint32(cursor), count, func(slot table.Slot) {
			z.Tx().Work(1)
			visit(l.element(slot.Ref()))
		}))
	}
	return 0
}

// Random returns any element of a sorted set that exists, each equally likely.
func (z *SortedSet) Random() Element {
	if l := z.large(); l != nil {
		return l.element(l.members.Random().Ref())
	}
	return z.At(rand.IntN(z.Len()))
}

func (z *SortedSet) walk(ranks Span, order Order, yield func(Element) bool) {
	if l := z.large(); l != nil {
		l.walk(ranks, order, func(e Element) bool {
			z.Tx().Work(1)
			return yield(e)
		})
		return
	}
	z.Tx().Work(ranks.Len())
	z.packed().walk(ranks, order, yield)
}

func (z *SortedSet) packed() packed { return z.Bytes() }

func (z *SortedSet) large() *large {
	l, _ := z.Object().(*large)
	return l
}
