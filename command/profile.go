package command

import (
	"time"

	"gridis/pubsub"
	"gridis/resp"
	"gridis/tenant"
)

// Profile is what others may know of a client. It is published before each
// write to the connection, so it is never older than a reply that the peer has seen.
type Profile struct {
	Labels
	Tenant        *tenant.Tenant
	User          string
	DB            int
	Protocol      resp.Protocol
	Subscriptions [pubsub.Kinds]int
	Tracking      *Tracking
	Monitoring    bool
	Blocked       bool
	Closing       bool

	Watched             int
	WatchSpoiled        bool
	Queued, QueuedBytes int // Queued is -1 outside MULTI

	LastCommand   *Spec // nil if it was unknown
	LastActive    time.Time
	UnparsedBytes int
}

// Subscribed reports whether the client listens to anything.
func (p *Profile) Subscribed() bool { return p.Subscriptions != [pubsub.Kinds]int{} }

// Profile is safe from any goroutine.
func (cl *Client) Profile() Profile {
	cl.published.Lock()
	defer cl.published.Unlock()
	return cl.published.Profile
}

// Unsent is the bytes of output that have yet to leave. Any goroutine may call it.
func (cl *Client) Unsent() int {
	unsent, _ := cl.outbox.backlog()
	return unsent
}

// CountPushes adds what has been pushed to the client to its tenant's statistics,
// which a publisher has no time for. Any goroutine may call it.
func (cl *Client) CountPushes(t *tenant.Tenant) {
	if n := cl.outbox.takePushedBytes(); n > 0 {
		t.Stats.Update(0, func(totals *tenant.Totals) { totals.BytesOut += int64(n) })
	}
}

// Publish brings the client's own Profile up to date.
func (cl *Client) Publish() {
	cl.published.Lock()
	defer cl.published.Unlock()
	p := &cl.published.Profile
	p.Labels, p.Tenant, p.User, p.DB, p.Protocol = cl.Labels, cl.tenant, cl.User(), cl.tx.DB(), cl.protocol
	for kind := range p.Subscriptions {
		p.Subscriptions[kind] = cl.Subscriptions.Count(pubsub.Kind(kind))
	}
	p.Tracking, p.Monitoring, p.Blocked, p.Closing = cl.tracking, cl.monitoring, cl.parked, cl.closing
	p.Watched, p.WatchSpoiled, p.Queued, p.QueuedBytes = cl.Watcher.Len(), cl.Watcher.Touched(), -1, 0
	if cl.Multi != nil {
		p.Queued, p.QueuedBytes = len(cl.Multi.Queue), cl.Multi.Bytes
	}
	p.LastCommand, p.UnparsedBytes = cl.last, cl.parser.Buffered()
	if p.LastActive = cl.Connected; cl.work != nil {
		p.LastActive = cl.work.meter.now()
	}
}

// Peers lists the clients of the same tenant, oldest first, this one included.
func (c *Call) Peers() (peers []*Client) {
	c.Client.Publish()
	for _, cl := range c.Engine.Clients() {
		if cl.Profile().Tenant == c.Tenant && !cl.outbox.isAborted() {
			peers = append(peers, cl)
		}
	}
	return peers
}

// Disconnect closes a connection: the command's own after its reply, and any other at once.
func (c *Call) Disconnect(cl *Client) {
	if cl == c.Client {
		cl.Quit()
	} else {
		cl.Kill()
	}
}

// Peer finds a client of the same tenant, or returns nil.
func (c *Call) Peer(id int64) *Client { return c.Engine.clientOf(c.Tenant, id) }

func (e *Engine) clientOf(t *tenant.Tenant, id int64) *Client {
	e.mu.Lock()
	cl := e.clients[id]
	e.mu.Unlock()
	if cl == nil || cl.Profile().Tenant != t {
		return nil
	}
	return cl
}
