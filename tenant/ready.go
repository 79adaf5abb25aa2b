package tenant

import (
	"slices"

	"gridis/store"
	"gridis/tenant/fence"
)

// This file serves the blocked commands whose keys have been written.
//
// A write only marks a key as ready, with a claim on the shards that its transaction holds. Whoever next locks or
// unlocks one of those serves the key's queue first, so no other command can take what a waiter was due, or see the
// write without what follows from it. A waiter may need more shards, such as that of BLMOVE's destination. Its
// server then adds those to the claim, lets go, and locks the wider set in order.

// A readyKey is a key whose queue has yet to be served.
type readyKey struct {
	dbKey
	claims store.Shards
}

func (ws *Waiters) anyReady(shards store.Shards) bool {
	return store.Shards(ws.claimed.Load())&shards != 0
}

// MayBeDue reports whether one of a waiter's keys has been written, and its queue has yet to be served.
func (ws *Waiters) MayBeDue(w *Waiter) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.anyReady(w.Shards) && slices.ContainsFunc(ws.ready, func(k *readyKey) bool { return w.places[k.dbKey] != nil })
}

// noteChanges marks the keys that a transaction has changed.
func (ws *Waiters) noteChanges(changes []store.Change, locked store.Shards) {
	if ws.count.Load() == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for i := range changes {
		switch c := &changes[i]; {
		case c.Op.OnEntry():
			if ws.queues[dbKey{c.DB, string(c.Key)}] != nil {
				ws.markReady(dbKey{c.DB, string(c.Key)}, locked)
			}
		case c.Op.OnDatabase():
			for k := range ws.queues {
				if c.Replaces(k.db) {
					ws.markReady(k, locked)
				}
			}
		}
	}
}

// wake marks TakerKey as ready, for a write made under the locked shards.
func (ws *Waiters) wake(k dbKey, locked store.Shards) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.queues[k] != nil {
		ws.markReady(k, locked)
	}
}

// markReady queues a key to be served, and claims shards for it. It needs ws.mu.
func (ws *Waiters) markReady(k dbKey, claims store.Shards) {
	queue := ws.queues[k]
	if queue.ready == nil {
		queue.ready = &readyKey{dbKey: k}
		ws.ready = append(ws.ready, queue.ready)
	}
	ws.claim(queue.ready, claims)
}

func (ws *Waiters) claim(k *readyKey, shards store.Shards) {
	k.claims |= shards
	ws.claimed.Or(uint32(shards))
}

// serveWaiters serves the keys that have a claim on some shards. The Tx must hold none.
func (tx *Tx) serveWaiters(shards store.Shards) error {
	db, tracker, required := tx.DB(), tx.Tracker, tx.RequireLeader
	defer func() {
		tx.Select(db)
		tx.Tracker, tx.RequireLeader = tracker, required
	}()
	tx.Tracker = nil // our client did not cause the waiters' writes, so NOLOOP must not hide them
	ws := &tx.tenant.Waiters
	for shards &= store.Shards(ws.claimed.Load()); shards != 0; {
		if err := tx.lock(shards); err != nil {
			return err
		}
		lacking := ws.serve(tx)
		tx.Tx.Unlock()
		if lacking == 0 {
			break
		}
		shards |= lacking
	}
	return nil
}

// serve returns 0 once no claim on the locked shards is left, and otherwise the shards that it lacks in order to go on.
func (ws *Waiters) serve(tx *Tx) (lacking store.Shards) {
	for {
		next, lacking := ws.takeReady(tx.Locked())
		if next == nil {
			return lacking
		}
		if next.key == TakerKey {
			tx.tenant.Takers.serve(tx, next.db)
		}
		if lacking := ws.serveKey(tx, next.dbKey); lacking != 0 {
			ws.mu.Lock()
			ws.ready = slices.Insert(ws.ready, 0, next)
			ws.claim(next, lacking)
			ws.mu.Unlock()
			return lacking
		}
	}
}

// takeReady removes the oldest key with a claim on the locked shards, if those are enough for it.
func (ws *Waiters) takeReady(locked store.Shards) (_ *readyKey, lacking store.Shards) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	i := slices.IndexFunc(ws.ready, func(k *readyKey) bool { return k.claims&locked != 0 })
	if i < 0 {
		ws.claimed.And(^uint32(locked))
		return nil, 0
	}
	k := ws.ready[i]
	if lacking = (k.claims | store.ShardOf([]byte(k.key))) &^ locked; lacking != 0 {
		ws.claim(k, lacking)
		return nil, lacking
	}
	if i == 0 {
		ws.ready[0], ws.ready = nil, ws.ready[1:] // a flush makes every key ready, and each must not move all the rest
	} else {
		ws.ready = slices.Delete(ws.ready, i, i+1)
	}
	if queue := ws.queues[k.dbKey]; queue != nil && queue.ready == k {
		queue.ready = nil
	}
	return k, 0
}

// serveKey gives each of a key's waiters a turn, up to the first that needs shards that are not locked.
// Nobody joins the queue meanwhile, since that takes the key's lock. Waiters may leave.
func (ws *Waiters) serveKey(tx *Tx, k dbKey) (lacking store.Shards) {
	var passed []*Waiter // those still in the queue that have had their turn
	for {
		tx.RequireLeader = 0
		e := tx.Peek(k.db, []byte(k.key))
		kind := e.Kind()
		tx.Commit()
		w := ws.nextInLine(k, kind, passed)
		if w == nil || tx.tenant.Fences.Holds(fence.Reservation, e.Key()) { // its release makes the key ready again
			return 0
		}
		due := (w.AnyChange || w.Kind == kind && kind != store.None) && tx.Led().Covers(w.RequireLeader)
		if lacking = w.Shards &^ tx.Locked(); due && lacking != 0 {
			return lacking
		}
		if due && w.isFenced(tx.tenant, e.Key()) {
			ws.mu.Lock()
			ws.stalled = append(ws.stalled, k)
			ws.mu.Unlock()
			return 0
		}
		w.ready = e.Key()
		if !w.takeTurn(tx, k.db, due) {
			passed = append(passed, w)
		}
	}
}

func (w *Waiter) isFenced(t *Tenant, ready []byte) bool {
	return t.Fences.Holds(fence.Intent, ready) ||
		w.Keys != nil && t.Fences.Any(w.Shards) && t.Fences.HoldsAny(fence.Intent, w.Keys.Footprint())
}

// ResumeStalled follows the end of an intent, under its locks.
func (tx *Tx) ResumeStalled() {
	ws := &tx.tenant.Waiters
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, k := range ws.stalled {
		if ws.queues[k] != nil {
			ws.markReady(k, tx.Locked())
		}
	}
	ws.stalled = nil
}

// takeTurn retries a waiter if it is due, and reports whether it is finished.
func (w *Waiter) takeTurn(tx *Tx, db int, due bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if due && !w.finished {
		tx.Select(db)
		tx.RequireLeader = w.RequireLeader
		if w.Retry(tx) {
			tx.tenant.Waiters.finish(w)
		}
	}
	return w.finished
}

func (ws *Waiters) nextInLine(k dbKey, kind store.Kind, passed []*Waiter) *Waiter {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	queue := ws.queues[k]
	if queue == nil || kind == store.None && queue.anyChange == 0 {
		return nil
	}
	next := queue.Front()
	for _, w := range slices.Backward(passed) {
		if place := w.places[k]; place != nil {
			next = place.Next()
			break
		}
	}
	if next == nil {
		return nil
	}
	return next.Value.(*Waiter)
}
