package command

import (
	"fmt"
	"net"

	"gridis/pubsub"
	"gridis/resp"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file keeps a client's shadows as the client is.

var messageKinds = map[string]pubsub.Kind{"message": pubsub.Channel, "pmessage": pubsub.Pattern, "smessage": pubsub.ShardChannel}

func (t topic) message(on bool) []byte {
	return codec.Record{sayListen}.Int(int64(t.kind)).Text(t.name).Bool(on)
}

// noteSubscription is the hook of the client's Subscriptions.
func (cl *Client) noteSubscription(kind pubsub.Kind, name string, on bool) {
	e, t := cl.ownEnvoy(), topic{kind, name}
	e.mu.Lock()
	defer e.mu.Unlock()
	if delete(e.topics, t); on {
		e.topics[t] = struct{}{}
	}
	for member, l := range e.links {
		if member != cl.engine.Cluster.Self() {
			l.stream.Send(t.message(on))
			e.told = true
		}
	}
}

func (e *envoy) passMessage(t topic, push []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, listening := e.topics[t]; listening {
		e.client.Push(push, nil)
	}
}

// mirror returns once every member that can be reached knows what the client listens to.
func (cl *Client) mirror() {
	if e := cl.envoy.Load(); !cl.listens() && (e == nil || !e.listens) {
		return
	}
	e := cl.ownEnvoy()
	if e.restate(); e.reachAll(true) {
		cl.visit(cl.engine.Cluster.Others(), nil, false)
	}
}

// reachAll reports whether any shadow has been told something since it was last asked.
func (e *envoy) reachAll(ask bool) (told bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, member := range e.client.engine.Cluster.Others() {
		if e.listens || e.links[member] != nil {
			e.reach(member)
		}
	}
	told, e.told = e.told, e.told && !ask
	return told
}

// Reconnect gives the clients that listen shadows on the members where they have none.
func (e *Engine) Reconnect() {
	for _, cl := range e.Clients() {
		if envoy := cl.envoy.Load(); envoy != nil {
			envoy.reachAll(false)
		}
	}
}

// standing is a message with all of the session but its subscriptions. What the
// client hears on this member by itself, a shadow here must not hear again.
func (cl *Client) standing(remote bool) []byte {
	if cl.address == "" {
		cl.address = fmt.Sprint(cl.Remote)
	}
	r := append(make(codec.Record, 0, 96), sayStanding).Int(int64(cl.tenant.Number())).Text(cl.User())
	r = r.Int(int64(cl.tx.DB())).Int(int64(cl.protocol)).Text(cl.address).Text(cl.Name).Bool(cl.NoTouch).Bool(cl.monitoring && remote)
	if timer := cl.Timer; timer == nil {
		r = r.Text("")
	} else {
		r = r.Text(timer.Name).Int(timer.Run).Int(timer.Due)
	}
	if t := cl.tracking; t != nil && (remote || !t.Broadcast) {
		r = r.Bool(t.Broadcast).Bool(t.OptIn).Bool(t.OptOut).Bool(t.NoLoop)
		for _, prefix := range t.Prefixes {
			r = r.Text(prefix)
		}
	}
	return r
}

// stand makes a shadow as its client is. It fails if this member has yet to hear of the tenant or the user.
func (cl *Client) stand(r *codec.Reader) error {
	t, name := cl.engine.Tenants.Numbered(uint64(r.Int())), r.Text()
	if t == nil || t.Users.Find(name) == nil || t.Attach(cl) != nil {
		return tenant.ErrStandby
	}
	cl.enter(t, t.Users.Find(name))
	cl.tx.Select(int(r.Int()))
	cl.loggedIn, cl.protocol = true, resp.Protocol(r.Int())
	cl.Remote, cl.Name, cl.NoTouch = &net.UnixAddr{Name: r.Text()}, r.Text(), r.Bool()
	cl.Monitor(r.Bool())
	cl.Timer = readTimer(r)
	var tracking *Tracking
	if len(r.Rest()) > 0 {
		tracking = &Tracking{Broadcast: r.Bool(), OptIn: r.Bool(), OptOut: r.Bool(), NoLoop: r.Bool()}
		for len(r.Rest()) > 0 {
			tracking.Prefixes = append(tracking.Prefixes, r.Text())
		}
	}
	if cl.tracking != nil && cl.tracking.Broadcast && !tracking.extends(cl.tracking) {
		cl.Track(nil)
	}
	cl.Track(tracking)
	return nil
}
