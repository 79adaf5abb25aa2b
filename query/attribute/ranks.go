package attribute

import (
	"bytes"
	"slices"

	"gridis/query/value"
)

// MaxRanks is the most that are listed for one attribute. Indexes are kept as a transaction
// commits, when memory can no longer be refused, so what they need of an entry must be bounded.
const MaxRanks = 100_000

// Ranks holds the ranks of one attribute at a time.
type Ranks struct {
	block   []byte
	ranks   [][]byte
	tooMany bool
}

// Of returns the distinct ranks of an attribute's values in order, or the rank of a missing one. There is always a first.
// If there are more than MaxRanks, it returns the least, and then the rank in value.Many, which stands for any.
func (r *Ranks) Of(v *View, name []byte) [][]byte {
	r.reset()
	v.Any(Scope{}, name, r.add)
	return r.sorted()
}

// From is Of for a reading.
func (r *Ranks) From(v *View, reading Reading) [][]byte {
	r.reset()
	reading.Any(v, r.add)
	v.Work += len(r.ranks)
	return r.sorted()
}

func (r *Ranks) reset() {
	if cap(r.block) > 1<<12 || cap(r.ranks) > 1<<12 {
		*r = Ranks{}
	}
	r.block, r.ranks, r.tooMany = r.block[:0], r.ranks[:0], false
}

func (r *Ranks) add(text []byte) (enough bool) {
	if len(r.ranks) == 2*MaxRanks {
		r.shrink()
	}
	start := len(r.block)
	r.block = value.AppendRank(r.block, text)
	r.ranks = append(r.ranks, r.block[start:])
	return false
}

// shrink lets go of the ranks that will not be returned, and of the blocks that they are in.
func (r *Ranks) shrink() {
	r.compact()
	for i, rank := range r.ranks {
		r.ranks[i] = bytes.Clone(rank)
	}
	r.block = nil
}

func (r *Ranks) compact() {
	if !r.tooMany {
		slices.SortFunc(r.ranks, bytes.Compare)
		r.ranks = slices.CompactFunc(r.ranks, bytes.Equal)
		r.tooMany = len(r.ranks) > MaxRanks
	}
	if r.tooMany {
		r.ranks = append(r.ranks[:0], slices.MinFunc(r.ranks, bytes.Compare))
	}
}

func (r *Ranks) sorted() [][]byte {
	if len(r.ranks) == 0 {
		r.block = value.AppendMissing(r.block)
		r.ranks = append(r.ranks, r.block)
	}
	r.compact()
	if r.tooMany {
		return append(r.ranks, value.Many.Low)
	}
	return r.ranks
}
