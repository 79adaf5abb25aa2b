// Package near is a member's cache of one tenant's entries, in front of their partitions.
//
// It is a store of its own, so commands run on it unchanged. A shard is read from the cache only under a lease, during
// which the shard's leader acknowledges no write until the cache has dropped the key.
package near

import (
	"math"
	"sync/atomic"
	"time"

	"gridis/persist/batch"
	"gridis/store"
	"gridis/store/replay"
)

// maxEntryBytes is the size of the largest entry that is cached.
const maxEntryBytes = 1 << 20

// Cache is safe for concurrent use.
type Cache struct {
	Store *store.Store
	size  atomic.Int64
	clock *Clock

	leases [store.ShardCount]atomic.Pointer[Lease]
	wanted atomic.Bool // a read has asked for a lease since the last call of Wanted
	uses   uses
	// These count invalidations, so that Fill can detect one that has overtaken it: wipes by shard, and invalidated by
	// a bucket of the key's hash. They change under the shard's lock.
	wipes       [store.ShardCount]atomic.Uint32
	invalidated [1024]atomic.Uint32

	misses, invalidations atomic.Int64
}

// A Lease is the time until which caches may answer reads of one partition's shards.
type Lease struct{ until atomic.Int64 }

// NewLease returns one that has run out.
func NewLease() *Lease {
	l := new(Lease)
	l.Extend(math.MinInt64)
	return l
}

// Extend sets the lease's end.
func (l *Lease) Extend(until Instant) { l.until.Store(int64(until)) }

// New returns an empty cache. With the seed of the tenant's store, it can use that store's Places.
func New(seed uint64, clock *Clock) *Cache {
	c := &Cache{Store: store.New(store.Options{Seed: seed}), clock: clock}
	c.Store.SetPolicy(store.AllKeysLRU)
	return c
}

// Configure sets the cache's size, and how it packs collections.
func (c *Cache) Configure(bytes int64, packing store.Packing) {
	c.size.Store(bytes)
	c.Store.SetPacking(packing)
}

// Cover lets the cache answer reads of shards while a lease holds. It first empties them, since what they have from
// before may be stale.
func (c *Cache) Cover(shards store.Shards, lease *Lease) {
	c.Drop(shards)
	for i := range shards.All() {
		c.leases[i].Store(lease)
	}
}

// Leased reports whether the lease of one shard holds.
func (c *Cache) Leased(shard store.Shards, now time.Time) bool {
	if !c.wanted.Load() {
		c.wanted.Store(true)
	}
	lease := c.leases[shard.First()].Load()
	return lease != nil && int64(c.clock.At(now)) < lease.until.Load()
}

// Wanted reports whether a read has tried the cache since it was last called.
func (c *Cache) Wanted() bool { return c.wanted.Swap(false) }

// Uncover is Drop for those of the shards that no other lease has come to cover.
func (c *Cache) Uncover(shards store.Shards, lease *Lease) {
	for i := range shards.All() {
		if !c.leases[i].CompareAndSwap(lease, nil) {
			shards &^= 1 << i
		}
	}
	c.wipe(shards)
}

// Drop takes the shards from under their leases, and empties them.
func (c *Cache) Drop(shards store.Shards) {
	for i := range shards.All() {
		c.leases[i].Store(nil)
	}
	c.wipe(shards)
}

func (c *Cache) wipe(shards store.Shards) {
	tx := c.Store.NewTx(replay.Pacer{})
	_ = tx.Replay(shards, func() error {
		for i := range shards.All() {
			c.wipes[i].Add(1)
		}
		tx.Wipe()
		return nil
	})
}

// Enter reports whether the cache has all of some keys, under valid leases. If so, it leaves tx holding their shards.
// isUse says that the keys' leaders should hear of the hits.
func (c *Cache) Enter(tx *store.Tx, keys [][]byte, shards store.Shards, places []store.Place, now time.Time, isUse bool) bool {
	for i := range shards.All() {
		if !c.Leased(1<<i, now) {
			return false
		}
	}
	_ = tx.Lock(shards, nil) // it cannot be interrupted
	tx.Prepare(0, places)
	for _, key := range keys {
		e := tx.Peek(tx.DB(), key)
		if !e.Exists() {
			tx.Commit()
			tx.Unlock()
			return false
		}
		if isUse && e.IdleSeconds() > 0 {
			c.uses.add(store.ShardOf(key).First(), tx.DB(), key)
		}
	}
	return true
}

// Lacks reports whether the cache could have a key, and has not.
func (c *Cache) Lacks(db int, key []byte, now time.Time) (lacks bool) {
	tx := c.Store.NewTx(replay.Pacer{})
	_ = tx.Replay(store.ShardOf(key), func() error {
		lacks = !tx.Holds(db, key)
		return nil
	})
	return lacks && c.Leased(store.ShardOf(key), now)
}

// A Ticket records a key's invalidation counts before its leader is asked for the entry. If they have changed when the
// answer comes, it may be stale.
type Ticket struct {
	cache              *Cache
	db                 int
	wipes, invalidated uint32
}

// Miss counts a read that goes to the leader, and returns the Ticket for filling the cache with its answer. The
// shard's lease must be valid.
func (c *Cache) Miss(db int, key []byte) Ticket {
	c.misses.Add(1)
	return c.ticket(db, key)
}

func (c *Cache) ticket(db int, key []byte) Ticket {
	place := c.Store.Place(key)
	return Ticket{c, db, c.wipes[place.Shard().First()].Load(), c.counter(&place).Load()}
}

func (c *Cache) counter(place *store.Place) *atomic.Uint32 {
	_, hash := place.Position()
	return &c.invalidated[hash%uint64(len(c.invalidated))]
}

// Copy encodes an entry for Fill, or returns nil if it is missing, large, or has fields that expire.
func Copy(e store.Entry) []byte {
	if !e.Exists() || e.ElementDeadline() != 0 || e.Kind() == store.Stream || e.MemoryUsage() > maxEntryBytes {
		return nil
	}
	var w batch.Writer
	w.Begin(0)
	replay.Whole(&e, w.Add)
	w.End()
	return w.Bytes
}

// Fill keeps an entry, unless an invalidation may have overtaken it.
func (c *Cache) Fill(t Ticket, key, entry []byte) {
	if int64(len(entry)) > c.size.Load()/8 {
		return
	}
	tx := c.Store.NewTx(replay.Pacer{})
	_ = tx.Replay(store.ShardOf(key), func() error {
		if e := tx.Peek(t.db, key); t != c.ticket(t.db, key) || e.Exists() {
			return nil
		}
		r := batch.Read(entry)
		r.NextTransaction()
		for change := new(store.Change); r.NextChange(change); {
			replay.Apply(tx, change)
		}
		return nil
	})
	c.trim()
}
