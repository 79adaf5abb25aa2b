package store

import (
	"math/bits"
	"strconv"
)

var tags = func() (tags [ShardCount]string) {
	for n, missing := 0, AllShards; missing != 0; n++ {
		tag := "{" + strconv.Itoa(n) + "}"
		if shard := ShardOf([]byte(tag)); missing.Covers(shard) {
			tags[shard.First()], missing = tag, missing&^shard
		}
	}
	return tags
}()

// Tag is a hash tag, braces included, for a shard. A definition that belongs to
// one shard has a name that starts with it, so that ShardOf places it as it does a key.
func Tag(shard int) string { return tags[shard] }

// First is the lowest number in a set that is not empty.
func (s Shards) First() int { return bits.TrailingZeros32(uint32(s)) }
