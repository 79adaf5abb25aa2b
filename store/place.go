package store

import (
	"bytes"
	"iter"
	"math/bits"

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

// Len is how many there are.
func (s Shards) Len() int { return bits.OnesCount32(uint32(s)) }

// Covers reports whether s includes all of other.
func (s Shards) Covers(other Shards) bool { return other&^s == 0 }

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

// Place is where in a store a key belongs.
type Place struct {
	key   []byte
	hash  uint32
	shard uint8
}

// Place hashes a key.
func (s *Store) Place(key []byte) (p Place) {
	s.Locate(&p, key, nil)
	return p
}

// Locate fills in a key's place, and returns its shard. It saves the hashing if the key is one of the first few that are known.
func (s *Store) Locate(p *Place, key []byte, known []Place) Shards {
	const worthComparing = 16
	p.key = key
	for i := range min(len(known), worthComparing) {
		if same := &known[i]; string(same.key) == string(p.key) {
			p.hash, p.shard = same.hash, same.shard
			return p.Shard()
		}
	}
	p.hash = uint32(xxh3.HashSeed(p.key, s.options.Seed))
	p.shard = shardIndex(p.key)
	return p.Shard()
}

// Shard is the set that holds just the place's shard.
func (p *Place) Shard() Shards { return 1 << (p.shard % ShardCount) }

// Prefetch starts loading what lookups of places will read, first their slots and then their records, so that
// the cache misses of a whole pipeline overlap. It takes no lock and writes nothing that other cores read.
func (s *Store) Prefetch(db int, places []Place) {
	var probes [32]table.Probe
	for len(places) > 0 {
		some := places[:min(len(places), len(probes))]
		places = places[len(some):]
		for i := range some {
			p := &some[i]
			if sp := s.shards[p.shard%ShardCount].space(db); sp != nil {
				probes[i] = sp.keys.PrefetchSlots(p.hash)
			}
		}
		for i := range some {
			probes[i].PrefetchCell(some[i].hash) // one that is left from the last chunk only makes a wrong hint
		}
	}
}

// PrefetchLock starts taking the first shard's lock from the cache of the core that last held it.
func (s *Store) PrefetchLock(shards Shards) {
	cpu.PrefetchForWrite(&s.first(shards).lock.state)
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

func shardIndex(key []byte) uint8 { return uint8(uint(Slot(key)) / (SlotCount / ShardCount)) }
