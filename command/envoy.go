package command

import (
	"bytes"
	"sync"

	"gridis/pubsub"
	"gridis/resp"
	"gridis/store/codec"
)

// An envoy is a client's dealings with its shadows on other members.
//
// The client's session stays here, and each shadow is told how it stands before
// it runs anything. A client that listens has a shadow on every member, since a
// message is published only where it arises.
type envoy struct {
	client *Client
	bell   chan struct{} // a link has news

	mu            sync.Mutex
	links         map[uint64]*link // nil once the client has left its tenant
	standing, own []byte           // for other members, and for this one
	listens       bool
	topics        map[topic]struct{}
	told          bool // a link has been told something since the last mirror
}

type topic struct {
	kind pubsub.Kind
	name string
}

// A link is the stream to one shadow. Its fields are guarded by the envoy's mutex.
type link struct {
	envoy    *envoy
	member   uint64
	stream   Stream
	standing []byte

	answers      []byte
	pinned       [][]byte
	parked, lost bool
}

func (cl *Client) ownEnvoy() *envoy {
	e := cl.envoy.Load()
	if e == nil {
		e = &envoy{client: cl, bell: make(chan struct{}, 1), links: map[uint64]*link{}, topics: map[topic]struct{}{}}
		cl.envoy.Store(e)
	}
	return e
}

// restate notes how the client stands now. Only its own goroutine may call it.
func (e *envoy) restate() {
	cl := e.client
	standing, own := cl.standing(true), cl.standing(false)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.standing, e.own, e.listens = standing, own, cl.listens()
}

func (cl *Client) listens() bool {
	return cl.monitoring || cl.Subscriptions.Any() || cl.tracking != nil && cl.tracking.Broadcast
}

// reach returns a link that is up to date, or nil. It needs e.mu.
func (e *envoy) reach(member uint64) *link {
	cluster := e.client.engine.Cluster
	l, standing, remote := e.links[member], e.standing, member != cluster.Self()
	isNew := l == nil
	if isNew {
		if l = (&link{envoy: e, member: member}); e.links != nil {
			l.stream = cluster.Open(member, l)
		}
		if l.stream == nil {
			return nil
		}
		e.links[member] = l
	}
	if !remote {
		standing = e.own
	}
	if !bytes.Equal(l.standing, standing) {
		l.standing, e.told = standing, true
		l.stream.Send(standing)
	}
	if isNew && remote {
		for t := range e.topics {
			l.stream.Send(t.message(true))
		}
	}
	return l
}

// send returns nil if the message has surely not been sent.
func (e *envoy) send(member uint64, message []byte) *link {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.reach(member); l != nil && l.stream.Send(message) {
		return l
	}
	return nil
}

func (e *envoy) broadcast(message []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range e.links {
		l.stream.Send(message)
	}
}

// linkTo returns a link that counts as lost if there is none.
func (e *envoy) linkTo(member uint64) *link {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.links[member]; l != nil {
		return l
	}
	return &link{envoy: e, lost: true}
}

func (e *envoy) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range e.links {
		l.stream.Close()
	}
	e.links = nil
}

func (e *envoy) ring() {
	select {
	case e.bell <- struct{}{}:
	default:
	}
}

// Receive implements Receiver.
func (l *link) Receive(message []byte) {
	switch message[0] {
	case sayPushes:
		l.envoy.passOn(message[1:])
		return
	case sayEnded:
		l.envoy.client.EndOfInput()
		return
	}
	l.envoy.mu.Lock()
	if r := codec.Read(message[1:]); message[0] == sayParked {
		l.parked, l.pinned = true, r.List()
	} else {
		l.answers = message[1:]
	}
	l.envoy.mu.Unlock()
	l.envoy.ring()
}

// Closed implements Receiver. Changes to keys that the shadow was tracking can no longer be heard of.
func (l *link) Closed() {
	l.close()
	l.envoy.client.Invalidate(nil, nil)
}

func (l *link) close() {
	e := l.envoy
	e.mu.Lock()
	if l.lost = true; e.links[l.member] == l {
		delete(e.links, l.member)
	}
	l.stream.Close()
	e.mu.Unlock()
	e.ring()
}

func (l *link) isLost() bool {
	l.envoy.mu.Lock()
	defer l.envoy.mu.Unlock()
	return l.lost
}

// news takes what has come since it was last called.
func (l *link) news() (answers []byte, pinned [][]byte, parked, lost bool) {
	l.envoy.mu.Lock()
	defer l.envoy.mu.Unlock()
	answers, pinned, parked = l.answers, l.pinned, l.parked
	l.answers, l.pinned, l.parked = nil, nil, false
	return answers, pinned, parked, l.lost
}

func (l *link) unblock(reason error) bool {
	return l.stream.Send(append([]byte{sayUnblock}, ReplyFor(reason)...))
}

// passOn gives the client what its shadow was pushed, unless it has stopped listening since.
func (e *envoy) passOn(pushes []byte) {
	for len(pushes) > 0 {
		v, rest, err := resp.NextValue(pushes)
		if err != nil {
			return
		}
		push := pushes[:len(pushes)-len(rest)]
		switch pushes = rest; {
		case v.Type != resp.TypePush:
			if e.client.Profile().Monitoring {
				e.client.Push(push, nil)
			}
		case string(v.Items[0].Text) == "invalidate":
			var keys []string
			for _, key := range v.Items[1].Items {
				keys = append(keys, string(key.Text))
			}
			e.client.Invalidate(keys, nil)
		default:
			e.passMessage(topic{messageKinds[string(v.Items[0].Text)], string(v.Items[1].Text)}, push)
		}
	}
}
