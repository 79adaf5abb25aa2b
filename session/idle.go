package session

import "time"

// idleness is what CloseIdle saw when it last looked at a session.
type idleness struct {
	unsent int
	since  time.Time
}

// CloseIdle closes the connections that have neither sent nor read anything for longer than
// the timeout, except those that are meant to wait. Only one goroutine may call it.
func (r *Registry) CloseIdle() {
	timeout := time.Duration(r.Engine.Settings().IdleSeconds) * time.Second
	if timeout == 0 {
		return
	}
	for _, s := range r.All() {
		p, output := s.Profile(), s.outbox.Status()
		if p.Blocked || p.Subscribed() || p.Monitoring || p.Replica || output.Unsent != s.idle.unsent || output.Running {
			s.idle = idleness{output.Unsent, time.Now()}
		} else if min(time.Since(p.LastActive), time.Since(s.idle.since)) > timeout {
			s.Kill()
		}
	}
}
