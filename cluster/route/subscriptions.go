package route

import (
	"gridis/pubsub"
	"gridis/resp"
)

// A message is published, a command is shown and a key is invalidated only on the member where that arises. So a
// caller that listens has a remoteSession on every other member, which listens there and passes the pushes on.
// One that tracks keys does too, so that whichever member is handed their shards can take them over.

// A topic is a channel or a pattern.
type topic struct {
	kind pubsub.Kind
	name string
}

// Subscribed implements engine.Router.
func (rt *router) Subscribed(kind pubsub.Kind, name string, added bool) {
	f, t := rt.updateForwarder(), topic{kind, name}
	f.mu.Lock()
	defer f.mu.Unlock()
	if added {
		f.topics[t] = struct{}{}
	} else {
		delete(f.topics, t)
	}
	f.changed, f.unsubscribed = true, f.unsubscribed || !added
	for member, l := range f.links {
		if member != rt.cluster.Self() {
			l.stream.Send(t.encode(added))
		}
	}
}

// syncSubscriptions follows a command that may have changed what the caller listens to.
// It returns once every member that can be reached knows.
func (rt *router) syncSubscriptions() {
	x := rt.x
	if !x.Monitors() && x.Tracking() == nil && (rt.forwarder == nil || !rt.forwarder.mayListen()) {
		return
	}
	f := rt.updateForwarder()
	f.updateLinks()
	if f.takeChanged() {
		(&fanout{rt: rt}).run(rt.cluster.Others(), nil, batchHeader{}.forAll)
	}
}

// listens needs f.mu.
func (f *forwarder) listens() bool {
	return len(f.topics) > 0 || f.state.monitors || f.state.tracking != nil
}

// mayListen reports whether any remoteSession may be listening, or may yet have to be told to.
func (f *forwarder) mayListen() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.listens() || f.unsubscribed
}

// updateLinks sends the caller's state to its remoteSessions, and if it listens, starts those that it lacks.
func (f *forwarder) updateLinks() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, member := range f.service.cluster.Others() {
		if f.listens() || f.links[member] != nil {
			f.connect(member)
		}
	}
}

func (f *forwarder) takeChanged() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed := f.changed
	f.changed, f.unsubscribed = false, false
	return changed
}

var messageKinds = map[string]pubsub.Kind{"message": pubsub.Channel, "pmessage": pubsub.Pattern, "smessage": pubsub.ShardChannel}

// deliver gives the caller what its remoteSession was pushed, unless it has stopped listening since.
func (l *link) deliver(pushes []byte) {
	f := l.forwarder
	for len(pushes) > 0 {
		v, rest, err := resp.NextValue(pushes)
		if err != nil {
			return
		}
		push := pushes[:len(pushes)-len(rest)]
		pushes = rest
		switch {
		case v.Type == resp.TypeInteger: // see deliveryProbe
			l.stream.Send([]byte{msgDelivered})
		case v.Type != resp.TypePush:
			f.pushIf(push, func() bool { return f.state.monitors })
		case string(v.Items[0].Text) == "invalidate":
			var keys []string
			for _, key := range v.Items[1].Items {
				keys = append(keys, string(key.Text))
			}
			f.conn.Invalidate(keys, nil)
		case string(v.Items[0].Text) == "flushed":
			f.conn.InvalidateOnce(string(v.Items[1].Text), nil)
		default:
			f.pushIf(push, func() bool {
				_, subscribed := f.topics[topic{messageKinds[string(v.Items[0].Text)], string(v.Items[1].Text)}]
				return subscribed
			})
		}
	}
}

// pushIf tests and pushes under the mutex, so that nothing follows the confirmation of an UNSUBSCRIBE.
func (f *forwarder) pushIf(push []byte, wanted func() bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.links != nil && wanted() {
		f.conn.Push(push, nil)
	}
}
