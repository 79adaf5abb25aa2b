package route

import (
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// maxWindow is how many requests may go to other members at once.
const maxWindow = 1024

// A forwardedRequest is a request on its way to another member, and then what became of it.
type forwardedRequest struct {
	request
	response
	member uint64
	writes bool
	ticket near.Ticket // if the request fills the near cache
}

// Window implements engine.Router. Batches are large when requests may be forwarded, so that they share a round trip.
func (rt *router) Window() int {
	if t := rt.x.Tenant; t.Store.Led() != store.AllShards && t.Near() == nil {
		return maxWindow
	}
	return 0
}

// forward has another member run a request, and along with it as many of the next in the batch as may go at
// once: a window. The replies to those wait in ahead for their turn.
//
// Requests for one partition stay in order, because they go to one member, which runs none after it has declined one.
func (rt *router) forward(r *engine.Request, d destination, member uint64) error {
	first := rt.newForwarded(r, d, member)
	first.caching = rt.x.HasCachingException()
	window, places := []*forwardedRequest{first}, []int(nil)
	if mayShareWindow(r.Spec) && d.manner == atLeader && !rt.x.Direct {
		window, places = rt.fillWindow(window)
	}
	rt.exchange(window, false)

	for i, fr := range window {
		if fr.outcome == answered && fr.fill {
			rt.fillNear(fr)
		}
		if i > 0 && fr.outcome != notRun {
			rt.keepAhead(places[i-1], fr)
		}
	}
	switch {
	case first.outcome == notRun:
		return tenant.ErrNotLeader
	case rt.beginsWatch(r.Spec):
		rt.watch.note(rt.forwarder.linkTo(member), d.slot)
	case r.Spec.Is(command.RunsQueue):
		rt.x.EndMulti()
	}
	rt.reply(r.Spec, first)
	return nil
}

func mayShareWindow(s *command.Spec) bool {
	return !s.Is(command.Blocking|command.Immediate) && s.Scope <= command.ScopeTenant
}

func (rt *router) newForwarded(r *engine.Request, d destination, member uint64) *forwardedRequest {
	x := rt.x
	fr := &forwardedRequest{request: request{destination: d, words: r.Words}, member: member, writes: rt.writes(r.Spec)}
	if rt.wantsFill(r) {
		fr.fill, fr.ticket = true, x.Tenant.Near().Miss(x.DB(), r.Args()[0])
	}
	if r.Spec.Is(command.RunsQueue) && x.Multi != nil {
		for _, queued := range x.Multi.Queue {
			fr.queue = append(fr.queue, queued.Words)
		}
	}
	return fr
}

// fillWindow admits the next requests of the batch and adds them, up to the first that cannot go. It returns their places in the batch.
func (rt *router) fillWindow(window []*forwardedRequest) (_ []*forwardedRequest, places []int) {
	x, w := rt.x, rt.x.Workspace()
	var leaders [store.ShardCount]uint64 // looked up once, so that all of a partition's requests go to one member
	leaders[window[0].shards.First()] = window[0].member
	for i := w.Next; i < len(w.Batch) && !x.Tenant.Pause.Active(); i++ {
		r := &w.Batch[i]
		if rt.aheadCount > 0 && rt.ahead[i] != nil {
			continue
		}
		if r.Err != nil || !mayShareWindow(r.Spec) {
			break
		}
		d, err := rt.destination(r.Request)
		if err != nil || d.manner != atLeader {
			break
		}
		leader := &leaders[d.shards.First()]
		if *leader == 0 {
			*leader = rt.memberFor(d)
		}
		if *leader == 0 {
			break
		}
		if r.Err = x.Admit(r); r.Err != nil {
			break
		}
		window, places = append(window, rt.newForwarded(r, d, *leader)), append(places, i)
	}
	return window, places
}

func (rt *router) keepAhead(place int, fr *forwardedRequest) {
	if rt.aheadCount == 0 {
		rt.ahead = make([]*forwardedRequest, len(rt.x.Workspace().Batch))
	}
	rt.ahead[place] = fr
	rt.aheadCount++
}

// takeAhead returns nil unless the request that is being submitted has been forwarded already.
func (rt *router) takeAhead() *forwardedRequest {
	if rt.aheadCount == 0 {
		return nil
	}
	fr := rt.ahead[rt.x.Workspace().Next-1]
	if fr != nil {
		rt.aheadCount--
	}
	if rt.aheadCount == 0 {
		rt.ahead = nil
	}
	return fr
}

// Ahead implements engine.Router.
func (rt *router) Ahead() int { return rt.aheadCount }

// reply passes on a remoteSession's reply. The command counts on the member that was asked, as well as where it ran.
func (rt *router) reply(s *command.Spec, fr *forwardedRequest) {
	rt.x.Workspace().Reply.Raw(fr.reply)
	if fr.member != rt.cluster.Self() {
		rt.x.CountForwarded(s, fr.reply)
	}
}

// retryReads lets reads whose responses were lost be sent again, unless a later write may have been applied.
func retryReads(requests []*forwardedRequest) {
	for _, fr := range slices.Backward(requests) {
		if fr.writes && fr.outcome != notRun {
			return
		}
		if fr.outcome == uncertain {
			fr.outcome = notRun
		}
	}
}
