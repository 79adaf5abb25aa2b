package session

import (
	"time"

	"gridis/command"
	"gridis/pubsub"
	"gridis/resp"
	"gridis/tenant"
)

// Profile is what others may know of a session. It is published before each
// write to the connection, so it is never older than a reply that the peer has seen.
type Profile struct {
	Name                    string
	Library, LibraryVersion string
	NoTouch, NoEvict        bool

	Tenant        *tenant.Tenant
	User          string
	DB            int
	Protocol      resp.Protocol
	Subscriptions [pubsub.Kinds]int
	Monitoring    bool
	Replica       bool
	Blocked       bool
	Closing       bool

	Watched             int
	WatchSpoiled        bool
	Queued, QueuedBytes int // Queued is -1 outside MULTI

	LastCommand   *command.Spec // nil if it was unknown
	LastActive    time.Time
	UnparsedBytes int
}

// Subscribed reports whether the session listens to anything.
func (p *Profile) Subscribed() bool { return p.Subscriptions != [pubsub.Kinds]int{} }

// Profile is safe from any goroutine.
func (s *Session) Profile() Profile {
	s.published.Lock()
	defer s.published.Unlock()
	return s.published.Profile
}

// Publish brings the session's own Profile up to date.
func (s *Session) Publish() {
	s.published.Lock()
	defer s.published.Unlock()
	p := &s.published.Profile
	p.Name, p.Library, p.LibraryVersion, p.NoTouch, p.NoEvict = s.Name, s.Library, s.LibraryVersion, s.NoTouch, s.NoEvict
	p.Tenant, p.User, p.DB, p.Protocol = s.Tenant, s.User(), s.DB(), s.Protocol
	for kind := range p.Subscriptions {
		p.Subscriptions[kind] = s.Subscriptions.Count(pubsub.Kind(kind))
	}
	p.Monitoring, p.Replica, p.Blocked, p.Closing = s.Monitors(), s.Follows(), s.blocked, s.Closing
	p.Watched, p.WatchSpoiled, p.Queued, p.QueuedBytes = s.Watcher.Len(), s.Watcher.Touched(), -1, 0
	if s.Multi != nil {
		p.Queued, p.QueuedBytes = len(s.Multi.Queue), s.Multi.Bytes
	}
	p.LastCommand, p.UnparsedBytes, p.LastActive = s.last, s.parser.Buffered(), s.Connected
	if s.work != nil {
		p.LastActive = s.ActiveAt()
	}
}

// Peers lists the sessions of a command's tenant, oldest first. Its own, if it has one, is up to date.
func Peers(c *command.Call) []*Session {
	if own := Of(c); own != nil {
		own.Publish()
	}
	return In(c.Tenant)
}

// Unsent is the bytes of output that have yet to leave. Any goroutine may call it.
func (s *Session) Unsent() int { return s.outbox.Status().Unsent }

// CountOutbox adds the session's pushes and writes to its tenant's statistics, which
// neither a publisher nor the loop has time for. Any goroutine may call it.
func (s *Session) CountOutbox(t *tenant.Tenant) {
	pushedBytes, writes := s.outbox.TakeCounts()
	t.Stats.Update(0, func(totals *tenant.Totals) {
		totals.BytesOut += int64(pushedBytes)
		totals.Writes += int64(writes)
	})
}
