package near

import (
	"time"

	"gridis/store"
)

// wallPacer is the store.Pacer of eviction, which needs to know the time.
type wallPacer struct{}

func (wallPacer) Now() int64 { return time.Now().UnixMilli() }
func (wallPacer) Detach()    {}
func (wallPacer) Pace()      {}

// trim evicts until the cache is within its size, and takes a step towards closing the holes.
func (c *Cache) trim() {
	tx := c.Store.NewTx(wallPacer{})
	locked := func(shards store.Shards, work func()) {
		_ = tx.Replay(shards, func() error { work(); return nil })
	}
	for c.Store.Account().Used() > c.size.Load() {
		if victim, found := c.Store.NextVictim(); found {
			locked(victim.Shard(), func() { tx.Evict(victim) })
			continue
		}
		var survey store.Survey
		for i := range store.AllShards.All() {
			locked(1<<i, func() { tx.Survey(&survey, i) })
		}
		if !c.Store.Nominate(&survey) {
			return
		}
	}
	if sparse := c.Store.Fragmented(); sparse != 0 {
		locked(1<<sparse.First(), func() { tx.CompactSome(sparse.First()) })
	}
}

// Bytes is the memory that the cache takes, which is 0 for a nil cache. It takes no lock.
func (c *Cache) Bytes() int64 {
	if c == nil {
		return 0
	}
	return c.Store.Account().Used()
}

// Stats are a cache's totals.
type Stats struct{ Hits, Misses, Invalidations, Bytes int64 }

// Stats returns the totals so far, which are zero for a nil cache.
func (c *Cache) Stats() (s Stats) {
	if c == nil {
		return s
	}
	tx := c.Store.NewTx(wallPacer{})
	_ = tx.Replay(store.AllShards, func() error {
		s = Stats{tx.Counts().Hits, c.misses.Load(), c.invalidations.Load(), tx.Usage().Used}
		return nil
	})
	return s
}

// ResetStats starts the counts again. The cache may be nil.
func (c *Cache) ResetStats() {
	if c == nil {
		return
	}
	c.misses.Store(0)
	c.invalidations.Store(0)
	tx := c.Store.NewTx(wallPacer{})
	_ = tx.Replay(store.AllShards, func() error {
		tx.ResetCounts()
		return nil
	})
}
