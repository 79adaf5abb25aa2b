package zset

// Order is a direction through a sorted set.
type Order uint8

// The orders.
const (
	Ascending Order = iota
	Descending
)

// Span is the ranks from Start up to but not including End. Ranks count from 0 at the lowest element.
type Span struct{ Start, End int }

// Len is the number of ranks.
func (s Span) Len() int { return s.End - s.Start }

// Slice is at most count ranks of s, after the first skip, going in this order.
func (s Span) Slice(skip, count int, order Order) Span {
	skip = min(skip, s.Len())
	count = min(count, s.Len()-skip)
	if order == Descending {
		return Span{s.End - skip - count, s.End - skip}
	}
	return Span{s.Start + skip, s.Start + skip + count}
}

func (s Span) nth(n int, order Order) int {
	if order == Descending {
		return s.End - 1 - n
	}
	return s.Start + n
}
