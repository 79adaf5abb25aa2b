package vector

import "math"

// A rank is a distance and an ID in one word, which orders nodes by distance and then by ID.
type rank uint64

const lastRank = rank(math.MaxUint64)

func rankOf(distance float32, id uint32) rank {
	bits := math.Float32bits(distance)
	return rank(bits^(uint32(int32(bits)>>31)|1<<31))<<32 | rank(id)
}

func (r rank) id() uint32 { return uint32(r) }

func (r rank) distance() float32 {
	bits := uint32(r >> 32)
	return math.Float32frombits(bits ^ (uint32(int32(^bits)>>31) | 1<<31))
}

// maxHeap has its greatest rank first. container/heap would make an indirect call for each comparison, in the hottest loop.
type maxHeap []rank

func (h *maxHeap) push(r rank) {
	*h = append(*h, r)
	ranks, at := *h, len(*h)-1
	for at > 0 && ranks[(at-1)/2] < r {
		ranks[at] = ranks[(at-1)/2]
		at = (at - 1) / 2
	}
	ranks[at] = r
}

func (h *maxHeap) pop() rank {
	top, last := (*h)[0], (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	if len(*h) > 0 {
		h.replaceTop(last)
	}
	return top
}

func (h maxHeap) replaceTop(r rank) {
	at := 0
	for child := 1; child < len(h); child = 2*at + 1 {
		if child+1 < len(h) {
			child += oneIf(h[child+1] > h[child]) // a branch here would be mispredicted half the time
		}
		if h[child] <= r {
			break
		}
		h[at], at = h[child], child
	}
	h[at] = r
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// best keeps the lowest ranks that it is given.
type best struct {
	ranks maxHeap
	size  int
	bound rank // only a rank below this may be added
}

func (b *best) reset(size int, bound rank) { *b = best{b.ranks[:0], size, bound} }

func (b *best) add(r rank) {
	if len(b.ranks) < b.size {
		b.ranks.push(r)
	} else {
		b.ranks.replaceTop(r)
	}
	if len(b.ranks) == b.size {
		b.bound = b.ranks[0]
	}
}
