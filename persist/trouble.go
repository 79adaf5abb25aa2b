package persist

import (
	"errors"
	"fmt"
	"slices"

	"gridis/internal/notify"
	"gridis/store"
)

// Trouble is why a Manager's tenants cannot be used as usual.
type Trouble struct {
	// Loading says that the data is still to be read for the first time.
	Loading bool
	// Repaired, if not nil, says that memory holds writes that were refused. It is closed once
	// a reload has removed them.
	Repaired chan struct{}
	// Refusal, if not nil, is why writes are refused.
	Refusal error
	// MayFree exempts from the Refusal those writes that add no data, so that they can free the disk.
	MayFree bool
	// Unavailable, if not nil, is why every command that needs the data is refused.
	Unavailable error
}

// Trouble is nil while all is well.
func (m *Manager) Trouble() *Trouble { return m.trouble.Load() }

// ErrDisk is in every error that a failure of the disk gives a client.
var ErrDisk = errors.New("Gridis cannot write to its data directory") //nolint:staticcheck // a name

func refusalFor(cause error) error {
	return fmt.Errorf("%w, and refuses writes until it can: %w", ErrDisk, cause)
}

// fail refuses writes until a snapshot has succeeded, since a file that has
// failed cannot be trusted again. lost may be nil. It needs m.writing.
func (m *Manager) fail(cause error, lost *store.Commit) {
	refusal := refusalFor(cause)
	m.logger.Error("refusing writes until a snapshot succeeds", "error", cause)
	m.log.Close()
	m.mu.Lock()
	m.mode = refused
	m.alterTrouble(func(t *Trouble) { t.Refusal, t.MayFree = refusal, false })
	unwritten := slices.DeleteFunc([]*store.Commit{lost, m.takeBatch().commit}, func(c *store.Commit) bool { return c == nil })
	if len(unwritten) > 0 {
		m.markDirty()
	}
	m.saves.cancel()
	m.mu.Unlock()
	notify.Send(m.wakeSaver)
	for _, commit := range unwritten {
		commit.Settle(refusal)
	}
}

// markDirty notes that memory holds a refused write, and wakes the saver to repair that. It needs m.mu.
func (m *Manager) markDirty() {
	m.dirty = true
	m.alterTrouble(func(t *Trouble) {
		if t.Repaired == nil {
			t.Repaired = make(chan struct{})
		}
	})
	m.saves.cancel()
	notify.Send(m.wakeSaver)
}

// alterTrouble publishes a changed copy of the Trouble, or nil if nothing is wrong any more. It needs m.mu.
func (m *Manager) alterTrouble(alter func(*Trouble)) {
	var t Trouble
	if old := m.Trouble(); old != nil {
		t = *old
	}
	alter(&t)
	if t.Loading || t.Repaired != nil || t.Refusal != nil {
		m.trouble.Store(&t)
	} else {
		m.trouble.Store(nil)
	}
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
