package near

import (
	"sync"

	"gridis/store"
	"gridis/store/codec"
)

// maxUsesBytes bounds what a cache gathers between two calls of TakeUses. Hits past it go untold.
const maxUsesBytes = 256 << 10

// uses is the keys that have had hits, which their leaders must hear of or they would evict the most popular first.
// A key is added at its first hit in each second.
type uses struct {
	mu      sync.Mutex
	byShard [store.ShardCount]codec.Record
	bytes   int
}

func (u *uses) add(shard, db int, key []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.bytes < maxUsesBytes {
		before := len(u.byShard[shard])
		u.byShard[shard] = u.byShard[shard].Int(int64(db)).Bytes(key)
		u.bytes += len(u.byShard[shard]) - before
	}
}

// TakeUses returns, for each shard, the hits since the last call, as Touch takes them.
func (c *Cache) TakeUses() (byShard [store.ShardCount]codec.Record) {
	u := &c.uses
	u.mu.Lock()
	defer u.mu.Unlock()
	byShard, u.byShard, u.bytes = u.byShard, byShard, 0
	return byShard
}

// Touch counts one shard's hits as reads of the keys in a transaction that holds that shard.
func Touch(tx *store.Tx, hits []byte) {
	tx.Prepare(store.Counted, nil) // a policy that goes by writes ignores them
	for r := codec.Read(hits); len(r.Rest()) > 0; {
		if db, key := int(r.Int()), r.Bytes(); tx.Holds(db, key) {
			e := tx.Peek(db, key)
			e.Touch()
		}
	}
}
