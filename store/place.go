package store

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"gridis/store/cpu"
	"gridis/store/table"
)

// SlotCount is Redis Cluster's number of slots. Each shard has a contiguous run of them.
const (
	SlotCount  = 16384
	ShardCount = 32
)

// Shards is a set of shards.
type Shards uint32

// AllShards is the whole tenant.
const AllShards Shards = 1<<ShardCount - 1

// ShardOf is the set that holds just key's shard.
func ShardOf(key []byte) Shards { return 1 << shardIndex(key) }

// Covers reports whether s includes all of other.
func (s Shards) Covers(other Shards) bool { return other&^s == 0 }

// All yields the shards' numbers in ascending order, which is the lock order.
func (s Shards) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(bits.TrailingZeros32(uint32(s))); s &= s - 1 {
		}
	}
}

// Place is where in a store a key belongs.
type Place struct {
	key   []byte
	hash  uint32
	shard uint8
}

// Place hashes a key.
func (s *Store) Place(key []byte) Place {
	return Place{key: key, hash: uint32(xxh3.HashSeed(key, s.options.Seed)), shard: shardIndex(key)}
}

// PlaceAmong is Place for a key that may be one of a few whose places are known.
func (s *Store) PlaceAmong(known []Place, key []byte) Place {
	const worthComparing = 16
	for i := range min(len(known), worthComparing) {
		if p := &known[i]; string(p.key) == string(key) {
			return Place{key, p.hash, p.shard}
		}
	}
	return s.Place(key)
}

// Shard is the set that holds just the place's shard.
func (p *Place) Shard() Shards { return 1 << p.shard }

// Prefetch starts loading what lookups of places will read, first their slots and then their records, so that
// the cache misses of a whole pipeline overlap. It takes no lock and writes nothing that other cores read.
func (s *Store) Prefetch(db int, places []Place) {
	var probes [32]table.Probe
	for some := range slices.Chunk(places, len(probes)) {
		for i := range some {
			probes[i] = table.Probe{}
			if sp := s.shards[some[i].shard].space(db); sp != nil {
				probes[i] = sp.keys.PrefetchSlots(some[i].hash)
			}
		}
		for i := range some {
			probes[i].PrefetchCell(some[i].hash)
		}
	}
}

// PrefetchLock starts taking the first shard's lock from the cache of the core that last held it.
func (s *Store) PrefetchLock(shards Shards) {
	cpu.PrefetchForWrite(&s.shards[shards.First()%ShardCount].lock.state)
}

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

// ShardOfSlot is the set that holds just a slot's shard.
func ShardOfSlot(slot int) Shards { return 1 << (slot / (SlotCount / ShardCount)) }

func shardIndex(key []byte) uint8 { return uint8(Slot(key) / (SlotCount / ShardCount)) }
