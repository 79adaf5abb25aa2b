package instance

import (
	"errors"
	"time"

	"gridis/conf"
	"gridis/persist"
	"gridis/store"
	"gridis/tenant"
)

// This file joins the instance to its disk.

// Saver takes a server's snapshots and reports on its files: a persist.Manager, or in a cluster the Member.
type Saver interface {
	// Save asks for a snapshot that has all the writes so far, and returns its outcome.
	Save() *store.Commit
	Saves() persist.Status
	// Trouble is nil while all is well.
	Trouble() *persist.Trouble
}

// ErrMemoryOnly refuses to turn on persistence in a server that has no data directory, whose next
// start would load nothing.
var ErrMemoryOnly = errors.New(`the server was started with --save "" and --appendonly no, so it has no data directory`)

func persistOptions(s *conf.Settings) persist.Options {
	options := persist.Options{
		Log:          s.AppendOnly,
		Sync:         map[string]persist.SyncPolicy{"always": persist.Always, "no": persist.Never}[s.AppendSync],
		CompactBytes: int64(s.CompactBytes), CompactPercent: int64(s.CompactPercent),
		Databases: s.Databases, StopOnSaveError: s.StopOnSaveError,
	}
	for _, rule := range s.Save {
		options.SaveRules = append(options.SaveRules, persist.SaveRule{Age: time.Duration(rule.Seconds) * time.Second, Changes: rule.Changes})
	}
	return options
}

// storedTenants implements persist.Tenants.
type storedTenants struct {
	tenant.Stores
	instance *Instance
}

func (s storedTenants) RefreshRoles()              { s.instance.Tenants.RefreshRoles() }
func (s storedTenants) DefinitionsReloaded() error { return s.instance.ConfigureUsers() }

// managerSaver implements Saver.
type managerSaver struct{ *persist.Manager }

func (m managerSaver) Saves() persist.Status { return m.Status() }

// role says which of a tenant's shards may be read, and which of those written by its timers.
func (in *Instance) role(t *tenant.Tenant) (readable, writable store.Shards) {
	served := in.Cluster.Led(t)
	switch trouble := in.Trouble(); {
	case trouble == nil:
		return served, served
	case trouble.Loading || trouble.Repaired != nil:
		return 0, 0
	}
	return served, 0
}

// Trouble says why the data cannot be used as usual. It is nil while all is well.
func (in *Instance) Trouble() *persist.Trouble {
	switch {
	case in.Saver != nil:
		return in.Saver.Trouble()
	case in.loaded.Load():
		return nil
	}
	return &persist.Trouble{Loading: true}
}

// Load reads a single node's stored keys. Until it returns, commands that need them are answered LOADING.
// If nothing is stored yet it calls fill instead, which may write to the tenants as a replay does.
func (in *Instance) Load(fill func() error) error {
	if in.Persistence != nil {
		return in.Persistence.Load(fill)
	}
	if err := fill(); err != nil {
		return err
	}
	in.loaded.Store(true)
	in.Tenants.RefreshRoles()
	return nil
}

// AbortLoad makes Load give up reading the stored keys. Only Close may follow.
func (in *Instance) AbortLoad() {
	if in.Persistence != nil {
		in.Persistence.AbortLoad()
	}
}

// Broken is closed if the instance can serve no more. Close then says why.
func (in *Instance) Broken() <-chan struct{} {
	if in.Persistence == nil {
		return nil
	}
	return in.Persistence.Broken()
}

// Flush writes the log's open batch now. The server calls it when it has no more requests to run.
func (in *Instance) Flush() {
	if in.Persistence != nil {
		in.Persistence.Flush()
	}
}

// Sync returns once the log is on disk. A member's always is, by the time that a write is answered.
func (in *Instance) Sync() error {
	if in.Persistence == nil {
		return nil
	}
	return in.Persistence.Sync()
}

// SaveForShutdown takes a snapshot if stopping now would lose what the settings say to keep.
func (in *Instance) SaveForShutdown() error {
	if in.Persistence == nil || !in.Persistence.NeedsSave() {
		return nil
	}
	return in.Persistence.Save().Wait()
}
