package session

import (
	"cmp"
	"container/list"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"gridis/engine"
	"gridis/resp"
	"gridis/tenant"
)

// Registry is all the sessions of an engine.
type Registry struct {
	Engine *engine.Engine

	mu              sync.Mutex
	sessions        map[int64]*Session
	unauthenticated list.List // of *Session, oldest first
	lastID          int64
}

// NewRegistry returns one with no sessions.
func NewRegistry(e *engine.Engine) *Registry {
	return &Registry{Engine: e, sessions: map[int64]*Session{}}
}

const (
	errProtected resp.Error = "DENIED Gridis has no password, so it serves only clients on its own machine. " +
		"Restart it with --requirepass, or from that machine run CONFIG SET requirepass."
	errFull resp.Error = "ERR max number of clients reached"
)

// Connect returns a session for a new connection, or the error to send before closing it.
func (r *Registry) Connect(transport Transport, local, remote net.Addr) (*Session, error) {
	t, settings := r.Engine.Tenants.Default(), r.Engine.Settings()
	if tcp, isTCP := remote.(*net.TCPAddr); isTCP && !tcp.IP.IsLoopback() && settings.ProtectedMode && !t.NeedsPassword() {
		return nil, errProtected
	}
	s := &Session{Local: local, Remote: remote, Connected: time.Now(), registry: r, transport: transport}
	s.Executor = r.Engine.NewExecutor(host{s}, s)
	s.outbox.Transport, s.outbox.Buffers, s.Buffers.Evict = transport, &s.Buffers, s.evict
	s.Address, s.Direct = remote.String(), isPort(local, settings.DirectPort())

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sessions) >= settings.MaxClients && !r.closeOldestUnauthenticated() {
		t.Stats.Update(0, func(totals *tenant.Totals) { totals.Rejected++ })
		return nil, errFull
	}
	t.Stats.Update(0, func(totals *tenant.Totals) { totals.Connections++ })
	r.lastID++
	s.ID, r.sessions[r.lastID] = r.lastID, s
	s.reset()
	r.list(s)
	return s, nil
}

// closeOldestUnauthenticated closes the connection that has waited longest to log in, since those could keep out
// every tenant. It reports false if there is none, or no tenant but the default. It needs r.mu.
func (r *Registry) closeOldestUnauthenticated() bool {
	if r.unauthenticated.Len() == 0 || len(r.Engine.Tenants.All()) == 1 {
		return false
	}
	s := r.unauthenticated.Front().Value.(*Session)
	r.unlist(s)
	s.Kill()
	delete(r.sessions, s.ID)
	return true
}

func (r *Registry) unlist(s *Session) {
	if s.arrival != nil {
		r.unauthenticated.Remove(s.arrival)
		s.arrival = nil
	}
}

// noteLogin follows a change of a session's LoggedIn.
func (r *Registry) noteLogin(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list(s)
}

func (r *Registry) list(s *Session) {
	r.unlist(s)
	if !s.LoggedIn && r.sessions[s.ID] != nil {
		s.arrival = r.unauthenticated.PushBack(s)
	}
}

func isPort(address net.Addr, port int) bool {
	tcp, isTCP := address.(*net.TCPAddr)
	return isTCP && tcp.Port == port && port != 0
}

func (r *Registry) forget(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unlist(s)
	delete(r.sessions, s.ID)
}

// All lists every tenant's sessions, in no order.
func (r *Registry) All() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.sessions))
}

// find returns nil unless the session is in the tenant.
func (r *Registry) find(t *tenant.Tenant, id int64) *Session {
	r.mu.Lock()
	s := r.sessions[id]
	r.mu.Unlock()
	if s == nil || s.Profile().Tenant != t {
		return nil
	}
	return s
}

// Peer finds a session of the same tenant, or returns nil.
func (s *Session) Peer(id int64) *Session { return s.registry.find(s.Tenant, id) }

// In lists a tenant's sessions that have not been killed, oldest first.
func In(t *tenant.Tenant) (sessions []*Session) {
	for _, conn := range t.Conns() {
		if s, isSession := conn.(*Session); isSession && !s.outbox.Status().Aborted && s.Profile().Tenant == t {
			sessions = append(sessions, s)
		}
	}
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Compare(a.ID, b.ID) })
	return sessions
}
