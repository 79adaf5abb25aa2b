package command

import "time"

// idleness is what CloseIdle saw when it last looked at a client.
type idleness struct {
	unsent int
	since  time.Time
}

// CloseIdle closes the connections that have neither sent nor read anything for longer than
// the timeout, except those that are meant to wait. Only one goroutine may call it.
func (e *Engine) CloseIdle() {
	timeout := time.Duration(e.Settings().IdleSeconds) * time.Second
	if timeout == 0 {
		return
	}
	for _, cl := range e.Clients() {
		p, unsent := cl.Profile(), cl.Unsent()
		if p.Blocked || p.Subscribed() || p.Monitoring || unsent != cl.idle.unsent || cl.outbox.isRunning() {
			cl.idle = idleness{unsent, time.Now()}
		} else if min(time.Since(p.LastActive), time.Since(cl.idle.since)) > timeout {
			cl.Kill()
		}
	}
}

func (o *outbox) isRunning() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.running
}
