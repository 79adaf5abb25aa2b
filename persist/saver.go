package persist

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gridis/internal/notify"
	"gridis/store"
	"gridis/store/replay"
)

// This file decides when to take a snapshot.

const firstRetry, lastRetry = time.Second, 30 * time.Second

// saves is guarded by Manager.mu.
type saves struct {
	next    *store.Commit // the outcome of the next snapshot, if someone has asked for one
	abandon func()
	counts  map[uint64]int64 // each tenant's count of changes when the last snapshot began
	retryIn time.Duration
	retryAt time.Time
	// memoryBytes is the size of the data at the last attempt. Once much of it has been deleted, another may fit on the disk.
	memoryBytes int64
}

func (s *saves) cancel() {
	if s.abandon != nil {
		s.abandon()
	}
}

// Save asks for a snapshot that has all the writes so far, and returns its outcome.
func (m *Manager) Save() *store.Commit {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.saves.next == nil {
		m.saves.next = store.NewCommit(0)
	}
	notify.Send(m.wakeSaver)
	return m.saves.next
}

func (m *Manager) abandonSave() {
	m.mu.Lock()
	next := m.saves.next
	m.saves.next = nil
	m.mu.Unlock()
	if next != nil {
		next.Settle(errClosed)
	}
}

// Unsaved counts a tenant's changes since the last snapshot began. Every shard must be locked.
func (m *Manager) Unsaved(tx *store.Tx) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return tx.Counts().Changes - m.saves.counts[tx.Store().Number()]
}

// NeedsSave reports whether stopping now would lose changes that the options say to keep.
func (m *Manager) NeedsSave() bool {
	options := m.options.Load()
	m.mu.Lock()
	keepsNothing := m.mode == unlogged
	m.mu.Unlock()
	trouble := m.Trouble()
	return keepsNothing && (options.Log || len(options.SaveRules) > 0) && (trouble == nil || !trouble.Loading) && m.unsaved() > 0
}

func (m *Manager) unsaved() (changes int64) {
	counts, _ := m.countChanges(m.ctx) // it fails only as the Manager closes
	m.mu.Lock()
	defer m.mu.Unlock()
	for number, count := range counts {
		changes += count - m.saves.counts[number]
	}
	return changes
}

func (m *Manager) countChanges(ctx context.Context) (map[uint64]int64, error) {
	counts := map[uint64]int64{}
	for _, s := range m.tenants.All() {
		tx := s.NewTx(replay.Pacer{})
		for i := range store.AllShards.All() {
			if tx.Lock(1<<i, ctx.Done()) != nil {
				return nil, ctx.Err()
			}
			counts[s.Number()] += tx.Counts().Changes
			tx.Unlock()
		}
	}
	return counts, nil
}

func (m *Manager) runSaver() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for told := m.Trouble(); ; {
		select {
		case <-ticker.C:
		case <-m.wakeSaver:
		case <-m.ctx.Done():
			return
		}
		if trouble := m.Trouble(); trouble != nil && trouble.Repaired != nil {
			if err := m.repair(); err != nil {
				m.stop(fmt.Errorf("cannot reload after a failure of the disk: %w", err))
				return
			}
		} else if trouble != told {
			m.tenants.RefreshRoles()
		}
		told = m.Trouble()
		if m.saveDue() {
			m.attemptSave()
			m.tenants.RefreshRoles()
		} else {
			m.resizeReserve()
		}
	}
}

// compactionDue reports whether the log has outgrown both CompactBytes and CompactPercent. It needs m.mu.
func (m *Manager) compactionDue() bool {
	o, s := m.options.Load(), &m.status
	return !s.Saving && s.SaveErr == nil && o.CompactPercent > 0 && s.LogBytes >= max(o.CompactBytes, s.SnapshotBytes/100*o.CompactPercent)
}

func (m *Manager) saveDue() bool {
	const maxSegments = 64 // each start of the server adds one
	options, memoryBytes := m.options.Load(), dataBytes(m.tenants)
	m.mu.Lock()
	asked, age := m.saves.next != nil, time.Since(m.status.SavedAt)
	backingOff := time.Now().Before(m.saves.retryAt) && memoryBytes >= m.saves.memoryBytes/10*9
	mayMakeRoom := m.reserve.Short() && m.status.LogBytes > 0
	needed := m.mode == refused || options.Log != (m.mode == logged) || m.status.SaveErr != nil || m.compactionDue() || mayMakeRoom
	m.mu.Unlock()
	switch {
	case asked || backingOff || needed:
		return asked || !backingOff
	case options.Log:
		return m.log.Segments() > maxSegments
	case !slices.ContainsFunc(options.SaveRules, func(r SaveRule) bool { return r.Age <= age }):
		return false
	}
	changes := m.unsaved()
	return slices.ContainsFunc(options.SaveRules, func(r SaveRule) bool { return r.Age <= age && max(r.Changes, 1) <= changes })
}

func (m *Manager) attemptSave() {
	began := time.Now()
	m.mu.Lock()
	outcome := m.saves.next
	m.saves.next, m.status.Saving, m.status.SaveBegan = nil, true, began
	m.mu.Unlock()

	memoryBytes := dataBytes(m.tenants)
	err := m.reserve.Lend(m.save)
	m.resizeReserve()

	m.mu.Lock()
	m.saves.memoryBytes = memoryBytes
	m.status.Saving, m.status.SaveErr, m.status.SaveTook = false, err, time.Since(began)
	if err == nil {
		m.status.Saves++
		m.status.SavedAt, m.saves.retryIn = time.Now(), 0
	} else {
		m.saves.retryIn = min(max(2*m.saves.retryIn, firstRetry), lastRetry)
	}
	m.saves.retryAt = time.Now().Add(m.saves.retryIn)
	m.updateRefusal()
	m.mu.Unlock()
	if err != nil && m.ctx.Err() == nil {
		m.logger.Error("a snapshot failed, and will be tried again", "error", err)
	}
	if outcome != nil {
		outcome.Settle(err)
	}
}
