package tenant

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/store"
	"gridis/tenant/fence"
)

// Waiter is a blocked command.
type Waiter struct {
	// Kind is what a key must hold for a retry to be worth it.
	Kind store.Kind
	// AnyChange retries even when the key is gone or holds another kind.
	AnyChange bool
	// Shards is what a retry needs locked, besides the shards of whatever has woken it.
	Shards store.Shards
	// Retry runs the command again in tx, and commits.
	// It reports whether the waiter is finished.
	Retry func(tx *Tx) bool
	// Keys, if not nil, is the request, whose keys a retry needs to be free of intents.
	Keys Keyed
	// RequireLeader is the command's Tx.RequireLeader. Abort ends its wait, because some of those shards are no longer led.
	RequireLeader store.Shards
	Abort         func()

	mu       sync.Mutex // held during Retry, so that Cancel knows whether it won
	finished bool
	proxy    bool   // it stands for a command that is blocked elsewhere
	age      int64  // as a fence.Contender has
	ready    []byte // the key for which it is being retried
	places   map[dbKey]*list.Element
}

// Waiters is a tenant's blocked commands, in a queue for each key.
type Waiters struct {
	// Timed counts those that have a time-out.
	Timed atomic.Int64

	store   *store.Store
	mu      sync.Mutex
	all     map[*Waiter]struct{}
	queues  map[dbKey]*waitQueue
	ready   []*readyKey   // oldest first
	claimed atomic.Uint32 // the Shards that those may claim. A bit is cleared only under its shard's lock
	count   atomic.Int64
	proxies atomic.Int64
	stalled []dbKey // ready, but their first waiters need keys that are fenced
}

type waitQueue struct {
	list.List
	anyChange int       // waiters with AnyChange
	ready     *readyKey // nil unless the queue is to be served
}

func (q *waitQueue) add(w *Waiter) *list.Element {
	place := q.PushBack(w)
	for ahead := place.Prev(); w.proxy && ahead != nil && ahead.Value.(*Waiter).age > w.age; ahead = place.Prev() {
		q.MoveBefore(place, ahead)
	}
	return place
}

// Len is the number of blocked commands.
func (ws *Waiters) Len() int { return int(ws.count.Load() - ws.proxies.Load()) }

// Keys is the number of keys that they wait on.
func (ws *Waiters) Keys() int {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.queues)
}

// KeysAwaitingAnyChange is the number of those keys whose deletion would retry a command.
func (ws *Waiters) KeysAwaitingAnyChange() (count int) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, queue := range ws.queues {
		count += min(queue.anyChange, 1)
	}
	return count
}

// Add puts w in the queues of keys, under their locks: at the back, unless it is a proxy that has been in line before.
func (ws *Waiters) Add(w *Waiter, db int, keys [][]byte) {
	ws.store.Demand(store.Keys)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.count.Add(1)
	if w.proxy {
		ws.proxies.Add(1)
	} else {
		w.age = fence.NewAge()
	}
	if ws.queues == nil {
		ws.all, ws.queues = map[*Waiter]struct{}{}, map[dbKey]*waitQueue{}
	}
	ws.all[w] = struct{}{}
	w.places = make(map[dbKey]*list.Element, len(keys))
	for _, key := range keys {
		k := dbKey{db, string(key)}
		if w.places[k] != nil {
			continue
		}
		if ws.queues[k] == nil {
			ws.queues[k] = new(waitQueue)
		}
		w.places[k] = ws.queues[k].add(w)
		if w.AnyChange {
			ws.queues[k].anyChange++
		}
	}
}

// Cancel takes w out of its queues. It reports false if w has been served already.
func (ws *Waiters) Cancel(w *Waiter) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.finished {
		return false
	}
	ws.finish(w)
	return true
}

func (ws *Waiters) finish(w *Waiter) {
	w.finished = true
	ws.store.Withdraw(store.Keys)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.proxy {
		ws.proxies.Add(-1)
	}
	ws.count.Add(-1)
	delete(ws.all, w)
	for k, place := range w.places {
		queue := ws.queues[k]
		if w.AnyChange {
			queue.anyChange--
		}
		queue.Remove(place)
		if queue.Len() == 0 {
			delete(ws.queues, k)
		}
	}
	w.places = nil
}

func (ws *Waiters) abortOn(shards store.Shards) {
	ws.mu.Lock()
	waiters := slices.Collect(maps.Keys(ws.all))
	ws.mu.Unlock()
	for _, w := range waiters {
		if w.RequireLeader&shards != 0 {
			w.Abort()
		}
	}
}
