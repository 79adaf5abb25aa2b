package persist

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"gridis/persist/batch"
	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/store"
)

// ErrDisk is in every error that a failure of the disk gives a client.
var ErrDisk = errors.New("Gridis cannot write to its data directory") //nolint:staticcheck // a name

var errClosed = errors.New("the server is stopping")

// openBatch is the transactions that have yet to be written. They share a commit, and as a rule a record.
type openBatch struct {
	bytes  []byte
	commit *store.Commit
	start  int  // of the last record
	begun  bool // that record is not sealed
}

func (b *openBatch) seal() {
	if b.begun {
		frame.Seal(b.bytes[b.start:])
		b.begun = false
	}
}

// Recording implements store.Log.
func (k *Keeper) Recording() bool { return k.recording.Load() }

// Append implements store.Log.
func (k *Keeper) Append(tx *store.Tx, changes []store.Change) *store.Commit {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.walk != nil {
		k.walk.Follow(tx.Store(), tx.Locked(), changes)
	}
	switch b := &k.open; {
	case k.mode == unlogged:
		return nil
	case k.mode == refused && !tx.Deliberate():
		return nil // an expiry or an eviction, which the next snapshot will have
	case k.mode == refused:
		// It was let in just before the failure. Our caller holds locks, so the saver tells the tenants.
		k.taint()
		commit := k.newCommit()
		commit.Settle(k.Trouble().Refusal)
		return commit
	default:
		if b.commit == nil {
			b.commit = k.newCommit()
			k.waiting.Store(true)
			k.overdue.Reset(time.Millisecond)
		}
		if !b.begun {
			k.index++
			b.start, b.begun = len(b.bytes), true
			b.bytes = frame.Begin(b.bytes, frame.Record{Kind: frame.Changes, Index: k.index})
		}
		b.bytes = batch.Append(b.bytes, tx.Store().Number(), changes)
		return b.commit
	}
}

func (k *Keeper) newCommit() *store.Commit {
	k.commits++
	return store.NewCommit(k.commits)
}

// Flush has the open batch written now, instead of within a millisecond. Servers
// call it when they run out of requests, so that one write serves many clients
// and no other thread need be woken. It never waits for a sync.
func (k *Keeper) Flush() {
	if !k.waiting.Load() {
		return
	}
	if k.options.Load().Sync == Always || k.snapshotLags() || !k.writing.TryLock() {
		wake(k.wakeWriter)
		return
	}
	k.write()
	k.writing.Unlock()
}

// Sync makes every transaction so far survive a power cut, if there is a log.
func (k *Keeper) Sync() error {
	k.writing.Lock()
	k.write()
	k.writing.Unlock()
	k.unsynced.Store(false)
	if err := k.log.Sync(); err != nil {
		k.writing.Lock()
		k.fail(err, nil)
		k.writing.Unlock()
	}
	if trouble := k.Trouble(); trouble != nil && trouble.Refusal != ErrFull {
		return trouble.Refusal
	}
	return nil
}

func (k *Keeper) snapshotLags() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.walk != nil && k.walk.Lags()
}

func (k *Keeper) runWriter() {
	for {
		select {
		case <-k.wakeWriter:
			// Holding up their commits keeps writers from filling memory with a snapshot's backlog.
			for k.snapshotLags() {
				time.Sleep(200 * time.Microsecond)
			}
			k.writing.Lock()
			k.write()
			k.writing.Unlock()
		case <-k.ctx.Done():
			return
		}
	}
}

func (k *Keeper) runSyncer() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if k.unsynced.Load() && k.options.Load().Sync != Never {
				_ = k.Sync() // a failure is now the Trouble
			}
		case <-k.ctx.Done():
			return
		}
	}
}

// takeBatch needs both locks.
func (k *Keeper) takeBatch() (b openBatch) {
	b, k.open, k.spare = k.open, openBatch{bytes: k.spare}, nil
	k.waiting.Store(false)
	k.overdue.Stop()
	return b
}

// write needs k.writing.
func (k *Keeper) write() {
	const maxSpareBytes = 4 << 20
	k.mu.Lock()
	if k.mode != logged || k.open.commit == nil {
		k.mu.Unlock()
		return
	}
	b, index := k.takeBatch(), k.index
	k.status.LogBytes += int64(len(b.bytes))
	if k.compactionDue() || k.status.LogBytes-k.reservedAt >= disk.ReserveStepBytes {
		wake(k.wakeSaver)
	}
	k.mu.Unlock()

	b.seal()
	sync := k.options.Load().Sync == Always
	if err := k.log.Write(b.bytes, sync); err != nil {
		k.fail(err, b.commit)
		return
	}
	if k.written = index; cap(b.bytes) <= maxSpareBytes {
		k.spare = b.bytes[:0]
	}
	k.unsynced.Store(!sync)
	if k.reserve.Short() {
		k.mu.Lock()
		k.reviewRefusal()
		k.mu.Unlock()
	}
	b.commit.Settle(nil)
}

// fail refuses writes until a snapshot has succeeded, since a file that has
// failed cannot be trusted again. lost may be nil. It needs k.writing.
func (k *Keeper) fail(cause error, lost *store.Commit) {
	refusal := refusalFor(cause)
	slog.Error("refusing writes until a snapshot succeeds", "error", cause)
	k.log.Close()
	k.mu.Lock()
	k.mode = refused
	k.alterTrouble(func(t *Trouble) { t.Refusal, t.MayFree = refusal, false })
	unwritten := slices.DeleteFunc([]*store.Commit{lost, k.takeBatch().commit}, func(c *store.Commit) bool { return c == nil })
	if len(unwritten) > 0 {
		k.taint()
	}
	k.saves.cancel()
	k.mu.Unlock()
	wake(k.wakeSaver)
	for _, commit := range unwritten {
		commit.Settle(refusal)
	}
}

func refusalFor(cause error) error {
	return fmt.Errorf("%w, and refuses writes until it can: %w", ErrDisk, cause)
}

// taint needs k.mu.
func (k *Keeper) taint() {
	k.tainted = true
	k.alterTrouble(func(t *Trouble) {
		if t.Repaired == nil {
			t.Repaired = make(chan struct{})
		}
	})
	k.saves.cancel()
	wake(k.wakeSaver)
}

// alterTrouble needs k.mu.
func (k *Keeper) alterTrouble(alter func(*Trouble)) {
	var t Trouble
	if old := k.Trouble(); old != nil {
		t = *old
	}
	alter(&t)
	if t.Loading || t.Repaired != nil || t.Refusal != nil {
		k.trouble.Store(&t)
	} else {
		k.trouble.Store(nil)
	}
}
