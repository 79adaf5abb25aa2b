package route

import (
	"slices"
	"time"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
)

// Scatter implements engine.Router.
func (rt *router) Scatter(r command.Request, task command.Task, shards store.Shards) (results [][]byte, err error) {
	done, err := rt.scatter(shards, task.Race, func(store.Shards) *forwardedRequest {
		return &forwardedRequest{request: request{words: r.Words, part: task.Part, input: task.Input}, writes: task.Writes}
	})
	for _, fr := range done {
		switch failure := fr.failure(); {
		case failure != nil:
			return nil, failure
		case task.Part == "":
			results = append(results, fr.reply)
		default:
			results = append(results, fr.output)
		}
	}
	return results, err
}

// AwaitAtLeaders implements engine.Router. Every leader watches its own shards, and the
// first to be woken ends the others' wait. The command then tries again, from this member.
func (rt *router) AwaitAtLeaders(r command.Request, s command.Signal) error {
	patience := command.NewPatience(s.Timeout)
	for left, waits := patience.Left(); waits; left, waits = patience.Left() {
		results, err := rt.Scatter(r, s.AtLeaders(left), store.AllShards)
		if err != nil || !slices.ContainsFunc(results, wasWoken) {
			return err
		}
		if done, err := s.Try(); done || err != nil {
			return err
		}
	}
	return nil
}

func wasWoken(result []byte) bool {
	r := codec.Read(result)
	return r.Bool()
}

func (fr *forwardedRequest) failure() error {
	if fr.outcome == abandoned {
		return command.ErrNoReply
	}
	if err := resp.ErrorIn(fr.reply); err != "" {
		return err
	}
	return nil
}

// scatter has each member run a request for those of the shards that it leads. The shards that are
// declined are shared out again, until all are done or the time is up.
func (rt *router) scatter(shards store.Shards, race bool, shareOf func(store.Shards) *forwardedRequest) (done []*forwardedRequest, err error) {
	for {
		shares, allLed := rt.shareOut(shards, shareOf)
		if allLed {
			rt.exchange(shares, race)
		}
		// If one member declines a race, the others are unblocked and their answers mean nothing, so all start again.
		if race && slices.ContainsFunc(shares, func(fr *forwardedRequest) bool { return fr.outcome == notRun }) {
			shares = nil
		}
		for _, fr := range shares {
			if fr.outcome != notRun {
				done, shards = append(done, fr), shards&^fr.shards
				rt.waitingSince = time.Time{} // cluster-request-time counts only the time without a leader
			}
		}
		if shards == 0 {
			return done, nil
		}
		switch err := rt.awaitLeader(); {
		case err == command.ErrClusterDown && slices.ContainsFunc(done, func(fr *forwardedRequest) bool { return fr.writes }):
			return nil, errCutShort
		case err != nil:
			return nil, err
		}
	}
}

func (rt *router) shareOut(shards store.Shards, shareOf func(store.Shards) *forwardedRequest) (shares []*forwardedRequest, allLed bool) {
	byLeader := map[uint64]store.Shards{}
	for i := range shards.All() {
		byLeader[rt.cluster.Leader(rt.x.Tenant, i)] |= 1 << i
	}
	for member, led := range byLeader {
		fr := shareOf(led)
		fr.member, fr.destination, fr.caching = member, destination{share, led, engine.NoSlot}, rt.x.HasCachingException()
		shares = append(shares, fr)
	}
	return shares, byLeader[0] == 0
}
