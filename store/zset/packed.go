package zset

import (
	"slices"

	"gridis/store/pack"
)

// packed is the small form: elements end to end, in order.
type packed []byte

func (p packed) len() (n int) {
	for at := 0; at < len(p); n++ {
		_, size := memberBounds(p[at:])
		at += size
	}
	return n
}

// offset is where the element of this rank starts.
func (p packed) offset(rank int) (at int) {
	for range rank {
		_, size := memberBounds(p[at:])
		at += size
	}
	return at
}

// find looks for a member. If it is there, it occupies p[at:at+size]. If not,
// size is 0 and rank counts all the elements.
func (p packed) find(member []byte) (at, size, rank int) {
	for ; at < len(p); rank++ {
		start, end := memberBounds(p[at:])
		if pack.Same(p[at+start:at+end], member) {
			return at, end, rank
		}
		at += end
	}
	return at, 0, rank
}

// seek finds the first element that is not before.
func (p packed) seek(before func(Element) bool) (at, rank int) {
	for ; at < len(p); rank++ {
		e, size := nextElement(p[at:])
		if !before(e) {
			break
		}
		at += size
	}
	return at, rank
}

func (p packed) walk(ranks Span, order Order, yield func(Element) bool) {
	at := p.offset(ranks.Start)
	if order == Ascending {
		for range ranks.Len() {
			e, size := nextElement(p[at:])
			at += size
			if !yield(e) {
				return
			}
		}
		return
	}
	offsets := make([]int, 0, 128)
	for range ranks.Len() {
		offsets = append(offsets, at)
		at += p[at:].offset(1)
	}
	for _, at := range slices.Backward(offsets) {
		if e, _ := nextElement(p[at:]); !yield(e) {
			return
		}
	}
}
