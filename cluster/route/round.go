package route

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store/codec"
)

// A client of Redis Cluster sends a change of libraries to every master, and needs each to succeed. Here the members share
// their libraries, so only the first could. So the definer gives the reply of the first to each other member, once.

// A round is one such request, on its way round the members.
type round struct {
	asked time.Time // last; guarded by rounds.mu
	turn  chan struct{}

	// These belong to whoever has the turn.
	reply    []byte   // of the last try that succeeded
	answered []uint64 // the members that have given it
}

type rounds struct {
	mu  sync.Mutex
	all map[xxh3.Uint128]*round
}

func (rs *rounds) find(tenant uint64, words [][]byte) *round {
	const life = time.Minute
	name := xxh3.Hash128(codec.Record(nil).Int(int64(tenant)).List(words))
	rs.mu.Lock()
	defer rs.mu.Unlock()
	maps.DeleteFunc(rs.all, func(_ xxh3.Uint128, r *round) bool { return time.Since(r.asked) > life })
	if rs.all == nil {
		rs.all = map[xxh3.Uint128]*round{}
	}
	if rs.all[name] == nil {
		rs.all[name] = &round{turn: make(chan struct{}, 1)}
	}
	rs.all[name].asked = time.Now()
	return rs.all[name]
}

// settle takes the reply that a member's request has had, and returns another if that is to take its place.
func (r *round) settle(member uint64, reply []byte) []byte {
	switch {
	case resp.ErrorIn(reply) == "":
		r.reply, r.answered = bytes.Clone(reply), []uint64{member}
	case r.reply != nil && !slices.Contains(r.answered, member):
		r.answered = append(r.answered, member)
		return r.reply
	}
	return nil
}

// directAt is the member whose port for Redis Cluster the caller is on, or 0.
func (rt *router) directAt() uint64 {
	switch {
	case rt.session != nil:
		return rt.session.directAt
	case rt.x.Direct:
		return rt.cluster.Self()
	}
	return 0
}

// executeDefinition runs on the definer.
func (rt *router) executeDefinition(r *engine.Request, d destination) error {
	member := rt.directAt()
	if member == 0 || !r.Spec.Is(command.ChangesLibraries) {
		return rt.x.Execute(r, new(d.site()))
	}
	round := rt.service.rounds.find(rt.x.Tenant.Number(), r.Words)
	round.turn <- struct{}{}
	defer func() { <-round.turn }()
	if err := rt.x.Execute(r, new(d.site())); err != nil {
		return err
	}
	w := rt.x.Workspace()
	if earlier := round.settle(member, w.Reply.Bytes()[w.ReplyStart:]); earlier != nil {
		w.Reply.Truncate(w.ReplyStart)
		w.Reply.Raw(earlier)
	}
	return nil
}
