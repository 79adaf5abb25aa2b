package ordered

import (
	"bytes"
	"slices"

	"gridis/query/value"
	"gridis/store/pack"
)

// Lowest fills the capacity of items with the lowest in span, in ascending order. They are good until the tree changes.
func (t *Tree) Lowest(items [][]byte, span value.Span) [][]byte {
	items = items[:0]
	if t.count == 0 {
		return items
	}
	t.leaves.Ascend(t.leafFor(span.Low), func(l leaf) bool {
		packed := t.packed(l)
		if len(items) == 0 {
			at, _ := seek(packed, span.Low)
			packed = packed[at:]
		}
		for item := range pack.Items(packed) {
			if len(items) == cap(items) || bytes.Compare(item, span.High) >= 0 {
				return false
			}
			items = append(items, item)
		}
		return true
	})
	return items
}

// Highest is Lowest from the other end.
func (t *Tree) Highest(items [][]byte, span value.Span) [][]byte {
	items = items[:0]
	inLeaf := make([][]byte, 0, 64)
	t.leaves.Descend(leafFrom(span.High), func(l leaf) bool {
		packed := t.packed(l)
		end, _ := seek(packed, span.High)
		for _, item := range slices.Backward(slices.AppendSeq(inLeaf, pack.Items(packed[:end]))) {
			if len(items) == cap(items) || bytes.Compare(item, span.Low) < 0 {
				return false
			}
			items = append(items, item)
		}
		return true
	})
	return items
}

// Estimate is about how many items lie in span. It stops counting once past limit.
func (t *Tree) Estimate(span value.Span, limit int) int {
	var few [64][]byte
	if n := len(t.Lowest(few[:], span)); n < len(few) {
		return n
	}
	perLeaf, n := t.count/t.leaves.Len(), 0
	t.leaves.Ascend(leafFrom(span.Low), func(l leaf) bool {
		n += perLeaf
		return n <= limit && bytes.Compare(l.low, span.High) < 0
	})
	return max(n, len(few))
}

// Count is how many items lie in span.
func (t *Tree) Count(span value.Span) (n int) {
	if t.count == 0 {
		return 0
	}
	t.leaves.Ascend(t.leafFor(span.Low), func(l leaf) bool {
		for item := range pack.Items(t.packed(l)) {
			if bytes.Compare(item, span.High) >= 0 {
				return false
			}
			if n > 0 || bytes.Compare(item, span.Low) >= 0 {
				n++
			}
		}
		return true
	})
	return n
}
