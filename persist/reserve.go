package persist

import (
	"fmt"

	"gridis/persist/batch"
)

// This file maintains the disk space that is reserved, so that data can still be deleted when the disk is full.

// ErrFull refuses the writes that add data while the disk's reserve is short.
var ErrFull = fmt.Errorf("%w, because the disk is full: make room on it, or delete keys or tenants", ErrDisk)

// MemoryBytes is the memory that the data of all tenants takes.
func MemoryBytes(stores batch.Stores) (bytes int64) {
	for _, s := range stores.All() {
		bytes += s.Account().Used()
	}
	return bytes
}

// NextSnapshotBytes estimates the size of a snapshot, which as a rule is no larger than the files that it replaces, or than the data in memory.
func (s Status) NextSnapshotBytes(stores batch.Stores) int64 {
	return min(s.SnapshotBytes+s.LogBytes, MemoryBytes(stores))
}

// resizeReserve brings the reserve to the size that the data needs now.
func (m *Manager) resizeReserve() {
	m.mu.Lock()
	status := m.status
	m.reservedAt = status.LogBytes
	m.mu.Unlock()
	m.reserve.Resize(status.NextSnapshotBytes(m.tenants))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.updateRefusal()
}

// updateRefusal works out whether writes must be refused because the disk is full or snapshots fail. It does nothing
// while the log has failed or is being restarted. It needs m.mu.
func (m *Manager) updateRefusal() {
	var refusal error
	switch o := m.options.Load(); {
	case m.mode == refused || m.mode == held:
		return
	case m.mode == logged && m.reserve.Short():
		refusal = ErrFull
	case m.mode == unlogged && m.status.SaveErr != nil && o.StopOnSaveError && (o.Log || len(o.SaveRules) > 0):
		refusal = refusalFor(m.status.SaveErr) // without a log, only a snapshot would keep the writes
	}
	if old := m.Trouble(); refusal == ErrFull && (old == nil || old.Refusal != ErrFull) {
		m.logger.Error("the disk is full, so writes that add data are refused")
	}
	m.alterTrouble(func(t *Trouble) { t.Refusal, t.MayFree = refusal, refusal != nil })
}
