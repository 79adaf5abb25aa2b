package tenant

import (
	"errors"
	"slices"
	"sync"

	"gridis/internal/share"
	"gridis/pubsub"
	"gridis/resp"
	"gridis/tenant/acl"
)

// Conn is a client's connection, to this member or to another that forwards for it. Any goroutine may call its methods.
type Conn interface {
	// Kill closes it at once, and EndOfInput once the replies under way have left. Neither waits, and Leave follows.
	Kill()
	EndOfInput()
	ACLUser() *acl.User
}

// ConnFilter picks connections by what means the same on every member of a cluster. A field that is zero picks all.
type ConnFilter struct {
	User       string
	Kind       string // as CLIENT KILL TYPE has it, in lower case
	AgeSeconds int64  // the least
}

// conns lists and limits a tenant's connections, and lets a dropped tenant wait for them to close.
type conns struct {
	mu    sync.Mutex
	all   map[Conn]connKind
	share share.Share   // of those that have logged in
	gone  chan struct{} // nil until the tenant is dropped; closed when the last has left
}

type connKind uint8

const (
	connected connKind = iota + 1 // it has not sent a login
	loggedIn
	forwarded
)

// ErrDropped refuses a connection to a tenant that has been dropped.
var ErrDropped = errors.New("the tenant has been dropped")

// Connect notes a new connection of the default tenant, which is never dropped.
func (t *Tenant) Connect(c Conn) { _ = t.conns.add(c, connected, 0) }

// Join admits a connection that logs in, unless the tenant is full or dropped. To join twice is to join once.
func (t *Tenant) Join(c Conn) error { return t.conns.add(c, loggedIn, t.Profile().MaxClients) }

// Attach is Join for a connection that has joined on another member, and so is not counted.
func (t *Tenant) Attach(c Conn) error { return t.conns.add(c, forwarded, 0) }

func (cs *conns) add(c Conn, kind connKind, limit int64) error {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch {
	case cs.gone != nil:
		return ErrDropped
	case cs.all[c] == kind:
		return nil
	case limit > 0 && cs.share.Used() >= limit:
		return resp.Error("ERR max number of clients reached for this tenant (MAXCLIENTS)")
	case kind == loggedIn && !cs.share.Take(1):
		return resp.Error("ERR max number of clients reached for this tenant: the rest of maxclients is kept for the others")
	case cs.all == nil:
		cs.all = map[Conn]connKind{}
	}
	cs.all[c] = kind
	return nil
}

// Leave undoes any Connect, Join or Attach.
func (t *Tenant) Leave(c Conn) {
	cs := &t.conns
	cs.mu.Lock()
	defer cs.mu.Unlock()
	kind, known := cs.all[c]
	if kind == loggedIn {
		cs.share.Add(-1)
	}
	delete(cs.all, c)
	if known && cs.gone != nil && len(cs.all) == 0 {
		close(cs.gone)
	}
}

// LoggedIn counts the connections that have joined.
func (t *Tenant) LoggedIn() int { return int(t.conns.share.Used()) }

// Conns lists the tenant's connections to this member.
func (t *Tenant) Conns() (own []Conn) {
	t.conns.mu.Lock()
	defer t.conns.mu.Unlock()
	for c, kind := range t.conns.all {
		if kind != forwarded {
			own = append(own, c)
		}
	}
	return own
}

// UnauthorizedConns lists the connections whose user has been deleted, or is no longer allowed a
// channel that they subscribe to.
func (t *Tenant) UnauthorizedConns() []Conn {
	found := slices.DeleteFunc(t.Conns(), func(c Conn) bool {
		user := c.ACLUser()
		return user == nil || !user.Deleted()
	})
	for _, s := range t.Channels.Subscriptions() {
		allows := func(selector *acl.Selector) bool {
			return selector.AllowsChannel([]byte(s.Name), s.Kind == pubsub.Pattern)
		}
		if c, isConn := s.Subscriber.(Conn); isConn && !slices.ContainsFunc(c.ACLUser().Rights().Selectors(), allows) {
			found = append(found, c)
		}
	}
	return found
}

// killAll kills every connection and admits no more. The result is closed once they have all left.
func (cs *conns) killAll() <-chan struct{} {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.gone = make(chan struct{})
	if len(cs.all) == 0 {
		close(cs.gone)
	}
	for c := range cs.all {
		c.Kill()
	}
	return cs.gone
}
