package tenant

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// Arrivals tells commands that wait for a whole family of keys which of them were written.
type Arrivals struct {
	count     atomic.Int64
	mu        sync.Mutex
	followers []*Follower
}

// Follower gathers the changed keys of one family. To block, its command waits
// for any change to the key Queue, which becomes ready along with each of them.
type Follower struct {
	Queue    []byte
	DB       int
	Includes func(key []byte) bool

	keys    [][]byte
	swapped store.Shards
}

// Follow gathers for f from each shard's next transaction on, until Unfollow.
func (a *Arrivals) Follow(s *store.Store, f *Follower) {
	s.Demand(store.Keys)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.followers = append(a.followers, f)
	a.count.Add(1)
}

// Unfollow undoes Follow.
func (a *Arrivals) Unfollow(s *store.Store, f *Follower) {
	s.Withdraw(store.Keys)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.followers = slices.DeleteFunc(a.followers, func(other *Follower) bool { return other == f })
	a.count.Add(-1)
}

// Collect returns and forgets what f has gathered in the locked shards. After SWAPDB, any of their keys may be new.
func (a *Arrivals) Collect(f *Follower, locked store.Shards) (keys [][]byte, swapped store.Shards) {
	a.mu.Lock()
	defer a.mu.Unlock()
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

func (a *Arrivals) read(changes []store.Change, locked store.Shards, ws *Waiters) {
	if a.count.Load() == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range changes {
		c := &changes[i]
		written := c.Op.OnEntry() && c.Op != store.OpDelete && (i == 0 || !c.Repeats(&changes[i-1]) || changes[i-1].Op == store.OpDelete)
		if !written && c.Op != store.OpSwap {
			continue
		}
		key := bytes.Clone(c.Key)
		for _, f := range a.followers {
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
