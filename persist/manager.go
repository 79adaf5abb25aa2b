// Package persist keeps a single node's data on disk: a snapshot, and a log of
// the transactions since. docs/storage.md says what that promises.
//
// Locks are taken in this order: shards, Manager.writing, Manager.mu, a snapshot.Walk's.
package persist

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"gridis/internal/notify"
	"gridis/persist/batch"
	"gridis/persist/disk"
	"gridis/persist/snapshot"
	"gridis/persist/wal"
)

// SyncPolicy says when the log is made to survive a power cut.
type SyncPolicy uint8

// The policies.
const (
	EverySecond SyncPolicy = iota
	Always
	Never
)

// SaveRule asks for a snapshot once the last is Age old, and there have been at least Changes since.
type SaveRule struct {
	Age     time.Duration
	Changes int64
}

// Options may change while a Manager runs.
type Options struct {
	Log  bool
	Sync SyncPolicy
	// SaveRules hold only without a log, which is instead compacted once it is
	// both CompactBytes long and CompactPercent of the snapshot. A percent of 0 is never.
	SaveRules      []SaveRule
	CompactBytes   int64
	CompactPercent int64
	Databases      int
	// StopOnSaveError refuses writes while there is no log and snapshots fail.
	StopOnSaveError bool
}

// Tenants is the data that a Manager saves and loads.
type Tenants interface {
	batch.Stores
	// RefreshRoles tells the tenants that the Manager's Trouble has changed, and with it what they may read and write.
	RefreshRoles()
	// DefinitionsReloaded is called after shared definitions have been installed from the disk.
	DefinitionsReloaded() error
}

// A mode says what becomes of a transaction.
type mode uint8

const (
	unlogged mode = iota // it is committed at once
	logged
	held    // it will be logged, once the snapshot that the log starts from is safe
	refused // the disk has failed
)

// Manager writes a single node's log and snapshots, and loads them. It is the store.Log of every tenant.
type Manager struct {
	logger    *slog.Logger
	dir       disk.Dir
	reserve   *disk.Reserve
	tenants   Tenants
	options   atomic.Pointer[Options]
	trouble   atomic.Pointer[Trouble]
	recording atomic.Bool
	waiting   atomic.Bool // there is a batch to write

	mu      sync.Mutex
	mode    mode
	open    openBatch
	index   uint64 // of the last record begun
	commits uint64
	walk    *snapshot.Walk
	dirty   bool // memory holds a write that was refused
	overdue *time.Timer
	saves   saves
	status  Status
	// reservedAt is the size of the log when the disk reserve was last resized.
	reservedAt int64

	writing sync.Mutex
	log     *wal.Log
	written uint64 // the index of the last record that was acknowledged
	spare   []byte

	unsynced              atomic.Bool
	wakeWriter, wakeSaver chan struct{}
	ctx                   context.Context
	stop                  context.CancelCauseFunc
	workers               sync.WaitGroup
}

// New returns a Manager that is Loading. It must be opened, loaded and closed.
func New(dir disk.Dir, options Options, logger *slog.Logger) *Manager {
	m := &Manager{dir: dir, logger: logger, reserve: disk.NewReserve(dir), wakeWriter: make(chan struct{}, 1), wakeSaver: make(chan struct{}, 1)}
	m.options.Store(&options)
	m.trouble.Store(&Trouble{Loading: true})
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	m.overdue = time.AfterFunc(time.Hour, func() { notify.Send(m.wakeWriter) })
	return m
}

// Configure changes the options. A log that is switched on starts from the next snapshot.
func (m *Manager) Configure(options Options) {
	m.options.Store(&options)
	m.mu.Lock()
	m.updateRefusal()
	m.mu.Unlock()
	notify.Send(m.wakeSaver)
}

// Broken is closed if the Manager can no longer make memory agree with the disk. Close then says why.
func (m *Manager) Broken() <-chan struct{} { return m.ctx.Done() }

// Status is what INFO shows.
type Status struct {
	Saving, SaveWanted      bool
	Saves                   int64
	SaveBegan               time.Time // of the last attempt
	SavedAt                 time.Time
	SaveTook                time.Duration
	SaveErr                 error // of the last attempt
	SnapshotBytes, LogBytes int64
	LoadedBytes             int64
	UnwrittenBytes          int // of the log, on a single node
}

// Status returns the current sizes of the files, and how the last snapshot went.
func (m *Manager) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := m.status
	status.SaveWanted, status.UnwrittenBytes = m.saves.next != nil, len(m.open.bytes)
	return status
}

// AbortLoad makes a Load that is under way give up. Only Close may follow.
func (m *Manager) AbortLoad() { m.stop(errClosed) }

// Close abandons any snapshot under way, and syncs the log. No transaction may follow.
func (m *Manager) Close() error {
	m.stop(errClosed)
	m.workers.Wait()
	m.overdue.Stop()
	m.abandonSave()
	if m.log == nil {
		return nil
	}
	defer m.log.Close()
	if cause := context.Cause(m.ctx); cause != errClosed {
		return cause
	}
	return m.Sync()
}
