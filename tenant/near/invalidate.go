package near

import (
	"gridis/persist/batch"
	"gridis/store"
	"gridis/store/replay"
)

// Invalidations is the keys that a transaction of a tenant changes, as a batch for Invalidate. Batches may be joined.
func Invalidations(tenant uint64, changes []store.Change) []byte {
	var last *store.Change
	var w batch.Writer
	w.Begin(tenant)
	for i := range changes {
		switch c := &changes[i]; {
		case c.Op == store.OpDefine || !c.Op.Stored():
		case c.Op.OnDatabase():
			w.Add(&store.Change{Op: store.OpFlush})
		case c.Op == store.OpMoveIn:
			w.Add(&store.Change{Op: store.OpDelete, DB: int(c.N), Key: c.Field})
			fallthrough
		case last == nil || c.DB != last.DB || string(c.Key) != string(last.Key):
			w.Add(&store.Change{Op: store.OpDelete, DB: c.DB, Key: c.Key})
			last = c
		}
	}
	w.End()
	return w.Bytes
}

// Invalidate drops the entries that a batch from Invalidations names. cacheOf gives a tenant's cache, or nil, and its
// shards in the batch's partition.
func Invalidate(changes []byte, cacheOf func(tenant uint64) (*Cache, store.Shards)) {
	r := batch.Read(changes)
	for number, more := r.NextTransaction(); more; number, more = r.NextTransaction() {
		if c, shards := cacheOf(number); c != nil {
			c.invalidate(&r, shards)
			continue
		}
		for skipped := new(store.Change); r.NextChange(skipped); {
		}
	}
}

// invalidate takes the rest of a transaction.
func (c *Cache) invalidate(r *batch.Reader, shards store.Shards) {
	tx := c.Store.NewTx(replay.Pacer{})
	invalidate := func(db int, key []byte) {
		place := c.Store.Place(key)
		_ = tx.Replay(place.Shard(), func() error {
			c.counter(&place).Add(1)
			if e := tx.Peek(db, key); e.Delete() {
				c.invalidations.Add(1)
			}
			return nil
		})
	}
	for change := new(store.Change); r.NextChange(change); {
		if change.Op.OnDatabase() {
			c.wipe(shards)
		} else {
			invalidate(change.DB, change.Key)
		}
	}
}
