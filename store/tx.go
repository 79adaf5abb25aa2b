package store

import (
	"errors"
	"slices"
)

// Pacer is the goroutine that a transaction runs on, which may have other duties.
type Pacer interface {
	// Now is the time in Unix milliseconds. It may lag by about one.
	Now() int64
	// Detach is called when the wait for a lock turns out to be long.
	Detach()
	// Pace is called every so often during long work.
	Pace()
}

// errInterrupted is Lock's answer when it is told to stop waiting.
var errInterrupted = errors.New("interrupted while waiting for a lock")

// Tx is a series of transactions on one goroutine: Lock, read and change,
// Commit, Unlock, and again. It keeps its buffers from one to the next. Time
// and leadership stand still from Lock to Unlock, so nothing expires or goes out of sight in mid-command.
type Tx struct {
	// Budget is nil for a transaction that must not be refused.
	Budget Budget

	store      *Store
	pacer      Pacer
	observer   Observer
	locked     Shards
	led        Shards
	written    Shards
	heldUp     Shards // those that it last held for long while others waited
	db         int
	now        int64
	access     Access
	places     []Place
	placed     int // how many of those have been used
	work       int
	deliberate bool
	hold       expiryHold

	details     details
	lockedWith  details
	event       string
	step        uint32
	changeCount uint64
	changes     []Change
	block       []byte
	heldBytes   int

	borrowed, unchecked int // bytes: see Budget

	countsBefore Counts // see BeginAttempt
	widenedBytes int64  // see UsedBytes

	savepoints int
	outermost  Savepoint
	undo       []func()
	garbage    []func()
	outgrown   []outgrown

	placement *placement // as of Lock
	copies    *copies    // see WithCopies
	adopted   *Change    // see Adopted
	settled   bool
}

// NewTx returns a Tx on database 0 that holds no locks.
func (s *Store) NewTx(pacer Pacer) *Tx { return &Tx{store: s, pacer: pacer} }

// Lock starts a transaction. The Tx must hold no locks, so none is ever taken
// out of order. If it has to wait, it gives up once interrupt is closed.
func (tx *Tx) Lock(shards Shards, interrupt <-chan struct{}) error {
	if tx.locked != 0 {
		panic("store: a lock added in mid-transaction")
	}
	if shards.rest() == 0 && shards&^tx.heldUp != 0 && tx.store.first(shards).lock.tryLock() {
		tx.locked = shards
	} else if !tx.lockEach(shards, interrupt) {
		return errInterrupted
	}
	tx.now, tx.led, tx.details = tx.pacer.Now(), tx.store.Led(), tx.store.demanded()
	tx.lockedWith, tx.placement = tx.details, tx.store.placement.Load()
	return nil
}

func (tx *Tx) lockEach(shards Shards, interrupt <-chan struct{}) bool {
	for i := range shards.All() {
		if (tx.heldUp&(1<<i) != 0 || !tx.store.shards[i].lock.tryLock()) && !tx.waitFor(i, interrupt) {
			tx.Unlock()
			return false
		}
		tx.locked |= 1 << i
	}
	return true
}

// Replay runs work as a transaction that repeats changes, which nothing hears of again but the Observer.
func (tx *Tx) Replay(shards Shards, work func() error) error {
	_ = tx.Lock(shards, nil) // it cannot be interrupted
	defer tx.Unlock()
	tx.details = 0
	err := work()
	tx.finish()
	return err
}

// Replaying reports whether the transaction only repeats records, and so must add no changes of its own.
func (tx *Tx) Replaying() bool { return tx.now == 0 }

// waitFor sends a Tx that has held others up to the back of their line.
func (tx *Tx) waitFor(shard int, interrupt <-chan struct{}) bool {
	lock, owesTurn := &tx.store.shards[shard].lock, tx.heldUp&(1<<shard) != 0
	tx.heldUp &^= 1 << shard
	if (!owesTurn || !lock.hasLine()) && lock.spin(0) {
		return true
	}
	defer tx.pacer.Pace()
	// Once one waiter has found that a holder runs long, the others do not each hold up their loops to find it again.
	stalled, counted := &tx.store.stalled, false
	if stalled.Load() > 0 {
		tx.pacer.Detach()
	}
	taken := lock.wait(interrupt, func() {
		stalled.Add(1)
		counted = true
		tx.pacer.Detach()
	})
	if counted {
		stalled.Add(-1)
	}
	return taken
}

// Commit ends a transaction but keeps its locks. It returns the changes, which
// are good until the next change, and the Commit that must succeed before
// anything that the transaction read or wrote is shown to anyone.
func (tx *Tx) Commit() ([]Change, *Commit) {
	changes := tx.finish()
	var commit *Commit
	if tx.store.options.Log != nil {
		commit = tx.log(changes)
	}
	tx.deliberate = false
	return changes, commit
}

func (tx *Tx) finish() []Change {
	if tx.hold.on {
		tx.endHold()
	}
	if tx.savepoints != 0 {
		panic("store: commit with a savepoint open")
	}
	if tx.observer != nil {
		tx.observer.Committing()
	}
	if len(tx.outgrown) > 0 {
		for _, o := range tx.outgrown {
			o.moveToOwnHeap()
		}
		tx.outgrown = nil
	}
	changes := tx.changes
	if len(changes) > 0 || tx.heldBytes > 0 {
		const maxKeptBytes = 64 << 10
		tx.changes = recycle(changes)
		if tx.heldBytes > maxKeptBytes {
			tx.changes = nil // or its old elements would keep the copies of large values alive
		}
		tx.block, tx.heldBytes = tx.block[:0], 0
	}
	if tx.written != 0 {
		tx.noteFragmentation()
	}
	tx.book()
	tx.written = 0
	return changes
}

func (tx *Tx) log(changes []Change) (commit *Commit) {
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Op.Stored() }) {
		commit = tx.store.options.Log.Append(tx, changes)
	}
	if tx.store.shared {
		return commit // whoever shows a read asks SharedLog.Confirm
	}
	if commit != nil {
		for shards := tx.locked; shards != 0; shards = shards.rest() {
			tx.store.first(shards).pending = commit
		}
		return commit
	}
	return tx.Pending()
}

// Pending is the commit that the locked shards' contents wait for, unless the Log is shared.
func (tx *Tx) Pending() (commit *Commit) {
	for shards := tx.locked; shards != 0; shards = shards.rest() {
		sh := tx.store.first(shards)
		if settled, err := sh.pending.Outcome(); settled && err == nil {
			sh.pending = nil
		}
		commit = commit.Later(sh.pending)
	}
	return commit
}

// recycle empties a buffer for reuse, unless one huge transaction made it.
func recycle[T Change | func()](buffer []T) []T {
	if cap(buffer) > 64 {
		return nil
	}
	return buffer[:0]
}

// Unlock gives up the locks. Any changes must have been committed.
func (tx *Tx) Unlock() {
	tx.heldUp |= tx.store.unlock(tx.locked)
	tx.locked, tx.hold.on = 0, false
}

func (s *Store) unlock(shards Shards) (heldUp Shards) {
	for ; shards != 0; shards = shards.rest() {
		if s.first(shards).lock.unlock() {
			heldUp |= shards &^ shards.rest()
		}
	}
	return heldUp
}

// Detach comes before a long wait, with no lock held.
func (tx *Tx) Detach() { tx.pacer.Detach() }

// Store is the store that the transaction belongs to.
func (tx *Tx) Store() *Store { return tx.store }

// Deliberate reports whether any command of the transaction was prepared with Writes.
func (tx *Tx) Deliberate() bool { return tx.deliberate }

// Locked is the set of shards that the transaction holds.
func (tx *Tx) Locked() Shards { return tx.locked }

// Led is Store.Led as of Lock. Whoever takes a shard away waits for the transactions that hold it.
func (tx *Tx) Led() Shards { return tx.led }

// Select chooses the database that lookups use.
func (tx *Tx) Select(db int) { tx.db = db }

// DB is the selected database.
func (tx *Tx) DB() int { return tx.db }

// Now is the transaction's time in Unix milliseconds.
func (tx *Tx) Now() int64 { return tx.now }

// Packing is the store's current thresholds.
func (tx *Tx) Packing() *Packing { return tx.store.packing.Load() }

// Seed is for objects that hash their elements.
func (tx *Tx) Seed() uint64 { return tx.store.options.Seed }

// bytesPerStep is how much copying counts as one step of Work.
const bytesPerStep = 256

// Work counts steps of about one element each, so that the pacer can pace long commands.
func (tx *Tx) Work(steps int) {
	tx.work += steps
	if tx.work >= 1024 {
		tx.work = 0
		tx.pacer.Pace()
	}
}
