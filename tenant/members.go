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
	mu      sync.Mutex
	all     map[Member]bool // whether it is counted
	counted int64
	gone    chan struct{} // nil until the tenant is dropped; closed when the last has left
}

// ErrDropped says that a tenant is no more.
var ErrDropped = errors.New("the tenant has been dropped")

// Join admits a connection, unless the tenant is full or dropped. To join twice is to join once.
func (t *Tenant) Join(m Member) error { return t.members.add(m, true, t.Plan().MaxClients) }

// Attach is Join for what stands for a connection that has joined elsewhere, and so is not counted.
func (t *Tenant) Attach(m Member) error { return t.members.add(m, false, 0) }

func (ms *members) add(m Member, counted bool, limit int64) error {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	switch _, joined := ms.all[m]; {
	case ms.gone != nil:
		return ErrDropped
	case joined:
		return nil
	case limit > 0 && ms.counted >= limit:
		return resp.Error("ERR max number of clients reached for this tenant (MAXCLIENTS)")
	case ms.all == nil:
		ms.all = map[Member]bool{}
	}
	if ms.all[m] = counted; counted {
		ms.counted++
	}
	return nil
}

// Leave undoes any Join.
func (t *Tenant) Leave(m Member) {
	ms := &t.members
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if counted, joined := ms.all[m]; joined {
		if counted {
			ms.counted--
		}
		if delete(ms.all, m); ms.gone != nil && len(ms.all) == 0 {
			close(ms.gone)
		}
	}
}

// Members counts the connections that have logged in.
func (t *Tenant) Members() int {
	t.members.mu.Lock()
	defer t.members.mu.Unlock()
	return int(t.members.counted)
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
