package store

import (
	"bytes"
	"iter"
	"math/bits"

	"github.com/zeebo/xxh3"

	"gridis/store/alloc"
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

	// What Prefetch found: the first record with the hash, for as long as the space's shard has this epoch.
	space *space
	epoch uint64
	ref   alloc.Ref
}

// Place hashes a key.
func (s *Store) Place(key []byte) Place {
	return Place{key: key, hash: uint32(xxh3.HashSeed(key, s.options.Seed)), shard: shardIndex(key)}
}

// Shard is the set that holds just the place's shard.
func (p *Place) Shard() Shards { return 1 << p.shard }

// Prefetch starts loading what lookups of places will read, first every slot
// and then every record, so that the cache misses of a whole pipeline overlap.
// It skips shards that are busy.
func (s *Store) Prefetch(db int, places []Place) {
	var wanted, locked Shards
	for i := range places {
		wanted |= places[i].Shard()
	}
	var spaces [ShardCount]*space
	for i := range wanted.All() {
		if sh := &s.shards[i]; sh.lock.tryLock() {
			locked |= 1 << i
			spaces[i] = sh.space(db)
		}
	}
	for i := range places {
		if sp := spaces[places[i].shard]; sp != nil {
			sp.keys.PrefetchSlots(places[i].hash)
		}
	}
	for i := range places {
		if p := &places[i]; spaces[p.shard] != nil {
			p.space, p.epoch = spaces[p.shard], s.shards[p.shard].epoch
			p.ref = p.space.keys.PrefetchCell(p.hash)
		}
	}
	s.unlock(locked)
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
