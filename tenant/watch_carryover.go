package tenant

import (
	"cmp"
	"time"

	"gridis/store"
)

// This file lets a WATCH follow its keys from one member of a cluster to another.
//
// A member keeps the watched keys of the shards that it leads. The client's own member remembers only an ID and
// the shards, and sends those with each WATCH and EXEC. A leader that has nothing for one of the shards
// fails the EXEC. So whatever loses a watch fails it, and a key that has changed is simply not handed on.

// WatchID names all that a client watches, until its EXEC. 0 is no name.
type WatchID uint64

// A WatchedKey is one that has not changed since its WATCH, on its way to another member.
type WatchedKey struct {
	Watch   WatchID
	DB      int
	Key     string
	Existed bool
	// Expires is 0 unless the watch was already unclaimed.
	Expires int64
}

// unclaimedLife bounds the wait for a client that may have gone, or sent UNWATCH, without this member's hearing of it.
const unclaimedLife = 10 * time.Minute

// Resume comes before a WATCH or an EXEC, once this member leads its shards. It gives w what has been
// handed to this member under the ID. expected is those of the shards in which the client has watched keys.
func (ws *Watches) Resume(w *Watcher, id WatchID, expected store.Shards) {
	if w.id != id {
		ws.Clear(w)
	}
	if id == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w.id, w.expected = id, expected
	ws.removeDeparted(w)
	handed := ws.unclaimed[id]
	if handed == nil {
		return
	}
	for k, existed := range handed.existed {
		if handed.kept().Covers(k.shard()) {
			ws.add(w, k, existed)
		}
	}
	if handed.Touched() {
		w.MarkDirty()
	}
	ws.discard(handed)
}

// removeDeparted is left to a Watcher's own goroutine, which reads its keys without mu.
func (ws *Watches) removeDeparted(w *Watcher) {
	if departed := store.Shards(w.departed.Load()); departed != 0 {
		ws.remove(w, departed)
	}
}

func (ws *Watches) discard(unclaimed *Watcher) {
	ws.unclaimedBytes.Add(-int64(unclaimed.bytes))
	ws.remove(unclaimed, store.AllShards)
	delete(ws.unclaimed, unclaimed.id)
}

// Extract gives up the watches in shards that this member has stopped serving, and returns those that could still succeed.
func (ws *Watches) Extract(shards store.Shards) (keys []WatchedKey) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	leaving := map[*Watcher]struct{}{}
	for k, watchers := range ws.watchers {
		if !shards.Covers(k.shard()) {
			continue
		}
		for w, existed := range watchers {
			leaving[w] = struct{}{}
			if w.kept().Covers(k.shard()) && !w.Touched() {
				keys = append(keys, WatchedKey{w.id, k.db, k.key, existed, w.expires})
			}
		}
	}
	for w := range leaving {
		w.departed.Or(uint32(shards & w.shards))
	}
	return keys
}

// Insert takes what another member's Extract returned. Nobody may have served the shards in between.
func (ws *Watches) Insert(keys []WatchedKey, now time.Time) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.unclaimed == nil {
		ws.unclaimed = map[WatchID]*Watcher{}
	}
	for _, k := range keys {
		w := ws.unclaimed[k.Watch]
		if w == nil {
			w = &Watcher{id: k.Watch, expires: cmp.Or(k.Expires, now.Add(unclaimedLife).UnixMilli())}
			ws.unclaimed[k.Watch] = w
		}
		before := w.bytes
		ws.removeDeparted(w)
		ws.add(w, dbKey{k.DB, k.Key}, k.Existed)
		ws.unclaimedBytes.Add(int64(w.bytes - before))
	}
}

// Bytes is the memory of the watches that are not yet counted as a client's.
func (ws *Watches) Bytes() int64 { return ws.unclaimedBytes.Load() }

func (ws *Watches) expire(now time.Time) {
	if ws.Bytes() == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.unclaimed {
		if w.expires <= now.UnixMilli() {
			ws.discard(w)
		}
	}
}
