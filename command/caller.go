package command

import (
	"slices"
	"sync/atomic"

	"gridis/pubsub"
	"gridis/pubsub/tracking"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
	"gridis/tenant/fence"
)

// Caller is who makes requests: a connection, a timer, or a client of another member. Its database is
// that of its transaction. Only its own commands may use its fields; its methods are for any goroutine, unless they say otherwise.
type Caller struct {
	Tenant   *tenant.Tenant
	Protocol resp.Protocol
	// Address and Name are what MONITOR and SLOWLOG show.
	Address, Name string
	// Library and LibraryVersion are what CLIENT SETINFO was given.
	Library, LibraryVersion string
	LoggedIn                bool
	NoTouch                 bool
	// Direct is set for a client of Redis Cluster.
	Direct bool
	// Closing ends the connection after the running command's reply. No later command runs.
	Closing bool

	Conn    Conn             // nil for a timer
	Timer   *scripting.Timer // nil for anyone else
	Multi   *Multi           // nil outside MULTI
	Watcher tenant.Watcher
	// Subscriptions is empty for a timer.
	Subscriptions pubsub.Subscriptions
	// PrefixBytes is what the prefixes that it tracks hold.
	PrefixBytes int
	Buffers     tenant.Buffers

	user atomic.Pointer[acl.User]
}

// Conn is a caller's connection, to this member or to another that forwards for it.
type Conn interface {
	tenant.Conn
	pubsub.Subscriber
	tracking.Listener
	// HoldPushes keeps pushes behind the next reply.
	HoldPushes()
}

// SetUser says whose rights the caller has.
func (c *Caller) SetUser(user *acl.User) { c.user.Store(user) }

// ACLUser is what SetUser was given.
func (c *Caller) ACLUser() *acl.User { return c.user.Load() }

// User is the name of that user, within its tenant.
func (c *Caller) User() string { return c.ACLUser().Name }

// Rights is what that user may do now.
func (c *Caller) Rights() *acl.Rights { return c.ACLUser().Rights() }

// ReadsCopy reports whether the caller's tenant follows another server, which alone may change its keys.
func (c *Caller) ReadsCopy() bool { return c.Tenant.Store.Follows() && !c.ACLUser().IsServer() }

// Refuses reports whether a command is one that ReadsCopy rules out. Keysets and processors are a copy's own.
func (c *Caller) Refuses(s *Spec) bool {
	return s.Is(Write) && c.ReadsCopy() && (!s.Is(Defines) || s.Is(ChangesLibraries))
}

// Mode is the kind of Redis that the caller is told it talks to. It is for the caller's goroutine.
func (c *Caller) Mode() string {
	if c.Direct {
		return "cluster"
	}
	return "standalone"
}

// ACLContext is where ACL LOG says that the caller's own command was denied. It is for the caller's goroutine.
func (c *Caller) ACLContext() string {
	if c.Multi != nil {
		return "multi"
	}
	return "toplevel"
}

// FlagsOf is a command's flags, and for EXEC those of the queued commands too. It is for the caller's goroutine.
func (c *Caller) FlagsOf(s *Spec) Flags {
	if s.Is(RunsQueue) && c.Multi != nil {
		return s.Flags | c.Multi.flags
	}
	return s.Flags
}

// ListeningBytes is the memory that the caller's commands have left it with, for as long as it is connected. It is for the caller's goroutine.
func (c *Caller) ListeningBytes() int {
	return c.Subscriptions.Bytes() + c.Watcher.Bytes() + len(c.Name) + len(c.Library) + len(c.LibraryVersion) + c.PrefixBytes
}

// Listen reserves memory for what a command is about to add to ListeningBytes, or fails if the tenant's clients have no room.
func (c *Caller) Listen(bytes int) error {
	if !c.Buffers.TrySet(tenant.Listening, c.ListeningBytes()+bytes) {
		return tenant.ErrClientMemory
	}
	return nil
}

// Multi is the commands queued since MULTI.
type Multi struct {
	Queue []Request
	Bytes int
	// Refused is set once a command could not be queued.
	Refused bool

	flags Flags
}

// Add queues a request, whose words it keeps.
func (m *Multi) Add(r Request) {
	m.Queue, m.flags = append(m.Queue, r), m.flags|r.Spec.Flags
}

// Refuse drops the queue, and makes EXEC fail.
func (m *Multi) Refuse() { *m = Multi{Refused: true} }

// Undoable reports whether a rollback would undo all that the queued commands do.
func (m *Multi) Undoable() bool { return m.flags&Irreversible == 0 }

// Footprint is what the queued commands are known to need.
func (m *Multi) Footprint() (f fence.Footprint) {
	for _, r := range m.Queue {
		f.Add(r.Footprint())
	}
	return f
}

// MayBreakConstraint reports whether any of them may.
func (m *Multi) MayBreakConstraint(t *tenant.Tenant) bool {
	return t.Keysets.HasConstraints() && slices.ContainsFunc(m.Queue, func(r Request) bool { return r.MayBreakConstraint(t) })
}

// NamesItsKeys reports whether they can need nothing else.
func (m *Multi) NamesItsKeys() bool {
	return !slices.ContainsFunc(m.Queue, func(r Request) bool { return !r.Spec.NamesItsKeys() })
}

// Shards is what EXEC must lock. A script may widen the transaction, which then starts again. If another
// queued command could not be undone for that, EXEC locks every shard from the start.
func (m *Multi) Shards() (shards store.Shards) {
	if m.flags&Widens != 0 && !m.Undoable() {
		return store.AllShards
	}
	for _, r := range m.Queue {
		shards |= r.Shards()
	}
	return shards
}

// Census counts the tenant's subscriptions. A client of Redis Cluster adds up those of each member's own clients.
func (c *Caller) Census() pubsub.Census {
	if c.Direct {
		return c.Tenant.Channels.Local()
	}
	return &c.Tenant.Channels
}
