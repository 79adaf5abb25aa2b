package tenant

import (
	"sync"
	"sync/atomic"

	"gridis/pubsub"
)

// Monitors is the clients that are shown every command of a tenant.
type Monitors struct {
	count   atomic.Int64
	mu      sync.Mutex
	clients map[pubsub.Subscriber]struct{}
}

// Any reports whether anyone is looking.
func (m *Monitors) Any() bool { return m.count.Load() > 0 }

// Set adds or removes a client.
func (m *Monitors) Set(client pubsub.Subscriber, looking bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.clients == nil {
		m.clients = map[pubsub.Subscriber]struct{}{}
	}
	if delete(m.clients, client); looking {
		m.clients[client] = struct{}{}
	}
	m.count.Store(int64(len(m.clients)))
}

// Show sends them an encoded reply.
func (m *Monitors) Show(line []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for client := range m.clients {
		client.Push(line, nil)
	}
}
