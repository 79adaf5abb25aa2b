package command

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"gridis/pubsub"
	"gridis/pubsub/tracking"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// Transport is a client's connection, seen from the client.
type Transport interface {
	// TryWrite writes as much as it can without waiting, which may be nothing.
	TryWrite(p []byte) int
	// Wake asks for a call of Client.Drain. Any goroutine may call it, and it does not wait.
	Wake()
	// Abort is Wake, and also gives up on any write that is waiting.
	Abort()
	// HandOver says that the Feed under way will wait or run long. From then on
	// the transport must serve its other clients, and look out for a Hangup. It may do so unasked.
	HandOver()
}

// Client is the state of one connection. It takes bytes and gives bytes, and
// knows nothing of sockets. Feed and Close must not overlap; Drain, and the
// methods that end the connection, are safe at any time.
type Client struct {
	ID            int64
	Local, Remote net.Addr
	Connected     time.Time
	// Direct is set for a client of Redis Cluster.
	Direct bool
	Session
	// Timer is set while the client runs a timer's command.
	Timer *scripting.Timer

	engine    *Engine
	transport Transport
	parser    resp.Parser
	outbox    outbox
	gone      chan struct{}
	hangup    sync.Once
	closing   bool

	tenant   *tenant.Tenant
	user     atomic.Pointer[acl.User]
	loggedIn bool
	tx       *tenant.Tx
	call     Call
	running  *Call // the innermost
	last     *Spec

	tracking   *Tracking
	tracker    *tracking.Tracker // tx has none while it serves blocked clients, of which this may be one
	caching    uint8             // commands to go until a CLIENT CACHING lapses
	monitoring bool
	parked     bool
	full       bool // see Call.full
	idle       idleness
	aheadBytes int // of input since the client last waited for its commits
	published  struct {
		sync.Mutex
		Profile
		unblock func(error) bool // while the client is blocked on keys
	}

	// In a cluster.
	at        destination // of the command under way
	envoy     atomic.Pointer[envoy]
	shadow    *shadow // if the client is one
	address   string
	watch     watchSite
	pinned    [][]byte // see Call.Pin
	nearTx    *tenant.Tx
	unsettled *store.Commit // of what it has last read or written on this member

	// These last for one Feed.
	work       *Workspace
	handedOver bool
	awaited    *store.Commit // by the reply being written
}

// Session is the part of a client that commands change. Only its own commands may use it.
type Session struct {
	Labels
	Replies       Replies
	Subscriptions pubsub.Subscriptions
	Watcher       tenant.Watcher
	Multi         *Multi // nil outside MULTI
	// Export is what REPLCONF has asked SYNC to leave out.
	Export struct{ NoKeys, NoFunctions bool }

	protocol resp.Protocol
}

// Labels are what a client says about itself.
type Labels struct {
	Name                    string
	Library, LibraryVersion string
	NoTouch, NoEvict        bool
}

// Multi is the commands queued since MULTI.
type Multi struct {
	Queue []Request
	Bytes int
	// Refused is set once a command could not be queued.
	Refused bool
}

func (e *Engine) newClient(transport Transport, local, remote net.Addr) *Client {
	cl := &Client{Local: local, Remote: remote, Connected: time.Now(), engine: e, transport: transport, gone: make(chan struct{})}
	cl.outbox.transport, cl.call, cl.at.slot = transport, Call{Client: cl, Engine: e}, anySlot
	return cl
}

// Engine is the one that the client is connected to.
func (cl *Client) Engine() *Engine { return cl.engine }

// Mode is the kind of Redis that the client is told it talks to.
func (cl *Client) Mode() string {
	if cl.Direct {
		return "cluster"
	}
	return "standalone"
}

// Protocol is the version in which the client is answered.
func (cl *Client) Protocol() resp.Protocol { return cl.protocol }

// SetProtocol takes effect with the running command's reply.
func (cl *Client) SetProtocol(protocol resp.Protocol) {
	cl.protocol = protocol
	cl.outbox.setProtocol(protocol)
	if cl.work != nil {
		cl.work.reply.Protocol = protocol
	}
	cl.Publish()
}

// Reset makes the client as it was when it connected.
func (cl *Client) Reset() {
	t := cl.engine.Tenants.Default()
	cl.leave()
	cl.enter(t, t.DefaultUser())
	cl.tx.Select(0)
	cl.Labels = Labels{Library: cl.Library, LibraryVersion: cl.LibraryVersion}
	cl.Replies, cl.loggedIn = AllReplies, cl.rights().IsOpen()
	cl.SetProtocol(resp.RESP2)
}

func (cl *Client) enter(t *tenant.Tenant, user *acl.User) {
	if t != cl.tenant {
		cl.leave()
		cl.tenant, cl.tx = t, t.NewTx(host{cl})
		if cl.Subscriptions = t.Channels.Join(cl); cl.engine.Cluster != nil && cl.shadow == nil {
			cl.Subscriptions.Changed = cl.noteSubscription
		}
	}
	cl.user.Store(user)
	cl.Publish()
}

// leave ends all that the client has going on in its tenant.
func (cl *Client) leave() {
	if cl.tenant == nil {
		return
	}
	cl.Subscriptions.Clear()
	cl.EndMulti()
	cl.Track(nil)
	cl.Monitor(false)
	if e := cl.envoy.Swap(nil); e != nil {
		e.close()
	}
	cl.CountPushes(cl.tenant)
	if cl.work != nil {
		cl.settleMeter()
	}
	cl.tenant.Leave(cl)
}

// EndMulti forgets the queued commands and the watched keys.
func (cl *Client) EndMulti() {
	cl.Multi = nil
	cl.Unwatch()
}

// Quit closes the connection after the running command's reply. No later command runs.
func (cl *Client) Quit() { cl.closing = true }

// Push implements pubsub.Subscriber.
func (cl *Client) Push(message []byte, commit *store.Commit) {
	if !cl.outbox.push(message, commit, cl.engine.Settings().OutputLimits.PubSub) {
		cl.cutOff()
	}
}

func (cl *Client) cutOff() {
	cl.Profile().Tenant.Stats.Update(0, func(totals *tenant.Totals) { totals.CutOff++ })
	cl.Kill()
}

// Kill closes the connection, dropping its unsent output. Any goroutine may call it.
func (cl *Client) Kill() {
	cl.outbox.abort()
	cl.Hangup()
}

// Hangup says that the peer has closed its end. Commands that it sent before
// still run, but none blocks. Any goroutine may call it.
func (cl *Client) Hangup() { cl.hangup.Do(func() { close(cl.gone) }) }

// EndOfInput is Hangup, and closes the connection once the replies to the
// commands under way have left. Feed does nothing afterwards.
func (cl *Client) EndOfInput() {
	cl.Hangup()
	cl.outbox.finish()
}

// Drain passes queued output to write, until it takes less than it is given.
// Only one goroutine may call it at a time.
func (cl *Client) Drain(write func([]byte) int) Output { return cl.outbox.drain(write) }

// Close releases all that the client holds. The transport is not used afterwards.
func (cl *Client) Close() {
	cl.Kill()
	cl.leave()
	cl.engine.forget(cl)
}
