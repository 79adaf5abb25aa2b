package tenant

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// KeyFeeds tells blocked commands that wait for any key of a family, such as a keyset, which of
// those keys have been written.
type KeyFeeds struct {
	count atomic.Int64
	mu    sync.Mutex
	feeds []*KeyFeed
}

// A KeyFeed collects the written keys that pass Includes. Its command blocks on the stand-in key Queue, which is marked
// ready whenever one is collected.
type KeyFeed struct {
	Queue    []byte
	DB       int
	Includes func(key []byte) bool

	keys    [][]byte
	swapped store.Shards
}

// Add starts collecting keys for f, from each shard's next transaction on.
func (fs *KeyFeeds) Add(s *store.Store, f *KeyFeed) {
	s.Demand(store.Keys)
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.feeds = append(fs.feeds, f)
	fs.count.Add(1)
}

// Remove undoes Add.
func (fs *KeyFeeds) Remove(s *store.Store, f *KeyFeed) {
	s.Withdraw(store.Keys)
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.feeds = slices.DeleteFunc(fs.feeds, func(other *KeyFeed) bool { return other == f })
	fs.count.Add(-1)
}

// Collect returns and forgets what f has gathered in the locked shards. After SWAPDB, any of their keys may be new.
func (fs *KeyFeeds) Collect(f *KeyFeed, locked store.Shards) (keys [][]byte, swapped store.Shards) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.keys = slices.DeleteFunc(f.keys, func(key []byte) bool {
		collected := locked.Covers(store.ShardOf(key))
		if collected {
			keys = append(keys, key)
		}
		return collected
	})
	swapped, f.swapped = f.swapped&locked, f.swapped&^locked
	return keys, swapped
}

func (fs *KeyFeeds) read(changes []store.Change, locked store.Shards, ws *Waiters) {
	if fs.count.Load() == 0 {
		return
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for i := range changes {
		c := &changes[i]
		written := c.Op.OnEntry() && c.Op != store.OpDelete && (i == 0 || !c.Repeats(&changes[i-1]) || changes[i-1].Op == store.OpDelete)
		if !written && c.Op != store.OpSwap {
			continue
		}
		key := bytes.Clone(c.Key)
		for _, f := range fs.feeds {
			switch {
			case c.Replaces(f.DB):
				f.swapped |= locked
				ws.wake(dbKey{f.DB, string(f.Queue)}, locked)
			case written && c.DB == f.DB && f.Includes(key):
				f.keys = append(f.keys, key)
				ws.wake(dbKey{f.DB, string(f.Queue)}, locked)
			}
		}
	}
}
