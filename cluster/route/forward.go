package route

import (
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// A forwardedRequest is a request on its way to another member, and then what became of it.
type forwardedRequest struct {
	request
	response
	member uint64
	writes bool
	key    []byte // if the request fills the near cache
	ticket near.Ticket
}

// forward has another member run a request, and along with it as many of the next in the batch as may go at
// once: a window. The replies to those wait in ahead for their turn.
func (rt *router) forward(r *engine.Request, d destination, member uint64) error {
	rt.awaitEarlierInvalidations(store.AllShards)
	first := new(rt.newForwarded(r, d, member))
	first.caching = rt.x.HasCachingException()
	if d.manner == across {
		first.age = rt.requestAge()
	}
	window, header := rt.openWindow(rt.fillWindow(r.Spec, first))
	rt.exchange(window, header)
	keepOrder(window)

	for _, fr := range window {
		if fr.outcome == answered && fr.fill {
			rt.fillNear(fr)
		}
	}
	if ahead := slices.DeleteFunc(window[1:], func(fr *forwardedRequest) bool { return fr.outcome == notRun }); len(ahead) > 0 {
		rt.ahead = ahead
	}
	switch {
	case first.outcome == notRun:
		return tenant.ErrNotLeader
	case rt.beginsWatch(r.Spec) && first.failure() == nil:
		rt.noteWatch(r.Request)
	case r.Spec.Is(command.RunsQueue):
		rt.x.EndMulti()
	}
	rt.reply(r.Spec, first)
	return nil
}

func (rt *router) newForwarded(r *engine.Request, d destination, member uint64) forwardedRequest {
	x := rt.x
	fr := forwardedRequest{request: request{destination: d, words: r.Words}, member: member, writes: rt.writes(r.Spec)}
	if rt.wantsFill(r) {
		fr.fill, fr.key, fr.ticket = true, r.Args()[0], x.Tenant.Near().Miss(x.DB(), r.Args()[0])
	}
	if d.manner == atLeader && r.Spec.Is(command.Watches|command.RunsQueue) {
		fr.watch = rt.watchRef
	}
	if r.Spec.Is(command.RunsQueue) && x.Multi != nil {
		for _, queued := range x.Multi.Queue {
			fr.queue = append(fr.queue, queued.Words)
		}
	}
	return fr
}

// takeAhead returns nil unless the request that is being submitted has been forwarded already.
func (rt *router) takeAhead() (fr *forwardedRequest) {
	if len(rt.ahead) > 0 {
		fr, rt.ahead = rt.ahead[0], rt.ahead[1:]
	}
	if len(rt.ahead) == 0 {
		rt.ahead = nil
	}
	return fr
}

// Ahead implements engine.Router.
func (rt *router) Ahead() int { return len(rt.ahead) }

// reply passes on a remoteSession's reply. The command counts on the member that was asked, as well as where it ran.
func (rt *router) reply(s *command.Spec, fr *forwardedRequest) {
	rt.x.Workspace().Reply.Raw(fr.reply)
	if fr.member != rt.cluster.Self() {
		rt.x.CountForwarded(s, fr.reply)
	}
}
