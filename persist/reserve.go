package persist

import (
	"fmt"

	"gridis/persist/batch"
)

// This file maintains the disk space that is reserved, so that data can still be deleted when the disk is full.

// ErrFull refuses the writes that add data while the disk's reserve is short.
var ErrFull = fmt.Errorf("%w, because the disk is full: make room on it, or delete keys or tenants", ErrDisk)

// dataBytes is the memory that the data of all tenants takes.
func dataBytes(stores batch.Stores) (bytes int64) {
	for _, s := range stores.All() {
		bytes += s.Account().Used()
	}
	return bytes
}

// NextSnapshotBytes estimates the size of a snapshot, which as a rule is no larger than the files that it replaces, or than the data in memory.
func (s Status) NextSnapshotBytes(stores batch.Stores) int64 {
	return min(s.SnapshotBytes+s.LogBytes, dataBytes(stores))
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
