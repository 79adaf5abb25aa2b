package tenant

import (
	"errors"
	"sync"

	"gridis/resp"
)

// Member is a connection that has logged in to a tenant.
type Member interface {
	// Kill closes it. It does not wait, and Leave follows.
	Kill()
}

// members lets a tenant limit its connections, and outlive them when it is dropped.
type members struct {
	mu   sync.Mutex
	all  map[Member]struct{}
	gone chan struct{} // nil until the tenant is dropped; closed when the last has left
}

// ErrDropped says that a tenant is no more.
var ErrDropped = errors.New("the tenant has been dropped")

// Join admits a connection, unless the tenant is full or dropped. To join twice is to join once.
func (t *Tenant) Join(m Member) error {
	ms := &t.members
	ms.mu.Lock()
	defer ms.mu.Unlock()
	_, joined := ms.all[m]
	switch limit := t.Plan().MaxClients; {
	case ms.gone != nil:
		return ErrDropped
	case !joined && limit > 0 && int64(len(ms.all)) >= limit:
		return resp.Error("ERR max number of clients reached for this tenant (MAXCLIENTS)")
	case ms.all == nil:
		ms.all = map[Member]struct{}{}
	}
	ms.all[m] = struct{}{}
	return nil
}

// Leave undoes any Join.
func (t *Tenant) Leave(m Member) {
	ms := &t.members
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if _, joined := ms.all[m]; joined {
		if delete(ms.all, m); ms.gone != nil && len(ms.all) == 0 {
			close(ms.gone)
		}
	}
}

// Members counts the connections that have logged in.
func (t *Tenant) Members() int {
	t.members.mu.Lock()
	defer t.members.mu.Unlock()
	return len(t.members.all)
}

// expel kills every member and admits no more. The result is closed once they have all left.
func (ms *members) expel() <-chan struct{} {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.gone = make(chan struct{}); len(ms.all) == 0 {
		close(ms.gone)
	}
	for m := range ms.all {
		m.Kill()
	}
	return ms.gone
}
