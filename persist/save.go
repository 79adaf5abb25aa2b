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
	from     mode  // the Manager's, at that moment
	logBytes int64 // of the log that the snapshot replaces
}

// save takes a snapshot, and drops the part of the log that it replaces. It is also how a log starts.
func (m *Manager) save() error {
	ctx, cancel := context.WithCancel(m.ctx)
	defer cancel()
	m.mu.Lock()
	m.saves.abandon = cancel
	if m.dirty {
		cancel()
	}
	m.mu.Unlock()
	wantLog := m.options.Load().Log
	file, err := snapshot.Create(m.dir, snapshot.Prefix)
	if err != nil {
		return err
	}
	defer file.Discard()

	var c cut
	if c.Segment, err = m.prepareLog(wantLog); err != nil {
		return err
	}
	m.recording.Store(true)
	// Counting takes every shard's lock, so afterwards no transaction is still running that
	// began before recording was on.
	counts, err := m.countChanges(ctx)
	if err == nil {
		err = m.walkTo(ctx, file, &c, wantLog)
	}
	if err == nil {
		err = m.publish(file, &c)
	}
	m.settle(&c, wantLog, err)
	if err != nil {
		return err
	}
	m.mu.Lock()
	m.saves.counts, m.status.SnapshotBytes = counts, file.Size()
	m.status.LogBytes -= c.logBytes
	m.mu.Unlock()
	return m.log.RemoveBefore(c.Segment)
}

// prepareLog returns the first segment that will hold records from after the snapshot.
// It exists even if no log is wanted, so that a load can tell when it has been lost.
func (m *Manager) prepareLog(wantLog bool) (segment uint64, err error) {
	// The slow parts come first, so that writers are held up for only one short sync.
	if err := m.log.Prepare(); err != nil || !wantLog {
		return m.log.Segment() + 1, err
	}
	_ = m.Sync() // after a failure there is nothing left to sync
	m.writing.Lock()
	defer m.writing.Unlock()
	if err := m.log.Rotate(); err != nil {
		m.fail(err, nil)
		return 0, err
	}
	return m.log.Segment(), nil
}

func (m *Manager) walkTo(ctx context.Context, file *snapshot.Writer, c *cut, wantLog bool) error {
	// A tenant that was just created may be both listed here and seen by Follow. Copying it twice does no harm.
	m.mu.Lock()
	walk := snapshot.NewWalk(m.tenants.All(), batch.AllShards, true)
	m.walk = walk
	m.mu.Unlock()
	return walk.Run(ctx, file.Add, func(whole func() bool) bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		if ctx.Err() != nil || !whole() {
			return false
		}
		m.open.seal()
		if m.mode != logged {
			m.index++ // so that no record from before can follow this snapshot
		}
		c.Index, c.from, c.logBytes = m.index, m.mode, m.status.LogBytes
		m.walk = nil
		if wantLog && m.mode != logged {
			m.mode = held
		}
		return true
	})
}

func (m *Manager) publish(file *snapshot.Writer, c *cut) error {
	if c.from == logged {
		// Once this lock is ours, all that the snapshot shows has been written or refused.
		m.writing.Lock()
		m.write()
		written := m.written
		m.writing.Unlock()
		if written < c.Index {
			return errors.New("the log failed during the snapshot")
		}
	}
	if err := file.End(c.Mark); err != nil {
		return err
	}
	return file.Publish()
}

// settle picks the mode that follows a snapshot, whether that succeeded or not, and releases or fails
// the writes held during it.
func (m *Manager) settle(c *cut, wantLog bool, err error) {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.mu.Lock()
	m.walk = nil
	var released *store.Commit
	switch {
	case err == nil && m.mode == held:
		m.mode, m.written = logged, c.Index
	case err == nil && !wantLog && !m.dirty:
		m.mode, m.written, released = unlogged, c.Index, m.takeBatch().commit
		m.log.Close()
	case m.mode == held && c.from == unlogged:
		m.mode, released = unlogged, m.takeBatch().commit
	}
	failed := m.mode == held
	if err == nil {
		m.status.SaveErr = nil
	}
	m.updateRefusal()
	m.recording.Store(m.mode != unlogged)
	m.mu.Unlock()
	if failed {
		m.fail(fmt.Errorf("taking a snapshot: %w", err), nil)
	} else if released != nil {
		released.Settle(nil)
	}
	m.write()
}
