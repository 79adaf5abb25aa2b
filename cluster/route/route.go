// Package route takes each request in a cluster to where it runs: this member, its near cache,
// the leader of the request's keys, or in a transaction with the leaders of several partitions.
//
// It goes by a command's Spec alone. A caller's router forwards through a forwarder, which has a link to a
// remoteSession on each member that it needs. The caller's session stays where it is, and a remoteSession is
// told its state before it runs anything. So blocking, WATCH, tracking and ACLs are the code that runs on one node.
//
// A request is tried again only after tenant.ErrNotLeader, which says that it has certainly not run, or if it is a read.
package route

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/txn"
	"gridis/engine"
	"gridis/instance"
	"gridis/internal/spare"
	"gridis/store"
	"gridis/tenant"
)

// Cluster is the members, as routing sees them. A member is named by its number, which is never 0.
type Cluster interface {
	Self() uint64
	// Others lists the members but this one. The slice must not be changed.
	Others() []uint64
	// Leader is the member that is thought to lead a tenant's shard, and Definer the one that changes definitions. 0 is none.
	Leader(t *tenant.Tenant, shard int) uint64
	Definer() uint64
	Status() instance.GridStatus
	// Open starts a stream to a member's Service.Accept, or returns nil while there is no link to it.
	Open(member uint64, r Receiver) Stream

	// WriteDelay is how long a write to shards that this member leads must wait, so that a replica or a snapshot
	// can catch up. It must then ask again.
	WriteDelay(t *tenant.Tenant, shards store.Shards) time.Duration
	// Hold keeps shards from being handed to another member until release. It fails with tenant.ErrNotLeader.
	Hold(t *tenant.Tenant, shards store.Shards) (release func(), err error)
	// HoldTimer is Hold for the shard of a timer whose run takes several transactions. The timer's command may call Hold too.
	HoldTimer(t *tenant.Tenant, home store.Shards) (release func(), err error)
	// Leased reports whether any member's near cache may have keys from the partitions of some shards that this one leads.
	Leased(t *tenant.Tenant, shards store.Shards) bool
	// Invalidate has near caches drop all that has been written in those partitions, and the keys of some changes that
	// are yet to be, whose shards must be locked. Its commit waits for no log, and is nil if there is nothing to wait for.
	Invalidate(t *tenant.Tenant, shards store.Shards, changes []store.Change) *store.Commit
	// Define runs work, and returns once the definitions, as that leaves them, hold in every
	// partition. Unless this member is the Definer, it runs nothing and returns tenant.ErrNotLeader.
	Define(work func()) error
	// ConfirmDefinitions returns once this member has every change for which Define has returned, anywhere.
	// It fails with tenant.ErrNotLeader.
	ConfirmDefinitions() error
	// Committing is told of each step of two-phase commit that this member is about to ask for.
	Committing(txn.Action)
}

// Stream carries messages in order. It is safe for concurrent use, and never waits.
type Stream interface {
	// Send reports false if the message has surely not been sent.
	Send(message []byte) bool
	// Backlog is the bytes that a message would have to wait behind.
	Backlog() int
	Close()
}

// Receiver hears a Stream's other end. Its methods are called in order, and must not wait.
type Receiver interface {
	Receive(message []byte)
	Closed()
}

// Service is one member's routing: its callers' routers, and the sessions that it keeps for other members' callers.
type Service struct {
	cluster Cluster

	mu         sync.Mutex
	forwarders map[uint64]*forwarder
	lastID     uint64

	goroutines  spare.Goroutines
	sessions    sync.WaitGroup
	serving     atomic.Int64 // batches of forwarded requests
	undelivered undelivered
	rounds      rounds
}

// NewService returns the routing of a member, which closes done as it stops.
func NewService(cluster Cluster, done <-chan struct{}) *Service {
	return &Service{cluster: cluster, goroutines: spare.New(done), forwarders: map[uint64]*forwarder{}}
}

// NewRouter is for engine.Options.
func (s *Service) NewRouter(x *engine.Executor) engine.Router {
	return &router{x: x, service: s, cluster: s.cluster}
}

// Reconnect gives the callers that listen a remoteSession on each member where they have none.
func (s *Service) Reconnect() {
	s.mu.Lock()
	forwarders := slices.Collect(maps.Values(s.forwarders))
	s.mu.Unlock()
	for _, f := range forwarders {
		f.updateLinks()
	}
}

// Busy reports whether another member's requests are under way here.
func (s *Service) Busy() bool { return s.serving.Load() > 0 }

// Wait returns once every remoteSession has ended, as it does when its stream is closed.
func (s *Service) Wait() { s.sessions.Wait() }

func (s *Service) register(f *forwarder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	f.id, s.forwarders[s.lastID] = s.lastID, f
}

func (s *Service) forget(f *forwarder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.forwarders, f.id)
}

func (s *Service) forwarder(id uint64) *forwarder {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.forwarders[id]
}
