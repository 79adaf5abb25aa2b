package session

import "gridis/tenant"

// Matches reports whether a filter picks the session. Any goroutine may call it.
func (s *Session) Matches(f tenant.ConnFilter) bool {
	p, kind := s.Profile(), "normal"
	if p.Subscribed() {
		kind = "pubsub"
	} else if p.Replica {
		kind = "replica"
	}
	return (f.User == "" || f.User == p.User) && (f.Kind == "" || f.Kind == kind) && secondsSince(s.Connected) >= f.AgeSeconds
}
