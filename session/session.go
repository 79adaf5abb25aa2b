// Package session is a client's connection: its parser, its login, its MULTI queue, its subscriptions and its output.
//
// A Session takes bytes and gives bytes, and knows nothing of sockets. It knows nothing of locks or partitions
// either: it submits each request to its engine.Executor, whose router finds where that runs.
package session

import (
	"container/list"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/session/outbox"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// Transport is a socket, or whatever else carries a session's bytes.
type Transport interface {
	outbox.Transport
	// Detach says that the Feed under way will wait or run long. From then on
	// the transport must serve its other sessions, and look out for a Hangup. It may do so unasked.
	Detach()
}

// Session is one connection. Feed and Close must not overlap; Drain, and the methods that end the
// connection, are safe at any time. The exported fields that can change are for its own commands.
type Session struct {
	*engine.Executor
	ID            int64
	Local, Remote net.Addr
	Connected     time.Time

	NoEvict bool
	Replies Replies
	// Replica is nil until REPLCONF or PSYNC needs it, and Upload except during a restore.
	Replica *Replica
	Upload  Upload

	registry  *Registry
	arrival   *list.Element // in Registry.unauthenticated, under the registry's lock
	transport Transport
	parser    resp.Parser
	outbox    outbox.Outbox
	work      *Workspace // during a Feed

	last           *command.Spec
	blocked        bool
	idle           idleness
	reading        reading
	streamDeadline time.Time // of the reply that is being sent in parts
	readAhead      tenant.Buffers
	inputBytes     int // that the transport holds for the Feed under way
	aheadBytes     int // of input since the session last waited for its commits
	// brokenRedirect is the Tracking whose invalidations have found nobody to go to, if any.
	brokenRedirect atomic.Pointer[engine.Tracking]
	lastFlush      atomic.Pointer[string] // see InvalidateOnce
	published      struct {
		sync.Mutex
		Profile
	}
}

// Of is the session that has sent a command. It is nil if a timer has, or another member, neither of which sends one flagged command.Connection.
func Of(c *command.Call) *Session {
	s, _ := c.Caller.Conn.(*Session)
	return s
}

// SetProtocol takes effect with the running command's reply.
func (s *Session) SetProtocol(protocol resp.Protocol) {
	s.Protocol = protocol
	s.outbox.SetProtocol(protocol)
	if s.work != nil {
		s.work.Reply.Protocol = protocol
	}
	s.Publish()
}

// Reset makes the session as it was when it connected.
func (s *Session) Reset() {
	s.reset()
	s.registry.noteLogin(s)
}

func (s *Session) reset() {
	t := s.Engine.Tenants.Default()
	s.leave()
	t.Connect(s)
	s.enter(t, t.DefaultUser())
	s.Select(0)
	s.Name, s.NoTouch, s.NoEvict = "", false, false
	s.Replies, s.LoggedIn = AllReplies, s.Rights().IsOpen()
	s.SetProtocol(resp.RESP2)
}

func (s *Session) enter(t *tenant.Tenant, user *acl.User) {
	if t != s.Tenant {
		s.Subscriptions = t.Channels.Join(s)
		s.Subscriptions.Changed = s.Router.Subscribed
	}
	s.Enter(t, user)
	s.Publish()
}

// leave ends all that the session has going on in its tenant.
func (s *Session) leave() {
	if s.Tenant == nil {
		return
	}
	s.Subscriptions.Clear()
	s.endTransfers()
	s.Leave()
	s.CountOutbox(s.Tenant)
	s.Tenant.Leave(s)
}

// Push implements pubsub.Subscriber.
func (s *Session) Push(message []byte, commit *store.Commit) {
	if !s.outbox.Push(message, commit, s.Engine.Settings().OutputLimits.PubSub) {
		s.cutOff()
	}
}

// HoldPushes implements command.Conn.
func (s *Session) HoldPushes() { s.outbox.HoldPushes() }

func (s *Session) cutOff() {
	s.Profile().Tenant.Stats.Update(0, func(totals *tenant.Totals) { totals.CutOff++ })
	s.Kill()
}

// evict closes a connection for the memory that it holds, unless it is an operator's that has asked to be spared.
func (s *Session) evict() bool {
	spared := s.Profile().NoEvict && s.Profile().Tenant.IsDefault()
	if !spared {
		s.Kill()
	}
	return !spared
}

// Kill closes the connection, dropping its unsent output. Any goroutine may call it.
func (s *Session) Kill() {
	s.outbox.Abort()
	s.Hangup()
}

// EndOfInput is Hangup, and closes the connection once the replies to the
// commands under way have left. Feed does nothing afterwards.
func (s *Session) EndOfInput() {
	s.Hangup()
	s.outbox.Finish()
}

// Drain passes queued output to write, until it takes less than it is given.
// Only one goroutine may call it at a time.
func (s *Session) Drain(write func([]byte) int) outbox.State { return s.outbox.Drain(write) }

// Close releases all that the session holds. The transport is not used afterwards.
func (s *Session) Close() {
	s.Kill()
	s.leave()
	s.Executor.Close()
	s.registry.forget(s)
}

// host implements engine.Host and engine.Streamer.
type host struct{ s *Session }

func (h host) Detach() {
	h.s.transport.Detach()
	h.s.countDetached()
}

func (h host) Killed() bool { return h.s.outbox.Status().Aborted }

func (h host) Suspend(blocked bool) {
	h.s.blocked = blocked
	h.s.flush(true)
	if blocked {
		h.s.ClearReply(resp.SmallBytes)
		h.s.countInput()
	}
}

func (h host) SendPart(commit *store.Commit) bool { return h.s.sendPart(commit) }

func (h host) Resume() bool {
	h.s.blocked = false
	return h.s.outbox.HoldPushes()
}

func (h host) LogDenial(d acl.Denial) {
	h.s.Publish()
	h.s.Tenant.LogDenial(d, h.s.Describe())
}
