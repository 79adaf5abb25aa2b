package consensus

import "sync"

// A mailbox is work for one goroutine, from others that must not wait for it.
type mailbox struct {
	bell chan struct{}
	*letters
}

type letters struct {
	mu    sync.Mutex
	queue []func()
}

func newMailbox() mailbox { return mailbox{make(chan struct{}, 1), new(letters)} }

func (m mailbox) put(work func()) {
	m.mu.Lock()
	m.queue = append(m.queue, work)
	m.mu.Unlock()
	m.ring()
}

func (m mailbox) ring() {
	select {
	case m.bell <- struct{}{}:
	default:
	}
}

func (m mailbox) take() (queue []func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	queue, m.queue = m.queue, nil
	return queue
}
