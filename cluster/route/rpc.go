package route

import (
	"slices"

	"gridis/command"
)

// An rpc is the requests that go to one member together, in one message, and are answered in one.
type rpc struct {
	link     *link
	requests []*forwardedRequest
}

// lost is the response to a request whose member has not said what became of it.
var lost = response{outcome: uncertain, reply: errorReply(command.ErrUncertain)}

// A fanout is some rpcs to different members, which the caller waits for together.
type fanout struct {
	rt      *router
	pending []*rpc
	opened  int  // how many members have opened a window
	blocked bool // a request is, on its member
}

// exchange sends requests to their members, and waits for the responses.
func (rt *router) exchange(requests []*forwardedRequest, header batchHeader) {
	members := membersOf(requests)
	if slices.ContainsFunc(requests, func(fr *forwardedRequest) bool { return fr.writes }) {
		rt.awaitEarlierPushes(members...)
	}
	(&fanout{rt: rt}).run(members, requests, header.forAll)
}

// run sends each member its requests, and returns once all that can be reached have responded.
// A member with no requests gets an empty batch, whose response shows that it has handled all earlier messages.
func (f *fanout) run(members []uint64, requests []*forwardedRequest, header func(member int) batchHeader) {
	forwarder := f.rt.updateForwarder()
	for i, member := range members {
		call := &rpc{requests: requests}
		if len(members) > 1 {
			call.requests = slices.DeleteFunc(slices.Clone(requests), func(fr *forwardedRequest) bool { return fr.member != member })
		}
		message := encodeRequests(header(i), call.requests)
		if call.link = forwarder.send(member, message); call.link != nil {
			f.pending = append(f.pending, call)
		}
	}
	if len(f.pending) == 0 {
		return
	}
	defer f.abandon() // after a panic, a late response would be taken for that of the next request
	f.rt.x.Aside(func() {
		for f.poll(); len(f.pending) > 0 && !f.blocked; f.poll() {
			<-forwarder.news
		}
	})
	if len(f.pending) > 0 {
		f.park()
	}
}

// poll takes what the links have received.
func (f *fanout) poll() {
	f.pending = slices.DeleteFunc(f.pending, func(call *rpc) bool {
		received := call.link.take()
		f.blocked = f.blocked || received.blocked
		if len(received.pinned) > 0 {
			f.rt.pinned = received.pinned
		}
		switch {
		case received.responses != nil:
			f.finish(call, received.responses)
		case received.lost:
			for _, fr := range call.requests {
				fr.response = lost
			}
		default:
			return false
		}
		return true
	})
}

// finish takes an rpc's responses, and what its requests have done to the caller.
func (f *fanout) finish(call *rpc, message []byte) {
	x := f.rt.x
	effects, rest := readEffects(message)
	if effects.opened {
		f.opened++
	}
	x.Closing = x.Closing || effects.closing
	for _, denial := range effects.denials {
		x.LogDenial(denial)
	}
	for _, fr := range call.requests {
		fr.response = readResponse(&rest)
		if fr.outcome == answered && len(fr.queue) > 0 {
			x.Select(effects.db)
		}
		if fr.writes && effects.undelivered {
			f.rt.notePushesOn(call.link.member)
		}
	}
}

// park waits as a blocked command does, since the caller's is blocked on another member.
func (f *fanout) park() {
	x := f.rt.x
	var links []*link
	for _, call := range f.pending {
		links = append(links, call.link)
	}
	x.SetUnblock(func(reason error) (sent bool) {
		for _, l := range links {
			sent = l.unblock(reason) || sent
		}
		return sent
	})
	defer x.SetUnblock(nil)
	x.Park(func() {
		for ; len(f.pending) > 0; f.poll() {
			select {
			case <-f.rt.forwarder.news:
			case <-x.Gone():
				x.Closing = true
				f.abandon()
			}
		}
	})
}

// abandon ends the remoteSessions that have yet to respond. Nobody is answered.
func (f *fanout) abandon() {
	for _, call := range f.pending {
		call.link.close()
		for _, fr := range call.requests {
			fr.response = response{outcome: abandoned}
		}
	}
	f.pending = nil
}
