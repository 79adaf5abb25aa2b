package engine

import (
	"sync"
	"sync/atomic"

	"gridis/command"
	"gridis/pubsub/tracking"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// Host is what drives an Executor: a connection, a timer, or a session that another member forwards for.
// Its methods are called on the goroutine that runs the caller's requests.
type Host interface {
	// Detach says that the request under way will wait or run long, so any other duties of its goroutine must go elsewhere.
	Detach()
	// Suspend comes before a wait that may be long. The earlier replies leave, and so do pushes until Resume.
	// blocked says that the command shows as blocked, and is not merely slowed.
	Suspend(blocked bool)
	// Resume follows any wait. It reports false if the caller's connection is closing.
	Resume() bool
	// LogDenial adds to the ACL LOG of the member that the caller is connected to.
	LogDenial(acl.Denial)
	// Killed reports whether the server has closed the caller's connection, as it does when it stops.
	Killed() bool
}

// Executor runs one caller's requests, on one goroutine at a time, between Begin and End.
type Executor struct {
	command.Caller
	Engine *Engine
	Router Router
	// Streamer is nil unless the Host is one.
	Streamer Streamer

	host   Host
	gone   chan struct{}
	hangup sync.Once

	work      *Workspace
	tx        *tenant.Tx
	top       frame
	running   *frame // the innermost
	site      Site   // of the request under way
	attempt   attempt
	guarded   guarded
	trouble   diskTrouble
	full      bool          // see frame.full
	awaited   *store.Commit // by the reply being written
	pinned    [][]byte      // see frame.Pin
	streamed  bool          // some of the reply being written has left
	scattered bool          // it has sent a write to other members
	crossed   int           // the partitions that its transaction has used, if several
	holding   bool          // working memory has been counted

	tracking atomic.Pointer[Tracking]
	tracker  *tracking.Tracker // tx has none while it serves blocked commands, of which this caller's may be one
	caching  uint8             // commands to go until a CLIENT CACHING lapses
	monitors bool

	blocking struct {
		sync.Mutex
		unblock func(error) bool // nil unless a command is blocked
	}
}

// NewExecutor returns one that has yet to Enter a tenant. conn is nil for a timer.
func (e *Engine) NewExecutor(host Host, conn command.Conn) *Executor {
	x := &Executor{Engine: e, host: host, gone: make(chan struct{})}
	x.Conn = conn
	x.Streamer, _ = host.(Streamer)
	x.top.init(x, nil)
	x.Router = e.newRouter(x)
	return x
}

// Enter makes the caller a user of a tenant. If that is another tenant than before, Leave must have come first.
func (x *Executor) Enter(t *tenant.Tenant, user *acl.User) {
	if t != x.Tenant {
		x.Tenant, x.tx = t, t.NewTx(txPacer{x})
		x.tx.Budget = budget{x}
		x.Buffers.Enter(t)
	}
	x.SetUser(user)
	x.tx.IsServers = user.IsServer()
}

// Leave ends all that the caller has going on in its tenant.
func (x *Executor) Leave() {
	x.EndMulti()
	x.Track(nil)
	x.Monitor(false)
	x.Router.Reset()
	x.Buffers.Set(tenant.Listening, x.ListeningBytes())
	if x.work != nil {
		x.settleMeter()
	}
}

// Close follows the last Leave.
func (x *Executor) Close() { x.Buffers.Enter(nil) }

// DB is the caller's database.
func (x *Executor) DB() int { return x.tx.DB() }

// Select changes it.
func (x *Executor) Select(db int) { x.tx.Select(db) }

// EndMulti forgets the queued commands and the watched keys.
func (x *Executor) EndMulti() {
	x.Multi = nil
	x.Unwatch()
}

// Unwatch forgets the watched keys.
func (x *Executor) Unwatch() {
	x.Tenant.Watches.Clear(&x.Watcher)
	x.Router.Unwatch()
}

// Hangup says that nobody is waiting for replies any more. Requests still run, but none blocks. Any goroutine may call it.
func (x *Executor) Hangup() { x.hangup.Do(func() { close(x.gone) }) }

// Gone is closed by Hangup.
func (x *Executor) Gone() <-chan struct{} { return x.gone }

// LogDenial adds to ACL LOG.
func (x *Executor) LogDenial(d acl.Denial) { x.host.LogDenial(d) }
