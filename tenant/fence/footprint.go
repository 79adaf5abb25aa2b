package fence

import (
	"slices"

	"github.com/zeebo/xxh3"

	"gridis/store"
	"gridis/store/codec"
)

// A key is known by its hash, whatever its database. The low bits are its shard. Two that collide only wait for each other.
type key uint64

func keyOf(name []byte) key {
	return key(xxh3.Hash(name)&^(store.ShardCount-1) | uint64(store.ShardOf(name).First()))
}

func (k key) shard() store.Shards { return 1 << (k % store.ShardCount) }

// Footprint is what a transaction reads or writes. The zero Footprint is nothing.
type Footprint struct {
	// Whole is the shards of which it may need anything, since it finds keys without naming them.
	Whole store.Shards

	keyed store.Shards
	keys  []key
}

// Around is the footprint of some keys.
func Around(names ...[]byte) (f Footprint) {
	for _, name := range names {
		f.AddKey(name)
	}
	return f
}

// Shards is all that the footprint has a part in.
func (f Footprint) Shards() store.Shards { return f.Whole | f.keyed }

// AddKey adds a key.
func (f *Footprint) AddKey(name []byte) {
	k := keyOf(name)
	f.keys, f.keyed = append(f.keys, k), f.keyed|k.shard()
}

// AddShards adds shards that must be locked, though nothing in them is needed yet.
func (f *Footprint) AddShards(shards store.Shards) { f.keyed |= shards }

// Add adds all of another.
func (f *Footprint) Add(other Footprint) {
	f.Whole, f.keyed = f.Whole|other.Whole, f.keyed|other.keyed
	// Repeats are dropped whenever the slice would grow, so that a script which uses one key many times holds it once.
	if len(f.keys)+len(other.keys) > cap(f.keys) && len(f.keys) > 64 {
		f.keys = slices.Compact(slices.Sorted(slices.Values(f.keys)))
		f.keys = slices.Grow(f.keys, len(f.keys))
	}
	f.keys = append(f.keys, other.keys...)
}

// In is the part that is in some shards.
func (f Footprint) In(shards store.Shards) Footprint {
	part := Footprint{Whole: f.Whole & shards, keyed: f.keyed & shards}
	for _, k := range f.keys {
		if shards.Covers(k.shard()) {
			part.keys = append(part.keys, k)
		}
	}
	return part
}

// Encode is for DecodeFootprint.
func (f Footprint) Encode() (r codec.Record) {
	r = r.Int(int64(f.Whole)).Int(int64(f.keyed)).Int(int64(len(f.keys)))
	for _, k := range f.keys {
		r = r.Int(int64(k))
	}
	return r
}

// DecodeFootprint reads what Encode wrote.
func DecodeFootprint(record codec.Record) (Footprint, error) {
	r := codec.Read(record)
	f := Footprint{Whole: store.Shards(r.Int()), keyed: store.Shards(r.Int())}
	for n := r.Int(); n > 0 && r.Err() == nil; n-- {
		f.keys = append(f.keys, key(r.Int()))
	}
	return f, r.Err()
}
