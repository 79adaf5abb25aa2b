// Package tenant holds the tenants. Each has its own users, quotas, store, channels, scripts, timers and statistics.
package tenant

import (
	"sync/atomic"
	"time"

	"gridis/internal/skew"
	"gridis/pubsub"
	"gridis/pubsub/journal"
	"gridis/pubsub/keyspace"
	"gridis/pubsub/tracking"
	"gridis/query"
	"gridis/query/mapevent"
	"gridis/scheduler"
	"gridis/scripting"
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/ledger"
	"gridis/store/replay"
	"gridis/store/stream"
	"gridis/tenant/acl"
	"gridis/tenant/backlog"
	"gridis/tenant/cursor"
	"gridis/tenant/export"
	"gridis/tenant/fence"
	"gridis/tenant/hotkeys"
	"gridis/tenant/intent"
	"gridis/tenant/mark"
	"gridis/tenant/near"
	"gridis/tenant/upstream"
)

// Options are the settings that a tenant may change while it runs.
type Options struct {
	Packing store.Packing
	// BusyMilliseconds is how long a script runs before other commands are refused. 0 is for ever.
	BusyMilliseconds int
	// SlowAfter is how long a command must take to be remembered as slow. Negative is never.
	SlowAfter     time.Duration
	SlowlogLength int
	// SpikeAfter is the same for Latency, where 0 is never.
	SpikeAfter     time.Duration
	KeyspaceEvents string
	TrackingKeys   int
	DenialsKept    int
	// AllChannels says that a new user may use every channel, instead of none.
	AllChannels bool

	Timers scheduler.Options
	// TimerJournalBytes is also the size of the journal of members.
	TimerJournalBytes int
	EventValueBytes   int
}

// Tenant shares nothing with any other.
type Tenant struct {
	Name     string
	Users    *acl.Users
	Throttle Throttle
	Store    *store.Store
	Channels pubsub.Hub
	Journals *journal.Set
	Timers   *scheduler.Scheduler
	Watches  Watches
	Keysets  query.Registry
	// Replies has those that ONCE keeps, by their tokens.
	Replies  ledger.Ledger
	Cursors  cursor.Table
	Takers   Takers
	Waiters  Waiters
	Fences   fence.Table
	Intents  *intent.Book
	Busy     Busy
	Tracking *tracking.Table
	Pause    Pause
	Lua      *scripting.Runtime
	Monitors Monitors
	Slowlog  Slowlog
	HotKeys  hotkeys.Tracker
	Latency  Latency
	Stats    Stats

	// These are for replication to and from Redis, and for backups.
	Upstream    upstream.Upstream
	Marks       mark.Set
	Backlog     backlog.Holder
	Exports     export.Set
	MasterNames MasterNames

	// Overrides is the settings that the tenant has changed for itself. Whoever calls Configure guards it.
	Overrides map[string]string

	shared    store.SharedLog // nil on a single node
	clock     *skew.Clock
	near      atomic.Pointer[near.Cache]
	mapEvents *mapevent.Feed
	notifier  *keyspace.Notifier
	options   atomic.Pointer[Options]
	record    atomic.Pointer[record]
	memory    memory
	conns     conns
	clients   clients
	scripts   scriptBudget

	clusterMemory clusterMemory
	overLimit     overLimit

	expiring, lapses, evicting, compacting, indexing atomic.Bool // set while maintenance runs that job
}

func newTenant(name string, rec *record, options RegistryOptions) *Tenant {
	t := &Tenant{Name: name, Users: acl.NewUsers(acl.Dialect{Catalog: options.Commands})}
	t.shared, _ = options.Log.(store.SharedLog)
	t.clock = options.Clock
	t.Throttle.began = time.Now()
	t.Store = store.New(store.Options{
		Number:         rec.Number,
		Seed:           rec.Seed,
		Log:            options.Log,
		Logger:         options.Logger,
		Copy:           replay.Whole,
		Pinned:         t.Keysets.IsParent,
		Fenced:         func(key []byte) bool { return t.Fences.Holds(fence.Intent, key) },
		ExpireElements: expireElements,
	})
	t.Intents = intent.NewBook(t.Store, &t.Fences)
	t.Watches.store, t.Waiters.store, t.Takers.store = t.Store, t.Store, t.Store
	t.Tracking, t.notifier = tracking.NewTable(t.Store), keyspace.NewNotifier(t.Store)
	t.Journals = journal.NewSet(t.Store)
	t.Timers = scheduler.New(t.Store, t.Journals)
	t.Keysets.SetMemory(t)
	t.mapEvents = mapevent.NewFeed(&t.Keysets, &t.Channels, t.Journals)
	t.Busy.init()
	t.clients.holders = map[*Buffers]struct{}{}
	return t
}

// Configure applies options to the tenant's parts.
func (t *Tenant) Configure(options Options) {
	t.options.Store(&options)
	t.Store.SetPacking(options.Packing)
	t.Tracking.SetMaxKeys(options.TrackingKeys)
	t.notifier.Configure(options.KeyspaceEvents)
	t.mapEvents.SetMaxValueBytes(options.EventValueBytes)
	t.Timers.Configure(options.Timers)
	t.Journals.Provide(scheduler.Journal, options.TimerJournalBytes)
	t.Journals.Provide(pubsub.MemberChannel, options.TimerJournalBytes)
	t.Users.StartWithAllChannels(options.AllChannels)
}

// Options is what Configure was last given.
func (t *Tenant) Options() *Options { return t.options.Load() }

// IsDefault reports whether this is the tenant of the server's operators.
func (t *Tenant) IsDefault() bool { return t.Name == DefaultName }

// Near is the tenant's near cache on this member, or nil.
func (t *Tenant) Near() *near.Cache { return t.near.Load() }

// Counts is this member's totals, for a transaction that holds every shard. A read that the near cache answers is a hit.
func (t *Tenant) Counts(tx *store.Tx) store.Counts {
	counts := tx.Counts()
	counts.Hits += t.Near().Stats().Hits
	return counts
}

// SetNear sets the tenant's near cache, or with nil removes it.
func (t *Tenant) SetNear(cache *near.Cache) { t.near.Store(cache) }

func (t *Tenant) close() {
	t.Timers.Close()
	t.Pause.End()
	t.Backlog.End()
	t.Exports.Close()
	t.Store.Close()
}

func expireElements(e store.Entry) {
	if e.Kind() == store.Stream {
		stream.Expire(e)
	} else {
		hash.ExpireFields(e)
	}
}
