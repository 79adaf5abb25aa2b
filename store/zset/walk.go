package zset

import (
	"sort"

	"gridis/store/alloc"
)

// rank is that of a key that must be present.
func (t *tree) rank(k key, member []byte) (rank int) {
	for n := t.node(t.root); ; {
		i := t.search(n, k, member)
		rank += n.weightBefore(i)
		if n.isLeaf() {
			return rank
		}
		n = t.node(n.child(i))
	}
}

// count counts the elements before some point, given how many of a node's keys are.
func (t *tree) count(keysBefore func(node) int) (count int) {
	for n := t.node(t.root); ; {
		i := keysBefore(n)
		if n.isLeaf() || i == 0 {
			return count + i
		}
		count += n.weightBefore(i - 1)
		n = t.node(n.child(i - 1))
	}
}

func (t *tree) countScoresBelow(score float64) int {
	return t.count(func(n node) int { return n.countBelow(score) })
}

func (t *tree) countMembers(before func(member []byte) bool) int {
	return t.count(func(n node) int {
		return sort.Search(n.len(), func(i int) bool { return !before(t.member(n.cell(i))) })
	})
}

// walk yields some of the elements under n, at least one, and reports whether to go on.
func (t *tree) walk(n node, ranks Span, order Order, yield func(Element) bool) bool {
	if n.isLeaf() {
		return t.walkLeaf(n, ranks, order, yield)
	}
	first, start := n.locate(ranks.Start)
	last, end := first, start+ranks.Len()
	for ; end > n.weight(last); last++ {
		end -= n.weight(last)
	}
	children := Span{first, last + 1}
	for step := range children.Len() {
		i := children.nth(step, order)
		part := Span{0, n.weight(i)}
		if i == first {
			part.Start = start
		}
		if i == last {
			part.End = end
		}
		if !t.walk(t.node(n.child(i)), part, order, yield) {
			return false
		}
	}
	return true
}

func (t *tree) walkLeaf(n node, ranks Span, order Order, yield func(Element) bool) bool {
	const lookahead = 16
	fetched := 1
	for step := range ranks.Len() {
		for ; fetched < min(step+lookahead, ranks.Len()); fetched++ {
			t.heap.Prefetch(n.cell(ranks.nth(fetched, order)))
		}
		i := ranks.nth(step, order)
		if !yield(Element{t.member(n.cell(i)), n.score(i)}) {
			return false
		}
	}
	return true
}

// nodes yields ref after all the nodes under it, so that each may be freed.
func (t *tree) nodes(ref alloc.Ref, yield func(alloc.Ref) bool) bool {
	if n := t.node(ref); !n.isLeaf() {
		for i := range n.len() {
			if !t.nodes(n.child(i), yield) {
				return false
			}
		}
	}
	return yield(ref)
}
