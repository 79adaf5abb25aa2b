package store

import (
	"bytes"
	"strconv"
)

// SlotCount is Redis Cluster's number of slots. Each shard has a contiguous run of them.
const (
	SlotCount  = 16384
	ShardCount = 32
)

// HashTag is the part of a key that decides its slot.
func HashTag(key []byte) []byte {
	if open := bytes.IndexByte(key, '{'); open >= 0 {
		if length := bytes.IndexByte(key[open+1:], '}'); length > 0 {
			return key[open+1 : open+1+length]
		}
	}
	return key
}

// Slot is a key's Redis Cluster slot.
func Slot(key []byte) int { return int(crc16(HashTag(key)) % SlotCount) }

// ShardOf is the set that holds just key's shard.
func ShardOf(key []byte) Shards { return 1 << shardIndex(key) }

// ShardOfSlot is the set that holds just a slot's shard.
func ShardOfSlot(slot int) Shards { return 1 << (slot / (SlotCount / ShardCount)) }

func shardIndex(key []byte) uint8 { return uint8(uint(Slot(key)) / (SlotCount / ShardCount)) }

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
