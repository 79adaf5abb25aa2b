package persist

import (
	"context"
	"errors"
	"fmt"

	"gridis/persist/batch"
	"gridis/persist/snapshot"
	"gridis/store"
)

// A cut is the place in the log at which a snapshot ends.
type cut struct {
	snapshot.Mark
	made     bool
	commit   *store.Commit // of the last transaction that it shows, if that has yet to be written
	from     mode
	logBytes int64
}

// save takes a snapshot, and drops the part of the log that it replaces. It is also how a log starts.
func (k *Keeper) save() error {
	ctx, cancel := context.WithCancel(k.ctx)
	defer cancel()
	k.mu.Lock()
	if k.saves.abandon = cancel; k.tainted {
		cancel()
	}
	k.mu.Unlock()
	wantLog := k.options.Load().Log
	file, err := snapshot.Create(k.dir, snapshot.Prefix)
	if err != nil {
		return err
	}
	defer file.Discard()

	var c cut
	if c.Segment, err = k.prepareLog(wantLog); err != nil {
		return err
	}
	k.recording.Store(true)
	// Counting takes every lock, so afterwards no transaction is left that began before the recording.
	counts, err := k.countChanges(ctx)
	if err == nil {
		err = k.walkTo(ctx, file, &c, wantLog)
	}
	if err == nil {
		err = k.publish(file, &c)
	}
	k.settle(&c, wantLog, err)
	if err != nil {
		return err
	}
	k.mu.Lock()
	k.saves.counts, k.status.SnapshotBytes = counts, file.Size()
	k.status.LogBytes -= c.logBytes
	k.mu.Unlock()
	return k.log.RemoveBefore(c.Segment)
}

// prepareLog returns the first segment that will hold records from after the snapshot.
// It exists even if no log is wanted, so that a load can tell when it has been lost.
func (k *Keeper) prepareLog(wantLog bool) (segment uint64, err error) {
	// The slow parts come first, so that writers are held up for only one short sync.
	if err := k.log.Prepare(); err != nil || !wantLog {
		return k.log.Segment() + 1, err
	}
	_ = k.Sync() // after a failure there is nothing left to sync
	k.writing.Lock()
	defer k.writing.Unlock()
	if err := k.log.Rotate(); err != nil {
		k.fail(err, nil)
		return 0, err
	}
	return k.log.Segment(), nil
}

func (k *Keeper) walkTo(ctx context.Context, file *snapshot.Writer, c *cut, wantLog bool) error {
	// A tenant that is listed may be new enough for Follow to see it made as well, which does no harm.
	k.mu.Lock()
	walk := snapshot.NewWalk(k.tenants.All(), batch.Whole, true)
	k.walk = walk
	k.mu.Unlock()
	return walk.Run(ctx, file.Add, func(whole func() bool) bool {
		k.mu.Lock()
		defer k.mu.Unlock()
		if ctx.Err() != nil || !whole() {
			return false
		}
		k.open.seal()
		if k.mode != logged {
			k.index++ // so that no record from before can follow this snapshot
		}
		c.Index, c.made, c.commit, c.from, c.logBytes = k.index, true, k.open.commit, k.mode, k.status.LogBytes
		if k.walk = nil; wantLog && k.mode != logged {
			k.mode = held
		}
		return true
	})
}

func (k *Keeper) publish(file *snapshot.Writer, c *cut) error {
	if c.from == logged {
		// Once this lock is ours, all that the snapshot shows has been written or refused.
		k.writing.Lock()
		k.write()
		written := k.written
		k.writing.Unlock()
		if written < c.Index {
			return errors.New("the log failed during the snapshot")
		}
	}
	if err := file.End(c.Mark); err != nil {
		return err
	}
	return file.Publish()
}

// settle ends the mode that a snapshot has brought about.
func (k *Keeper) settle(c *cut, wantLog bool, err error) {
	k.writing.Lock()
	defer k.writing.Unlock()
	k.mu.Lock()
	k.walk = nil
	var released *store.Commit
	switch {
	case err == nil && k.mode == held:
		k.mode, k.written = logged, c.Index
	case err == nil && !wantLog && !k.tainted:
		k.mode, k.written, released = unlogged, c.Index, k.takeBatch().commit
		k.log.Close()
	case k.mode == held && c.from == unlogged:
		k.mode, released = unlogged, k.takeBatch().commit
	}
	failed := k.mode == held
	if err == nil {
		k.status.SaveErr = nil
	}
	k.reviewRefusal()
	k.recording.Store(k.mode != unlogged)
	k.mu.Unlock()
	if failed {
		k.fail(fmt.Errorf("taking a snapshot: %w", err), nil)
	} else if released != nil {
		released.Settle(nil)
	}
	k.write()
}
