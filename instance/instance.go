// Package instance is the state of one server: its settings, its tenants, and where their data is kept.
// It runs no commands, and knows nothing of who sends them.
package instance

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"gridis/conf"
	"gridis/internal/skew"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/scheduler"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// RedisVersion is the version that clients are told, so that they use the features that it has.
const RedisVersion = "8.8.0"

// Options configures an Instance.
type Options struct {
	Settings *conf.Settings
	Version  string
	Commands *acl.Catalog
	// Timers returns the factory for the runners of a tenant's timers.
	Timers func(*tenant.Tenant) scheduler.NewRunner
	// At most one of these is given. With none, a commit is immediate.
	Dir    disk.Dir
	Member Member
	Log    store.Log
	// Logger takes its messages. Nil is slog's default.
	Logger *slog.Logger
	// Clock gives the date. Nil is the system's.
	Clock *skew.Clock
	// CheckTLS, if not nil, can refuse a CONFIG SET of the TLS settings, as when the files that they name are no pair.
	CheckTLS func(*conf.Settings) error
}

// Instance is safe for concurrent use.
type Instance struct {
	Tenants     *tenant.Registry
	Cluster     Cluster
	Persistence *persist.Manager // nil without a Dir
	Saver       Saver            // Persistence or the Member, or nil
	Logger      *slog.Logger
	Clock       *skew.Clock
	Version     string
	Started     time.Time
	RunID       string
	// LoopWork gives the totals of the event loops. It is nil until a server has started them.
	LoopWork atomic.Pointer[func() (polls int64, busy time.Duration)]

	loaded     atomic.Bool    // with no Saver, Load has succeeded
	started    *conf.Settings // the settings at startup
	settings   atomic.Pointer[conf.Settings]
	settingsMu sync.Mutex // orders changes of settings, and guards each Tenant.Overrides

	checkTLS func(*conf.Settings) error
	shutdown chan bool
	callers  callers
}

// New starts an instance, which must be loaded and closed.
func New(options Options) (*Instance, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	var runID [20]byte
	rand.Read(runID[:])
	in := &Instance{
		Cluster:  standalone{},
		Version:  options.Version,
		Logger:   options.Logger,
		Clock:    options.Clock,
		Started:  time.Now(),
		RunID:    hex.EncodeToString(runID[:]),
		started:  options.Settings,
		checkTLS: options.CheckTLS,
		shutdown: make(chan bool, 1),
	}
	in.settings.Store(options.Settings)
	in.callers.ctx, in.callers.stop = context.WithCancel(context.Background())
	open := in.ConfigureUsers
	switch {
	case options.Dir != nil:
		in.Persistence = persist.New(options.Dir, persistOptions(options.Settings), in.Logger)
		options.Log, in.Saver = in.Persistence, managerSaver{in.Persistence}
		open = func() error { return in.Persistence.Open(storedTenants{in.Tenants.Stores(), in}) }
	case options.Member != nil:
		in.Cluster, options.Log, in.Saver = member{options.Member}, options.Member, options.Member
	}
	in.Tenants = tenant.NewRegistry(tenant.RegistryOptions{
		Log: options.Log, Logger: in.Logger, Clock: in.Clock, Role: in.role, Commands: options.Commands,
		Prepare: func(t *tenant.Tenant) { in.prepare(t, options.Timers(t)) },
	})
	maxMemory := int64(options.Settings.MaxMemory)
	if err := cmp.Or(open(), in.Tenants.CheckMaxMemory(maxMemory)); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	in.Tenants.SetMaxMemory(int64(in.Settings().DataBytes()))
	in.Tenants.SetLimits(sharedLimits(in.Settings()))
	return in, nil
}

// prepare gives a new tenant what it needs from the server.
func (in *Instance) prepare(t *tenant.Tenant, newRunner scheduler.NewRunner) {
	t.Lua = scripting.New(scripting.Options{
		Budget: t.ScriptBudget(), Log: in.Logger.With("tenant", t.Name), RedisVersion: RedisVersion, Share: in.Cluster.scriptSharer(t),
		BeginBusy: func(reason error) (end func()) { return in.Cluster.BeginBusy(t, reason) },
	})
	t.Store.Keep(store.Sort{Name: settingSort, Shared: true, Definitions: &storedSettings{instance: in, tenant: t}})
	t.Timers.Env = scheduler.Env{NewRunner: newRunner, Now: in.Clock.Now, Member: in.Cluster.name()}
	t.Configure(tenantOptions(in.Settings()))
	t.Store.SetPolicy(policyOf(in.Settings()))
}

// RequestShutdown sends to ShutdownRequested. Only the first request counts.
func (in *Instance) RequestShutdown(save bool) {
	select {
	case in.shutdown <- save:
	default:
	}
}

// ShutdownRequested tells the instance's owner to stop the server, and whether to SaveForShutdown once the clients are gone.
func (in *Instance) ShutdownRequested() <-chan bool { return in.shutdown }

// Close stops background work, syncs the log and frees all data. Every connection must have been closed.
func (in *Instance) Close() (err error) {
	in.StopCallers()
	in.Tenants.Stop()
	if in.Persistence != nil {
		err = in.Persistence.Close()
	}
	in.Tenants.Close()
	return err
}
