package route

import (
	"errors"
	"time"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// A router is one caller's engine.Router. Only the goroutine that runs the caller's requests uses it.
type router struct {
	x         *engine.Executor
	service   *Service
	cluster   Cluster
	forwarder *forwarder // nil until the caller has needed another member
	// relays says that the caller is a remoteSession. Its tracking and MONITOR belong to the real client, so they are not sent on.
	relays bool

	// ahead holds the requests that were forwarded along with an earlier one, indexed by their place in the batch.
	ahead      []*forwardedRequest
	aheadCount int
	// pinned is the words with which a request that blocked on another member must start again.
	pinned       [][]byte
	waitingSince time.Time // for a leader
	watch        watchSite
	near         nearState
	// pushedOn is the members on which the caller's writes may have caused pushes that are still on their way.
	pushedOn []uint64
}

// Route implements engine.Router.
func (rt *router) Route(r *engine.Request) error {
	if answered := rt.takeAhead(); answered != nil {
		rt.reply(r.Spec, answered)
		return nil
	}
	if err := rt.admit(r); err != nil {
		return err
	}
	return rt.x.Guard(func() error { return rt.runWithRetries(r) })
}

// Queue implements engine.Router. Memory is checked by EXEC, since only then is it known whose memory it is.
func (rt *router) Queue(r *engine.Request) error { return rt.admit(r) }

func (rt *router) admit(r *engine.Request) error {
	if err := rt.x.Admit(r); err != nil || !rt.x.Direct {
		return err
	}
	return rt.redirect(r.Request)
}

// runWithRetries tries until a member accepts the request, or the time is up.
func (rt *router) runWithRetries(r *engine.Request) error {
	for !rt.readNear(r) {
		d, err := rt.destination(r.Request)
		if err == nil {
			err = rt.try(r, d)
		}
		if err == nil {
			rt.waitingSince = time.Time{}
		}
		if err != tenant.ErrNotLeader {
			return err
		}
		if rt.pinned != nil {
			r.Words, r.Places = rt.pinned, nil
		}
		if err := rt.awaitLeader(); err != nil {
			return err
		}
	}
	return nil
}

// try runs a request at the member that is thought to be right for it.
func (rt *router) try(r *engine.Request, d destination) error {
	self, member := rt.cluster.Self(), rt.memberFor(d)
	rt.pinned = nil
	if r.Spec.Is(command.RunsQueue) && rt.watch.isLost(self, member) {
		rt.x.Watcher.MarkDirty()
		d, member = nowhere, self
	}
	switch {
	case d.manner == split:
		return rt.split(r)
	case member == 0:
		return tenant.ErrNotLeader
	case member != self || rt.wantsFill(r):
		return rt.forward(r, d, member)
	case d.manner == here && r.Spec.Scope == command.ScopeShards:
		// Its handler looks up keysets and processors here, though this member may be behind.
		var err error
		rt.x.Aside(func() { err = rt.cluster.ConfirmDefinitions() })
		if err != nil {
			return err
		}
	}
	writes := rt.writes(r.Spec)
	if writes {
		rt.awaitEarlierPushes(self)
	}
	err := rt.serve(r, d)
	if err == tenant.ErrNotLeader {
		rt.pinned = rt.x.Pinned()
	}
	if writes {
		rt.notePushesHere()
	}
	if err == nil && rt.beginsWatch(r.Spec) {
		rt.watch.note(nil, d.slot)
	}
	if d.manner == here {
		rt.syncSubscriptions()
	}
	return err
}

// writes reports whether running a command twice could differ from running it once.
func (rt *router) writes(s *command.Spec) bool {
	return rt.x.FlagsOf(s)&(command.Write|command.MayReplicate|command.Defines|command.Tunes) != 0
}

// memberFor returns 0 while there is no leader.
func (rt *router) memberFor(d destination) uint64 {
	switch {
	case d.manner == atDefiner:
		return rt.cluster.Definer()
	case d.manner != atLeader || rt.x.Tenant.Store.Led().Covers(d.shards):
		return rt.cluster.Self()
	}
	return rt.cluster.Leader(rt.x.Tenant, d.shards.First())
}

// awaitLeader sleeps before the next try, or gives up after cluster-request-time.
// That time counts once for a whole pipeline, not for each of its requests.
func (rt *router) awaitLeader() error {
	x := rt.x
	if trouble := x.Engine.Trouble(); trouble != nil && trouble.Loading {
		return command.ErrLoading // the cluster is still being founded
	}
	if rt.waitingSince.Before(x.ActiveSince()) {
		rt.waitingSince = time.Now()
	}
	waited := time.Since(rt.waitingSince)
	if waited > time.Duration(x.Engine.Settings().RequestMillis)*time.Millisecond {
		return command.ErrClusterDown
	}
	x.Sleep(min(time.Millisecond+waited/4, 50*time.Millisecond))
	if x.Closing {
		return command.ErrNoReply
	}
	return nil
}

// serve runs an admitted request on this member, whether it was asked directly or by another.
func (rt *router) serve(r *engine.Request, d destination) (err error) {
	if rt.writes(r.Spec) {
		rt.slowDown(d.shards)
	}
	switch {
	case !rt.x.Tenant.Store.Led().Covers(d.shards):
		return tenant.ErrNotLeader
	case d.manner == atDefiner:
		return rt.define(r, d)
	case r.Spec.Scope == command.ScopeShards && r.Spec.Is(command.Write) && !r.Spec.Is(command.Blocking):
		err = rt.holding(d.shards, func() error { return rt.x.Execute(r, d.site()) })
	default:
		err = rt.x.Execute(r, d.site())
	}
	rt.noteShown()
	return err
}

// slowDown holds a write back for as long as the shards' partitions ask, up to a second.
func (rt *router) slowDown(shards store.Shards) {
	for left := time.Second; left > 0; {
		delay := min(rt.cluster.WriteDelay(rt.x.Tenant, shards), left)
		if delay <= 0 {
			return
		}
		rt.x.Aside(func() { time.Sleep(delay) })
		left -= delay
	}
}

// define runs a request that may change definitions, and holds its reply until they are in every partition.
func (rt *router) define(r *engine.Request, d destination) (err error) {
	var failure error
	rt.x.Aside(func() {
		failure = rt.cluster.Define(func() { err = rt.x.Execute(r, d.site()) })
	})
	switch {
	case failure == tenant.ErrNotLeader:
		return failure
	case failure != nil && err == nil:
		rt.x.Fail(r.Spec, failure)
	}
	return err
}

const errCutShort resp.Error = "UNCERTAIN the partition's leader changed while the command ran: it may have been applied in part"

// holding runs a write of several transactions, and keeps the shards' leadership from being transferred meanwhile.
// If that is lost after the first change, the error is errCutShort, since the write must not be tried again.
func (rt *router) holding(shards store.Shards, work func() error) error {
	release, err := rt.cluster.Hold(rt.x.Tenant, shards)
	if err != nil {
		return err
	}
	defer release()
	before := rt.x.Changes()
	err = work()
	if errors.Is(err, tenant.ErrNotLeader) && rt.x.Changes() != before {
		return errCutShort
	}
	return err
}

// HoldTimer implements engine.Router.
func (rt *router) HoldTimer(home store.Shards) (release func(), err error) {
	return rt.cluster.HoldTimer(rt.x.Tenant, home)
}

// Reset implements engine.Router.
func (rt *router) Reset() {
	if rt.forwarder != nil {
		rt.forwarder.close()
	}
	rt.forwarder, rt.pushedOn, rt.near = nil, nil, nearState{}
}
