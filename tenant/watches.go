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

func (k dbKey) shard() store.Shards { return store.ShardOf([]byte(k.key)) }

// Go never shrinks a map, so one that has been larger than this is dropped when it is empty.
const smallMap = 64

// Watches is every WATCH in a tenant.
type Watches struct {
	store    *store.Store
	mu       sync.Mutex
	watchers map[dbKey]map[*Watcher]bool // whether the key existed when it was watched
	keys     atomic.Int64

	// unclaimed has what other members have handed to this one, until its client comes for it.
	unclaimed      map[WatchID]*Watcher
	unclaimedBytes atomic.Int64
}

// Watcher is one client's watched keys. The zero Watcher has none.
type Watcher struct {
	existed map[dbKey]bool
	bytes   int
	shards  store.Shards
	touched atomic.Bool

	// These are for a cluster: see watch_carryover.go.
	id       WatchID
	expected store.Shards  // in which the client has watched keys, and of which this member must therefore have some
	departed atomic.Uint32 // the store.Shards whose keys have been handed to another member
	expires  int64         // in Unix milliseconds, while it is unclaimed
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
func (w *Watcher) Shards() store.Shards { return w.shards | w.expected }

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
	here := w.kept() & tx.Locked() & tx.Led()
	for k, existed := range w.existed {
		if !here.Covers(k.shard()) {
			continue
		}
		mark := tx.Mark()
		if e := tx.Peek(k.db, []byte(k.key)); e.Exists() != existed || existed && tx.Changed(mark) {
			return true
		}
	}
	return w.Touched() || !here.Covers(w.expected)
}

// kept is the shards whose watched keys this member answers for.
func (w *Watcher) kept() store.Shards { return w.shards &^ store.Shards(w.departed.Load()) }

// Keys is the number of keys that anyone watches.
func (ws *Watches) Keys() int { return int(ws.keys.Load()) }

// Add watches an entry, under its lock.
func (ws *Watches) Add(w *Watcher, e *store.Entry) {
	k := dbKey{e.DB(), string(e.Key())}
	if lost := (w.expected | w.shards) &^ w.kept(); lost.Covers(k.shard()) {
		w.MarkDirty() // or this key would hide the loss of the shard's earlier ones
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.add(w, k, e.Exists())
}

// add needs mu, and so does remove.
func (ws *Watches) add(w *Watcher, k dbKey, existed bool) {
	if _, watching := w.existed[k]; watching {
		return
	}
	if w.existed == nil {
		w.existed = map[dbKey]bool{}
		ws.store.Demand(store.Keys)
	}
	w.existed[k] = existed
	w.shards |= k.shard()
	w.bytes += WatchBytes([]byte(k.key))
	if ws.watchers == nil {
		ws.watchers = map[dbKey]map[*Watcher]bool{}
	}
	if ws.watchers[k] == nil {
		ws.watchers[k] = map[*Watcher]bool{}
		ws.keys.Add(1)
	}
	ws.watchers[k][w] = existed
}

// remove forgets the keys that w watches in some shards.
func (ws *Watches) remove(w *Watcher, shards store.Shards) {
	wasLarge := len(w.existed) > smallMap
	for k := range w.existed {
		if !shards.Covers(k.shard()) {
			continue
		}
		delete(w.existed, k)
		w.bytes -= WatchBytes([]byte(k.key))
		delete(ws.watchers[k], w)
		if len(ws.watchers[k]) == 0 {
			delete(ws.watchers, k)
			ws.keys.Add(-1)
		}
	}
	if len(ws.watchers) == 0 && wasLarge {
		ws.watchers = nil
	}
	if len(w.existed) == 0 && w.existed != nil {
		w.existed = nil
		ws.store.Withdraw(store.Keys)
	}
	w.shards &^= shards
	w.departed.And(^uint32(shards))
}

// Clear forgets all that w watches.
func (ws *Watches) Clear(w *Watcher) {
	if w.existed != nil {
		ws.mu.Lock()
		ws.remove(w, store.AllShards)
		ws.mu.Unlock()
	}
	w.id, w.expected = 0, 0
	w.touched.Store(false)
}

func (ws *Watches) markDirty(shards store.Shards) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for k, watchers := range ws.watchers {
		if shards.Covers(k.shard()) {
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
