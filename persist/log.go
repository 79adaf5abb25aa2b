package persist

import (
	"errors"
	"time"

	"gridis/internal/notify"
	"gridis/persist/batch"
	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/store"
)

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
func (m *Manager) Recording() bool { return m.recording.Load() }

// Append implements store.Log.
func (m *Manager) Append(tx *store.Tx, changes []store.Change) *store.Commit {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.walk != nil {
		m.walk.Follow(tx.Store(), tx.Locked(), changes)
	}
	switch b := &m.open; {
	case m.mode == unlogged:
		return nil
	case m.mode == refused && !tx.Deliberate():
		return nil // an expiry or an eviction, which the next snapshot will have
	case m.mode == refused:
		// The write was admitted just before the disk failed, and is already in memory. Our caller holds shard locks,
		// so the saver's goroutine refreshes the tenants' roles and reloads.
		m.markDirty()
		commit := m.newCommit()
		commit.Settle(m.Trouble().Refusal)
		return commit
	default:
		if b.commit == nil {
			b.commit = m.newCommit()
			m.waiting.Store(true)
			m.overdue.Reset(time.Millisecond)
		}
		if !b.begun {
			m.index++
			b.start, b.begun = len(b.bytes), true
			b.bytes = frame.Begin(b.bytes, frame.Record{Kind: frame.Changes, Index: m.index})
		}
		b.bytes = batch.Append(b.bytes, tx.Store().Number(), changes)
		return b.commit
	}
}

func (m *Manager) newCommit() *store.Commit {
	m.commits++
	return store.NewCommit(m.commits)
}

// Flush has the open batch written now, instead of within a millisecond. Servers
// call it when they run out of requests, so that one write serves many clients
// and no other thread need be woken. It never waits for a sync.
func (m *Manager) Flush() {
	if !m.waiting.Load() {
		return
	}
	if m.options.Load().Sync == Always || m.snapshotLags() || !m.writing.TryLock() {
		notify.Send(m.wakeWriter)
		return
	}
	m.write()
	m.writing.Unlock()
}

// Sync makes every transaction so far survive a power cut, if there is a log.
func (m *Manager) Sync() error {
	m.writing.Lock()
	m.write()
	m.writing.Unlock()
	m.unsynced.Store(false)
	if err := m.log.Sync(); err != nil {
		m.writing.Lock()
		m.fail(err, nil)
		m.writing.Unlock()
	}
	if trouble := m.Trouble(); trouble != nil && trouble.Refusal != ErrFull {
		return trouble.Refusal
	}
	return nil
}

func (m *Manager) snapshotLags() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.walk != nil && m.walk.Lags()
}

func (m *Manager) runWriter() {
	for {
		select {
		case <-m.wakeWriter:
			// Holding up their commits keeps writers from filling memory with a snapshot's backlog.
			for m.snapshotLags() {
				time.Sleep(200 * time.Microsecond)
			}
			m.writing.Lock()
			m.write()
			m.writing.Unlock()
		case <-m.ctx.Done():
			return
		}
	}
}

func (m *Manager) runSyncer() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if m.unsynced.Load() && m.options.Load().Sync != Never {
				_ = m.Sync() // Trouble reports any failure
			}
		case <-m.ctx.Done():
			return
		}
	}
}

// takeBatch removes the open batch, and starts an empty one. It needs m.writing and m.mu.
func (m *Manager) takeBatch() (b openBatch) {
	b, m.open, m.spare = m.open, openBatch{bytes: m.spare}, nil
	m.waiting.Store(false)
	m.overdue.Stop()
	return b
}

// write writes the open batch to the log, and settles its commit. It needs m.writing.
func (m *Manager) write() {
	const maxSpareBytes = 4 << 20
	m.mu.Lock()
	if m.mode != logged || m.open.commit == nil {
		m.mu.Unlock()
		return
	}
	b, index := m.takeBatch(), m.index
	m.status.LogBytes += int64(len(b.bytes))
	if m.compactionDue() || m.status.LogBytes-m.reservedAt >= disk.ReserveStepBytes {
		notify.Send(m.wakeSaver)
	}
	m.mu.Unlock()

	b.seal()
	sync := m.options.Load().Sync == Always
	if err := m.log.Write(b.bytes, sync); err != nil {
		m.fail(err, b.commit)
		return
	}
	m.written = index
	if cap(b.bytes) <= maxSpareBytes {
		m.spare = b.bytes[:0]
	}
	m.unsynced.Store(!sync)
	if m.reserve.Short() {
		m.mu.Lock()
		m.updateRefusal()
		m.mu.Unlock()
	}
	b.commit.Settle(nil)
}
