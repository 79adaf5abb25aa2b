package route

import (
	"slices"

	"gridis/command"
	"gridis/engine"
)

// An rpc is the requests that go to one member together, in one message, and are answered in one.
type rpc struct {
	link               *link
	requests           []*forwardedRequest
	blocked, unblocked bool
}

// A fanout is some rpcs to different members, which the caller waits for together.
type fanout struct {
	rt      *router
	pending []*rpc
	// In a race, the first response ends the others' blocking.
	race bool
	// decided says that a member in a race has responded, or is out of reach.
	decided bool
	blocked bool // a request is, on its member
}

// exchange sends requests to their members, and waits for the responses.
func (rt *router) exchange(requests []*forwardedRequest, race bool) {
	var members []uint64
	writes := false
	for _, fr := range requests {
		writes = writes || fr.writes
		if !slices.Contains(members, fr.member) {
			members = append(members, fr.member)
		}
	}
	if writes {
		rt.awaitEarlierPushes(members...)
	}
	f := fanout{rt: rt, race: race}
	f.run(members, requests, batchHeader{})
}

// run sends each member its requests, and returns once all that can be reached have responded.
// A member with no requests gets an empty batch, whose response shows that it has handled all earlier messages.
func (f *fanout) run(members []uint64, requests []*forwardedRequest, header batchHeader) {
	forwarder := f.rt.updateForwarder()
	for _, member := range members {
		call, message := new(rpc), header.encode()
		for _, fr := range requests {
			if fr.member == member {
				call.requests, message = append(call.requests, fr), fr.request.append(message)
			}
		}
		if call.link = forwarder.send(member, message); call.link != nil {
			f.pending = append(f.pending, call)
		}
	}
	if len(f.pending) == 0 {
		return
	}
	defer f.abandon() // after a panic, a late response would be taken for that of the next request
	f.decided = f.race && len(f.pending) < len(members)
	f.rt.x.Aside(func() {
		for f.poll(); len(f.pending) > 0 && (!f.blocked || f.decided); f.poll() {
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
		if received.blocked {
			call.blocked, f.blocked = true, true
		}
		if len(received.pinned) > 0 {
			f.rt.pinned = received.pinned
		}
		switch {
		case received.responses != nil:
			f.finish(call, received.responses)
		case received.lost:
			for _, fr := range call.requests {
				fr.response = response{outcome: uncertain, reply: errorReply(command.ErrUncertain)}
			}
		default:
			return false
		}
		retryReads(call.requests)
		f.decided = f.race
		return true
	})
	for _, call := range f.pending {
		if f.decided && call.blocked && !call.unblocked {
			call.unblocked = call.link.unblock(engine.ErrTimedOut)
		}
	}
}

// finish takes an rpc's responses, and what its requests have done to the caller.
func (f *fanout) finish(call *rpc, message []byte) {
	x := f.rt.x
	effects, rest := readEffects(message)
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
