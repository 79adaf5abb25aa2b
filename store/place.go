package store

import (
	"github.com/zeebo/xxh3"

	"gridis/store/cpu"
	"gridis/store/table"
)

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
