package tenant

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"gridis/store"
	"gridis/tenant/fence"
)

// A Proxy stands in line for a command that is blocked on keys of several partitions. Such a command cannot run in
// the transaction that makes a key ready. So when its turn comes the key is reserved, and the command is told to try.
type Proxy struct {
	Keys      [][]byte
	Kind      store.Kind
	AnyChange bool
	// Consumes says that the command takes what it finds, so that later waiters must not have their turns first.
	Consumes bool

	// Taker, if not nil, takes the place of all those. Choose then picks from some written keys the ones to reserve.
	Taker  *Taker
	Choose func(tx *store.Tx, written [][]byte) [][]byte

	// Watch, if not nil, is for a command that waits for something other than keys.
	Watch func(wake func()) (stop func())
}

// reservationLife bounds how long others wait for a command that has been woken, and does not come.
const reservationLife = 2 * time.Second

// Enlist puts a proxy in line in the shards of RequireLeader, for a command that began at age. wake may be called from any
// goroutine, and must not wait. The proxy stays until stop, which also ends its reservations. Neither may be called with a lock held.
func (tx *Tx) Enlist(p Proxy, age int64, wake func()) (stop func(), err error) {
	t, db, shards := tx.tenant, tx.DB(), tx.RequireLeader
	if p.Taker != nil {
		shards = store.AllShards
	}
	if err := tx.LockPastFences(shards); err != nil {
		return nil, err
	}
	defer tx.Unlock()
	release, unwatch := func() {}, func() {}
	w := &Waiter{Kind: p.Kind, AnyChange: p.AnyChange, RequireLeader: tx.RequireLeader, Abort: wake, proxy: true, age: age}
	w.Retry = func(tx *Tx) bool {
		reserved, due := p.turn(tx, w)
		if len(reserved) > 0 {
			release = t.reserve(db, reserved, age)
		}
		if due {
			wake()
		}
		return due
	}
	switch {
	case p.Taker != nil:
		p.Keys = [][]byte{[]byte(TakerKey)}
		t.Takers.Add(p.Taker)
		t.Takers.Block(p.Taker, w)
	case p.Watch != nil:
		unwatch = p.Watch(wake)
	}
	t.Waiters.Add(w, db, p.Keys)
	return func() {
		t.Waiters.Cancel(w) // which also waits for a retry under way
		if p.Taker != nil {
			t.Takers.Remove(p.Taker)
		}
		unwatch()
		release()
	}, nil
}

func (p *Proxy) turn(tx *Tx, w *Waiter) (reserved [][]byte, due bool) {
	switch {
	case p.Taker == nil && p.Consumes:
		return [][]byte{bytes.Clone(w.ready)}, true
	case p.Taker == nil:
		return nil, true
	}
	written, swapped := tx.tenant.Takers.Collect(p.Taker)
	reserved = p.Choose(tx.Tx, slices.DeleteFunc(slices.Clone(written), func(key []byte) bool {
		return tx.tenant.Fences.Holds(fence.Reservation, key)
	}))
	tx.Commit() // a lookup may have expired a key
	return reserved, len(reserved) > 0 || swapped != 0
}

// reserve fences keys until release, after which whatever is left of them goes to the next in line.
func (t *Tenant) reserve(db int, keys [][]byte, age int64) (release func()) {
	reserved := fence.Around(keys...)
	raised := t.Fences.Raise(fence.Reservation, reserved, age)
	lift := sync.OnceFunc(func() { t.Fences.Lift(raised) })
	ended := make(chan struct{}) // a sync.Once would hold its mutex while end waits for shards: see package longlock
	end := func() {
		defer close(ended)
		defer lift() // even if a script is holding up the tenant
		tx := t.NewTx(Background{t.clock})
		_ = tx.Run(reserved.Shards(), func() {
			lift()
			var changes []store.Change
			for _, key := range keys {
				changes = append(changes, store.Change{Op: store.OpPut, DB: db, Key: key})
			}
			t.Waiters.noteChanges(changes, tx.Locked())
			t.Takers.read(changes, tx.Locked(), &t.Waiters)
		})
	}
	lapse := time.AfterFunc(reservationLife, end)
	return func() {
		if lapse.Stop() {
			end()
		}
		<-ended
	}
}
