package tenant

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// Waiter is a blocked command.
type Waiter struct {
	// Kind is what a key must hold for a retry to be worth it.
	Kind store.Kind
	// AnyChange retries even when the key is gone or holds another kind.
	AnyChange bool
	// Retry runs the command again in tx, which holds every lock, and commits.
	// It reports whether the waiter is finished.
	Retry func(tx *Tx) bool
	// Serves is the command's Tx.Serves. TurnAway ends its wait, because some of those shards are no longer led.
	Serves   store.Shards
	TurnAway func()

	mu       sync.Mutex // held during Retry, so that Cancel knows whether it won
	finished bool
	places   map[dbKey]*list.Element
}

// Waiters is a tenant's blocked commands, in a queue for each key.
//
// A write only marks a key as ready. Whoever next locks or unlocks its shard
// serves the queue first, so no other command can take what a waiter was due.
type Waiters struct {
	store       *store.Store
	mu          sync.Mutex
	all         map[*Waiter]struct{}
	queues      map[dbKey]*waitQueue
	ready       []dbKey
	readyShards atomic.Uint32
	count       atomic.Int64
}

type waitQueue struct {
	list.List
	anyChange int // waiters with AnyChange
	ready     bool
}

// Len is the number of blocked commands.
func (ws *Waiters) Len() int { return int(ws.count.Load()) }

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

// Add puts w at the back of the queues of keys, under their locks.
func (ws *Waiters) Add(w *Waiter, db int, keys [][]byte) {
	ws.store.Demand(store.Keys)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.count.Add(1)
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
		w.places[k] = ws.queues[k].PushBack(w)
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
	ws.count.Add(-1)
	delete(ws.all, w)
	for k, place := range w.places {
		queue := ws.queues[k]
		if w.AnyChange {
			queue.anyChange--
		}
		if queue.Remove(place); queue.Len() == 0 {
			delete(ws.queues, k)
		}
	}
	w.places = nil
}

func (ws *Waiters) turnAway(shards store.Shards) {
	ws.mu.Lock()
	waiters := slices.Collect(maps.Keys(ws.all))
	ws.mu.Unlock()
	for _, w := range waiters {
		if w.Serves&shards != 0 {
			w.TurnAway()
		}
	}
}

func (ws *Waiters) anyReady(shards store.Shards) bool {
	return store.Shards(ws.readyShards.Load())&shards != 0
}

func (ws *Waiters) read(changes []store.Change) {
	if ws.count.Load() == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range changes {
		switch c := &changes[i]; {
		case c.Op.OnEntry():
			if ws.queues[dbKey{c.DB, string(c.Key)}] != nil {
				ws.markReady(dbKey{c.DB, string(c.Key)})
			}
		case c.Op.OnDatabase():
			for k := range ws.queues {
				if c.Replaces(k.db) {
					ws.markReady(k)
				}
			}
		}
	}
}

func (ws *Waiters) markReady(k dbKey) {
	if queue := ws.queues[k]; !queue.ready {
		queue.ready = true
		ws.ready = append(ws.ready, k)
		ws.readyShards.Or(uint32(store.ShardOf([]byte(k.key))))
	}
}

// serve runs under every lock, so nobody joins a queue or marks a key
// meanwhile, except by way of a Retry. Waiters may leave.
func (ws *Waiters) serve(tx *Tx) {
	for ; len(ws.ready) > 0; ws.ready = ws.ready[1:] {
		ws.serveKey(tx, ws.ready[0])
	}
	ws.ready = nil
	ws.readyShards.Store(0)
}

func (ws *Waiters) serveKey(tx *Tx, k dbKey) {
	ws.mu.Lock()
	if queue := ws.queues[k]; queue != nil {
		queue.ready = false
	}
	ws.mu.Unlock()
	var passed []*Waiter // those still in the queue that have had their turn
	for {
		tx.Serves = 0
		e := tx.Peek(k.db, []byte(k.key))
		kind := e.Kind()
		tx.Commit()
		w := ws.nextInLine(k, kind, passed)
		if w == nil {
			return
		}
		w.mu.Lock()
		if !w.finished && (w.AnyChange || w.Kind == kind) && tx.Led().Covers(w.Serves) {
			tx.Select(k.db)
			tx.Serves = w.Serves
			if w.Retry(tx) {
				ws.finish(w)
			}
		}
		if !w.finished {
			passed = append(passed, w)
		}
		w.mu.Unlock()
	}
}

func (ws *Waiters) nextInLine(k dbKey, kind store.Kind, passed []*Waiter) *Waiter {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	queue := ws.queues[k]
	if queue == nil || kind == store.None && queue.anyChange == 0 {
		return nil
	}
	next := queue.Front()
	for i := len(passed) - 1; i >= 0; i-- {
		if place := passed[i].places[k]; place != nil {
			next = place.Next()
			break
		}
	}
	if next == nil {
		return nil
	}
	return next.Value.(*Waiter)
}
