package route

import (
	"time"

	"gridis/engine"
	"gridis/internal/longlock"
	"gridis/resp"
	"gridis/session/outbox"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// A remoteSession stands for a caller that is on another member, and runs the requests that its forwarder sends.
// A caller whose command is split has one on its own member too, so that all the shares run at once.
//
// It implements Receiver and command.Conn. Only pushes go through its outbox.
type remoteSession struct {
	*engine.Executor
	router   *router
	service  *Service
	stream   Stream
	directAt uint64     // as in sessionState
	loopback bool       // the caller is on this member
	origin   *forwarder // if so
	outbox   outbox.Outbox
	draining longlock.RWMutex // held while a drain waits for the link
	delivery delivery
	denials  []acl.Denial // of the requests under way
	holds    []func()     // each ends a proxy or a window of the caller's

	// unapplied is a state that names a tenant or a user that this member has yet to hear of.
	// Meanwhile requests are declined, and other messages are postponed.
	unapplied *sessionState
	postponed [][]byte

	trackerNumber int64 // of the last state

	inbox inbox
}

// Accept serves a stream that a member has begun with Cluster.Open.
func (s *Service) Accept(e *engine.Engine, member uint64, stream Stream) Receiver {
	rs := &remoteSession{service: s, stream: stream, loopback: member == s.cluster.Self()}
	rs.Executor = e.NewExecutor(remoteHost{rs}, rs)
	rs.router = rs.Router.(*router)
	rs.router.session = rs
	rs.outbox.Transport, rs.outbox.Buffers = pushTransport{rs}, &rs.Buffers
	rs.Buffers.Evict = func() bool {
		rs.Kill()
		return true
	}
	rs.outbox.SetProtocol(resp.RESP3)
	rs.inbox.handle, rs.inbox.refuse, rs.inbox.goroutines = rs.handle, rs.refuseStep, s.goroutines
	s.sessions.Add(1)
	return rs
}

// Receive implements Receiver. Messages wait their turn, but for those that a request under way may be waiting for.
func (s *remoteSession) Receive(message []byte) {
	switch message[0] {
	case msgDelivered:
		s.service.undelivered.arrived(s)
	case msgUnblock:
		if unblock := s.Unblocker(); unblock != nil { // looked up now, or the goroutine might unblock a later command
			go unblock(resp.Error(message[1:]))
		}
	default:
		s.inbox.post(message)
	}
}

// Closed implements Receiver.
func (s *remoteSession) Closed() { s.Kill() }

// handle deals with a message in its turn. nil ends the session, and an empty one tries the unapplied state again.
func (s *remoteSession) handle(message []byte) {
	switch {
	case message == nil:
		s.end()
	case len(message) == 0:
		s.tryState()
	case message[0] == msgState:
		s.unapplied = readState(message[1:])
		s.tryState()
	case message[0] == msgRequests:
		s.serveForwarded(message[1:])
	case message[0] == msgStep, message[0] == msgStepAtOnce:
		s.serveStep(message[1:])
	case message[0] == msgRelease:
		s.release()
	case s.unapplied != nil:
		s.postponed = append(s.postponed, message)
	case message[0] == msgUnwatch:
		s.Unwatch()
	case message[0] == msgSubscribe:
		if t, added := readTopic(message[1:]); added {
			s.Subscriptions.Add(t.kind, t.name)
		} else {
			s.Subscriptions.Remove(t.kind, t.name)
		}
	}
	if message != nil && s.Buffers.Set(tenant.Listening, s.ListeningBytes()) {
		s.Buffers.Settle()
	}
}

// tryState applies the caller's latest state, and then the messages that have waited for it. If it cannot yet, it has itself called again.
func (s *remoteSession) tryState() {
	const retryDelay = 20 * time.Millisecond
	if s.unapplied != nil && !s.apply(s.unapplied) {
		time.AfterFunc(retryDelay, func() { s.inbox.post([]byte{}) })
		return
	}
	postponed := s.postponed
	s.unapplied, s.postponed = nil, nil
	for _, message := range postponed {
		s.handle(message)
	}
}

// apply gives the session its caller's state. It reports false if this member does not know the tenant or the user yet.
// The tenant never changes, since a caller that leaves one closes its links.
func (s *remoteSession) apply(state *sessionState) bool {
	t := s.Engine.Tenants.Numbered(state.tenant)
	if t == nil {
		return false
	}
	user := t.Users.OfCaller(state.user)
	if user == nil || t.Attach(s) != nil {
		return false
	}
	if s.Tenant == nil {
		s.Subscriptions = t.Channels.Join(s)
	}
	s.Enter(t, user)
	s.Select(state.db)
	s.LoggedIn, s.Protocol, s.Timer = true, state.protocol, state.timer
	s.Address, s.Name, s.NoTouch, s.directAt = state.address, state.name, state.noTouch, state.directAt
	if s.loopback {
		s.origin = s.service.forwarder(state.forwarder)
		return true
	}
	s.Monitor(state.monitors)
	if s.trackerNumber != state.trackerNumber {
		s.Track(nil)
		s.trackerNumber = state.trackerNumber
	}
	s.Track(state.tracking)
	if tracker := s.Tracker(); tracker != nil {
		tracker.SetID(state.trackerID)
	}
	return true
}

func (s *remoteSession) release() {
	for _, end := range s.holds {
		end()
	}
	s.holds = nil
}

func (s *remoteSession) end() {
	s.stream.Send([]byte{msgClosed})
	s.stream.Close()
	if s.Tenant != nil {
		if s.router.branch != nil {
			s.working(s.router.branch.Leave)
		}
		s.release()
		s.Subscriptions.Clear()
		s.Leave()
		s.Tenant.Leave(s)
		s.service.undelivered.forget(s)
	}
	s.Close()
	s.service.sessions.Done()
}

// StandsIn implements pubsub.Proxy.
func (s *remoteSession) StandsIn() {}

// Push implements pubsub.Subscriber.
func (s *remoteSession) Push(message []byte, commit *store.Commit) {
	s.push(message, commit)
	s.service.undelivered.add(s)
}

func (s *remoteSession) push(message []byte, commit *store.Commit) {
	if !s.outbox.Push(message, commit, s.Engine.Settings().OutputLimits.PubSub) {
		s.Tenant.Stats.Update(0, func(totals *tenant.Totals) { totals.CutOff++ })
		s.Kill()
	}
}

// Invalidate implements tracking.Listener. The caller's own session knows whom to tell, and how.
func (s *remoteSession) Invalidate(keys []string, commit *store.Commit) {
	keys, told := s.Invalidated(keys)
	if !told {
		return
	}
	w := resp.Writer{Protocol: resp.RESP3}
	w.Push(2)
	w.String("invalidate")
	if keys == nil {
		w.Null()
	} else {
		w.Strings(keys...)
	}
	s.push(w.Bytes(), commit)
}

// InvalidateOnce implements tracking.Listener.
func (s *remoteSession) InvalidateOnce(transaction string, commit *store.Commit) {
	w := resp.Writer{Protocol: resp.RESP3}
	w.Push(2)
	w.String("flushed")
	w.String(transaction)
	s.push(w.Bytes(), commit)
}

// HoldPushes implements command.Conn.
func (s *remoteSession) HoldPushes() { s.outbox.HoldPushes() }

// Kill implements tenant.Conn. The caller's connection is closed too.
func (s *remoteSession) Kill() {
	s.outbox.Abort()
	s.Hangup()
}

// EndOfInput implements tenant.Conn.
func (s *remoteSession) EndOfInput() {
	s.Hangup()
	s.outbox.Finish()
}

// remoteHost implements engine.Host.
type remoteHost struct{ s *remoteSession }

func (h remoteHost) Detach()                { h.s.inbox.stall() }
func (h remoteHost) Resume() bool           { return h.s.outbox.HoldPushes() }
func (h remoteHost) Killed() bool           { return h.s.outbox.Status().Aborted }
func (h remoteHost) LogDenial(d acl.Denial) { h.s.denials = append(h.s.denials, d) }

func (h remoteHost) Suspend(blocked bool) {
	h.s.releasePushes()
	if blocked {
		h.s.stream.Send(encodeBlocked(h.s.Pinned()))
	}
}

// releasePushes lets through the pushes that have had to wait for a response.
func (s *remoteSession) releasePushes() {
	if !s.outbox.Send(nil, nil, true) {
		s.Closing = true
	}
}

// pushTransport implements outbox.Transport.
type pushTransport struct{ s *remoteSession }

// TryWrite leaves pushes in the outbox while the link is behind, where they count towards the caller's limit.
func (t pushTransport) TryWrite(pushes []byte) int {
	const maxBacklogBytes = 4 << 20
	if t.s.stream.Backlog() > maxBacklogBytes {
		return 0
	}
	t.s.stream.Send(append([]byte{msgPushes}, pushes...))
	return len(pushes)
}

func (t pushTransport) Wake() { go t.drain() }

func (t pushTransport) drain() {
	s := t.s
	s.draining.Lock()
	defer s.draining.Unlock()
	state := s.outbox.Drain(t.TryWrite)
	for ; state == outbox.Stalled; state = s.outbox.Drain(t.TryWrite) {
		time.Sleep(2 * time.Millisecond)
	}
	if state == outbox.Finished {
		s.Kill()
	}
}

func (t pushTransport) Abort() { t.s.inbox.post(nil) }
