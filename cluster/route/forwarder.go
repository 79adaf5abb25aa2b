package route

import (
	"bytes"
	"sync"
	"sync/atomic"

	"gridis/command"
	"gridis/engine"
	"gridis/internal/notify"
	"gridis/pubsub/tracking"
)

// A forwarder is one caller's links to its remoteSessions. Besides the caller's own goroutine,
// those that receive from other members use it, and so does Service.Reconnect.
type forwarder struct {
	id      uint64
	service *Service
	conn    command.Conn           // nil for a timer
	news    chan struct{}          // a link has received something, or is lost
	wake    atomic.Pointer[func()] // while the caller stands in line

	mu      sync.Mutex
	links   map[uint64]*link // by member; nil once closed
	state   sessionState
	tracker *tracking.Tracker
	topics  map[topic]struct{}
	// changed says that the state or the topics have changed since syncSubscriptions, and unsubscribed that a topic was removed.
	changed, unsubscribed bool
}

// A link is the stream to one remoteSession. It implements Receiver. Its forwarder's mutex guards its fields.
type link struct {
	forwarder *forwarder
	member    uint64
	stream    Stream
	state     []byte // as last sent
	received  received
}

// received is what a link has heard since it was last asked.
type received struct {
	responses []byte
	pinned    [][]byte
	blocked   bool
	lost      bool
}

// updateForwarder copies the caller's present state to its forwarder, which it creates if need be.
func (rt *router) updateForwarder() *forwarder {
	f, x := rt.forwarder, rt.x
	if f == nil {
		f = &forwarder{service: rt.service, conn: x.Conn, news: make(chan struct{}, 1), links: map[uint64]*link{}, topics: map[topic]struct{}{}}
		rt.forwarder = f
		rt.service.register(f)
	}
	state := sessionState{
		forwarder: f.id, tenant: x.Tenant.Number(), user: x.User(), db: x.DB(), protocol: x.Protocol,
		address: x.Address, name: x.Name, noTouch: x.NoTouch, directAt: rt.directAt(), timer: x.Timer,
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if rt.session == nil {
		state.trackerNumber = f.state.trackerNumber
		if f.tracker != x.Tracker() {
			state.trackerNumber++
		}
		state.monitors, state.tracking, f.tracker = x.Monitors(), x.Tracking(), x.Tracker()
	}
	f.state = state
	return f
}

// lendTracker gives the caller's tracker to its remoteSession on its own member, so that the keys read there are tracked as the caller's.
func (f *forwarder) lendTracker() (*engine.Tracking, *tracking.Tracker) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state.tracking, f.tracker
}

// connect returns a link whose remoteSession has been sent the caller's state, or nil. It needs f.mu.
func (f *forwarder) connect(member uint64) *link {
	cluster := f.service.cluster
	l, state, remote := f.links[member], f.state, member != cluster.Self()
	isNew := l == nil
	if isNew {
		if f.links == nil {
			return nil
		}
		l = &link{forwarder: f, member: member}
		if l.stream = cluster.Open(member, l); l.stream == nil {
			return nil
		}
		f.links[member] = l
	}
	if !remote {
		state.monitors, state.tracking = false, nil // the caller hears by itself what happens on its own member
	}
	if state.tracking != nil {
		state.trackerID = f.tracker.ID()
	}
	if message := state.encode(); !bytes.Equal(l.state, message) {
		l.state, f.changed = message, true
		l.stream.Send(message)
	}
	if isNew && remote {
		for t := range f.topics {
			l.stream.Send(t.encode(true))
		}
	}
	return l
}

// send returns nil if the message has surely not been sent.
func (f *forwarder) send(member uint64, message []byte) *link {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l := f.connect(member); l != nil && l.stream.Send(message) {
		return l
	}
	return nil
}

// sendOn is send that starts no new remoteSession.
func (f *forwarder) sendOn(l *link, message []byte) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links[l.member] == l && f.connect(l.member).stream.Send(message)
}

func (f *forwarder) broadcast(message []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.links {
		l.stream.Send(message)
	}
}

// close ends every remoteSession of the caller's.
func (f *forwarder) close() {
	f.service.forget(f)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.links {
		l.stream.Close()
	}
	f.links = nil
}

// update changes what a link has received, and wakes the caller if it is waiting.
func (l *link) update(change func(*received)) {
	f := l.forwarder
	f.mu.Lock()
	change(&l.received)
	f.mu.Unlock()
	notify.Send(f.news)
}

// Receive implements Receiver.
func (l *link) Receive(message []byte) {
	kind, body := message[0], message[1:]
	switch conn := l.forwarder.conn; {
	case kind == msgResponses:
		l.update(func(r *received) { r.responses = body })
	case kind == msgBlocked:
		l.update(func(r *received) { r.blocked, r.pinned = true, readPinned(body) })
	case kind == msgWoken:
		l.forwarder.wakeCaller()
	case conn == nil:
	case kind == msgPushes:
		l.deliver(body)
	case kind == msgClosed:
		conn.EndOfInput()
	}
}

// Closed implements Receiver. Changes to keys that the remoteSession was tracking can no longer be heard of.
func (l *link) Closed() {
	l.close()
	l.forwarder.wakeCaller()
	l.forwarder.renameTracker()
	if conn := l.forwarder.conn; conn != nil {
		conn.Invalidate(nil, nil)
	}
}

// renameTracker disowns the tracker at the far end of a lost link. Its member may not know of the loss yet, and would
// otherwise accept keys that the caller reads from now on, if their shards were handed to it.
func (f *forwarder) renameTracker() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tracker == nil {
		return
	}
	f.tracker.SetID(tracking.NewID())
	for member := range f.links {
		f.connect(member)
	}
}

func (l *link) close() {
	l.update(func(r *received) {
		r.lost = true
		if l.forwarder.links[l.member] == l {
			delete(l.forwarder.links, l.member)
		}
		l.stream.Close()
	})
}

// take returns what has been received since it was last called.
func (l *link) take() received {
	l.forwarder.mu.Lock()
	defer l.forwarder.mu.Unlock()
	taken := l.received
	l.received = received{lost: taken.lost}
	return taken
}

func (l *link) unblock(reason error) bool {
	return l.stream.Send(append([]byte{msgUnblock}, command.ReplyFor(reason)...))
}
