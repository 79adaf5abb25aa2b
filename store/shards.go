package store

import (
	"iter"
	"math/bits"
)

// Shards is a set of shards.
type Shards uint32

// AllShards is the whole tenant.
const AllShards Shards = 1<<ShardCount - 1

// Len is how many there are.
func (s Shards) Len() int { return bits.OnesCount32(uint32(s)) }

// Covers reports whether s includes all of other.
func (s Shards) Covers(other Shards) bool { return other&^s == 0 }

// First is the lowest number in a set that is not empty.
func (s Shards) First() int { return bits.TrailingZeros32(uint32(s)) }

// rest is the set without its First. The hot loops use these two, which take half the instructions of All.
func (s Shards) rest() Shards { return s & (s - 1) }

// first is the First of a set that is not empty.
func (s *Store) first(shards Shards) *shard { return &s.shards[uint(shards.First())%ShardCount] }

// All yields the shards' numbers in ascending order, which is the lock order.
func (s Shards) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros32(uint32(s))); s &= s - 1 {
		}
	}
}
