package route

import (
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/tenant/fence"
)

// This file sends a pipeline's requests to other members together, and keeps them in order.
//
// Those for one member stay so because it runs none after it has declined one. If there are several members, each first
// fences the keys, which costs one more round trip: see fence.Window. If any cannot, the requests go to one member at a time.

// maxWindow is how many requests may go to other members at once.
const maxWindow = 1024

// Window implements engine.Router. Batches are large when requests may be forwarded, so that they share a round trip.
func (rt *router) Window() int {
	if t := rt.x.Tenant; t.Store.Led() != store.AllShards && t.Near() == nil {
		return maxWindow
	}
	return 0
}

func mayShareWindow(s *command.Spec, d destination) bool {
	return !s.Is(command.Blocking|command.Immediate) && s.Clears == nil && s.Scope <= command.ScopeTenant && (d.manner == atLeader || d.manner == across)
}

func mayBeFenced(s *command.Spec, d destination) bool {
	return d.manner == atLeader && s.NamesItsKeys()
}

// fillWindow admits the next requests of the batch and adds them, up to the first that cannot go.
func (rt *router) fillWindow(s *command.Spec, first *forwardedRequest) []*forwardedRequest {
	x, w, window := rt.x, rt.x.Workspace(), []*forwardedRequest{first}
	if !mayShareWindow(s, first.destination) || x.Direct {
		return window
	}
	fenceable, several := mayBeFenced(s, first.destination) && rt.unfenced <= 0, false
	var room []forwardedRequest
	for i := w.Next; i < len(w.Batch) && w.Batch[i].Err == nil && !x.Tenant.Pause.Active(); i++ {
		r := &w.Batch[i]
		d, err := rt.destination(r)
		if err != nil || !mayShareWindow(r.Spec, d) {
			break
		}
		member := rt.memberFor(r.Spec, d)
		fenceable, several = fenceable && mayBeFenced(r.Spec, d), several || member != first.member
		if member == 0 || several && !fenceable {
			break
		}
		r.Err = x.Admit(r)
		if r.Err != nil {
			break
		}
		if len(room) == 0 {
			room = make([]forwardedRequest, min(len(w.Batch)-i, engine.BatchSize))
			window = slices.Grow(window, len(room))
		}
		room[0] = rt.newForwarded(r, d, member)
		window, room = append(window, &room[0]), room[1:]
	}
	return window
}

// openWindow returns the requests that may now be sent: all of them, or else those that come before a second member's.
func (rt *router) openWindow(window []*forwardedRequest) ([]*forwardedRequest, batchHeader) {
	members := membersOf(window)
	if len(members) == 1 {
		rt.unfenced -= min(rt.unfenced, len(window))
		return window, batchHeader{}
	}
	w, header := rt.x.Workspace(), batchHeader{fenced: true}
	fences := make([]batchHeader, len(members))
	for i, fr := range window {
		h, r := &fences[slices.Index(members, fr.member)], &w.Batch[w.Next-1+i]
		keys := &h.reads
		if !r.OnlyReads() {
			keys, header.whole = &h.writes, true
		}
		keys.Add(r.Footprint())
	}
	f := fanout{rt: rt}
	f.run(members, nil, func(i int) batchHeader { return fences[i] })
	if f.opened == len(members) {
		return window, header
	}
	rt.forwarder.broadcast([]byte{msgRelease})
	rt.unfenced = len(window)
	return window[:slices.IndexFunc(window, func(fr *forwardedRequest) bool { return fr.member != members[0] })], batchHeader{}
}

func membersOf(requests []*forwardedRequest) (members []uint64) {
	for _, fr := range requests {
		if !slices.Contains(members, fr.member) {
			members = append(members, fr.member)
		}
	}
	return members
}

// keepOrder decides which of a window's requests are sent again. None may be if a later write may have been applied.
// After the last such write, a read that was lost or declined is, and so are all that follow it.
func keepOrder(window []*forwardedRequest) {
	settled := len(window)
	for settled > 0 && (!window[settled-1].writes || window[settled-1].outcome == notRun) {
		settled--
	}
	again := false
	for i, fr := range window {
		switch {
		case i < settled && fr.outcome == notRun:
			fr.response = lost
		case i >= settled && (again || fr.outcome == notRun || fr.outcome == uncertain):
			fr.outcome, again = notRun, true
		}
	}
}

// openWindow fences some keys, and keeps their shards from being handed over, until release. It reports whether it has.
func (s *remoteSession) openWindow(reads, writes fence.Footprint) bool {
	t, tx := s.Tenant, s.Tx()
	if s.service.cluster.WriteDelay(t, writes.Shards()) > 0 {
		return false // others must not wait behind writes that are being slowed
	}
	if s.service.cluster.Leased(t, writes.Shards()) {
		return false // near caches could not be told of the keys in time, since a footprint has only their hashes
	}
	shards := reads.Shards() | writes.Shards()
	letGo, err := s.service.cluster.Hold(t, shards)
	if err != nil {
		return false
	}
	w := t.Fences.OpenWindow(reads, writes)
	if w == nil {
		letGo()
		return false
	}
	tx.Window = w
	s.holds = append(s.holds, func() {
		tx.Window = nil
		t.Fences.CloseWindow(w)
		letGo()
	})
	s.working(func() {
		err = tx.AwaitHolders(shards)
		s.router.awaitDropped(s.service.cluster.Invalidate(t, shards, nil))
	})
	return err == nil
}
