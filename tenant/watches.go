package tenant

import (
	"sync"
	"sync/atomic"

	"gridis/store"
	"gridis/tenant/fence"
)

type dbKey struct {
	db  int
	key string
}

// Go never shrinks a map, so one that has been larger than this is dropped when it is empty.
const smallMap = 64

// Watches is every WATCH in a tenant.
type Watches struct {
	store    *store.Store
	mu       sync.Mutex
	watchers map[dbKey]map[*Watcher]bool // whether the key existed when it was watched
	keys     atomic.Int64
}

// Watcher is one client's watched keys. The zero Watcher has none.
type Watcher struct {
	existed map[dbKey]bool
	bytes   int
	shards  store.Shards
	touched atomic.Bool
}

// Len is the number of keys watched.
func (w *Watcher) Len() int { return len(w.existed) }

// Bytes is the memory that the watches hold.
func (w *Watcher) Bytes() int { return w.bytes }

// WatchBytes is the memory that a watch on a key holds.
func WatchBytes(key []byte) int {
	const entryBytes = 384 // in two maps, one of which has a map for each key
	return entryBytes + len(key)
}

// Shards is what IsDirty needs locked.
func (w *Watcher) Shards() store.Shards { return w.shards }

// Footprint is the watched keys.
func (w *Watcher) Footprint() (f fence.Footprint) {
	for k := range w.existed {
		f.AddKey([]byte(k.key))
	}
	return f
}

// Touched reports whether a change to a watched key has been seen.
func (w *Watcher) Touched() bool { return w.touched.Load() }

// MarkDirty makes the client's next EXEC fail, as a change to a watched key does.
func (w *Watcher) MarkDirty() { w.touched.Store(true) }

// IsDirty reports whether a watched key has changed, counting one that has
// expired unnoticed, or has a field that has.
func (w *Watcher) IsDirty(tx *store.Tx) bool {
	for k, existed := range w.existed {
		mark := tx.Mark()
		if e := tx.Peek(k.db, []byte(k.key)); e.Exists() != existed || existed && tx.Changed(mark) {
			return true
		}
	}
	return w.Touched()
}

// Keys is the number of keys that anyone watches.
func (ws *Watches) Keys() int { return int(ws.keys.Load()) }

// Add watches an entry, under its lock.
func (ws *Watches) Add(w *Watcher, e *store.Entry) {
	k := dbKey{e.DB(), string(e.Key())}
	if _, watching := w.existed[k]; watching {
		return
	}
	if w.existed == nil {
		w.existed = map[dbKey]bool{}
		ws.store.Demand(store.Keys)
	}
	w.existed[k] = e.Exists()
	w.shards |= store.ShardOf(e.Key())
	w.bytes += WatchBytes(e.Key())

	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.watchers == nil {
		ws.watchers = map[dbKey]map[*Watcher]bool{}
	}
	if ws.watchers[k] == nil {
		ws.watchers[k] = map[*Watcher]bool{}
		ws.keys.Add(1)
	}
	ws.watchers[k][w] = e.Exists()
}

// Clear forgets all that w watches.
func (ws *Watches) Clear(w *Watcher) {
	defer w.touched.Store(false)
	if w.existed == nil {
		return
	}
	ws.mu.Lock()
	for k := range w.existed {
		delete(ws.watchers[k], w)
		if len(ws.watchers[k]) == 0 {
			delete(ws.watchers, k)
			ws.keys.Add(-1)
		}
	}
	if len(ws.watchers) == 0 && len(w.existed) > smallMap {
		ws.watchers = nil
	}
	ws.mu.Unlock()
	ws.store.Withdraw(store.Keys)
	w.existed, w.shards, w.bytes = nil, 0, 0
}

func (ws *Watches) markDirty(shards store.Shards) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for k, watchers := range ws.watchers {
		if shards.Covers(store.ShardOf([]byte(k.key))) {
			touch(watchers, true)
		}
	}
}

func (ws *Watches) read(changes []store.Change, tx *store.Tx) {
	if ws.keys.Load() == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range changes {
		switch c := &changes[i]; {
		case c.Incidental && c.Was != store.None:
		case c.Op.OnEntry():
			// WATCH itself may be what expired the key.
			touch(ws.watchers[dbKey{c.DB, string(c.Key)}], c.Event != store.EventExpired)
		case c.Op.OnDatabase():
			for k, watchers := range ws.watchers {
				if c.Replaces(k.db) {
					touch(watchers, c.Op == store.OpSwap && tx.Holds(k.db, []byte(k.key)))
				}
			}
		}
	}
}

func touch(watchers map[*Watcher]bool, evenIfMissing bool) {
	for w, existed := range watchers {
		if existed || evenIfMissing {
			w.touched.Store(true)
		}
	}
}
