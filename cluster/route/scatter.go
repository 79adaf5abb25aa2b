package route

import (
	"slices"
	"time"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Scatter implements engine.Router.
func (rt *router) Scatter(r command.Request, task command.Task) (results [][]byte, err error) {
	if rt.txn != nil {
		return rt.txn.scatter(r, task)
	}
	done, err := rt.scatter(task.Needs.Shards(), forwardedRequest{request: request{words: r.Words, part: task.Part, input: task.Input}, writes: task.Writes})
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

// askMembers runs a request that needs no shard on every member that can be reached. It makes no transaction.
func (rt *router) askMembers(r *engine.Request) error {
	var asked []*forwardedRequest
	for _, member := range append([]uint64{rt.cluster.Self()}, rt.cluster.Others()...) {
		asked = append(asked, &forwardedRequest{request: request{destination: destination{share, 0, engine.NoSlot}, words: r.Words}, member: member})
	}
	rt.exchange(asked, batchHeader{})
	var replies []partialReply
	for _, fr := range asked {
		if fr.outcome == answered {
			replies = append(replies, partialReply{reply: fr.reply})
		}
	}
	if replies == nil {
		return tenant.ErrNotLeader
	}
	rt.reply(r.Spec, &forwardedRequest{response: response{reply: pickOne(replies)}})
	return nil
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
func (rt *router) scatter(shards store.Shards, request forwardedRequest) (done []*forwardedRequest, err error) {
	for {
		shares, allLed := rt.shareOut(shards, request)
		if allLed {
			rt.exchange(shares, batchHeader{})
		}
		for _, fr := range shares {
			if fr.outcome != notRun && (fr.writes || fr.outcome != uncertain) {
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

func (rt *router) shareOut(shards store.Shards, request forwardedRequest) (shares []*forwardedRequest, allLed bool) {
	byLeader := map[uint64]store.Shards{}
	for i := range shards.All() {
		byLeader[rt.cluster.Leader(rt.x.Tenant, i)] |= 1 << i
	}
	for member, led := range byLeader {
		fr := new(request)
		fr.member, fr.destination, fr.caching = member, destination{share, led, engine.NoSlot}, rt.x.HasCachingException()
		fr.age = rt.requestAge()
		shares = append(shares, fr)
	}
	return shares, byLeader[0] == 0
}
