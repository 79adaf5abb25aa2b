package tenant

import (
	"sync"
	"sync/atomic"

	"gridis/pubsub"
)

// Monitors is a tenant's clients that have run MONITOR.
type Monitors struct {
	count   atomic.Int64
	mu      sync.Mutex
	clients map[pubsub.Subscriber]struct{}
}

// Any reports whether there is a monitor.
func (m *Monitors) Any() bool { return m.count.Load() > 0 }

// Set adds or removes a client.
func (m *Monitors) Set(client pubsub.Subscriber, looking bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.clients == nil {
		m.clients = map[pubsub.Subscriber]struct{}{}
	}
	delete(m.clients, client)
	if looking {
		m.clients[client] = struct{}{}
	}
	m.count.Store(int64(len(m.clients)))
}

// Show pushes an encoded line to every monitor.
func (m *Monitors) Show(line []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for client := range m.clients {
		client.Push(line, nil)
	}
}
