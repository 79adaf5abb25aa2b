package route

import (
	"errors"
	"math"
	"time"

	"gridis/cluster/txn"
	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// A router is one caller's engine.Router. Only the goroutine that runs the caller's requests uses it.
type router struct {
	x         *engine.Executor
	service   *Service
	cluster   Cluster
	forwarder *forwarder // nil until the caller has needed another member
	// session is set if the caller is a remoteSession. Its tracking and MONITOR belong to the real client, so they are not sent on.
	session *remoteSession
	txn     *transaction // that the caller is coordinating
	branch  *txn.Branch  // nil until it has had a part in one
	age     int64        // see requestAge

	// ahead holds the next requests of the batch, which were forwarded along with an earlier one.
	ahead []*forwardedRequest
	// unfenced is how many requests are still to go to one member at a time, since their keys were in demand.
	unfenced int
	// pinned is the words with which a request that blocked on another member must start again.
	pinned       [][]byte
	waitingSince time.Time    // for a leader
	watch        *watchedKeys // nil unless a key is watched
	watchRef     watchRef     // for a remoteSession, that of the request under way
	nearTx       *tenant.Tx   // on the near cache
	unsettled    unsettled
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
	rt.age = 0
	return rt.x.Guard(func() error { return rt.runWithRetries(r) })
}

// requestAge is when the request under way first had to take its turn among others. It lasts over all its tries.
func (rt *router) requestAge() int64 {
	if rt.age == 0 {
		rt.age = fence.NewAge()
	}
	return rt.age
}

// Queue implements engine.Router. Memory is checked by EXEC, since only then is it known whose memory it is.
func (rt *router) Queue(r *engine.Request) error {
	if err := rt.admit(r); err != nil || r.Spec.Is(command.AllowBusy) {
		return err
	}
	return rt.x.Tenant.Busy.Err()
}

func (rt *router) admit(r *engine.Request) error {
	if err := rt.x.Admit(r); err != nil || !rt.x.Direct {
		return err
	}
	return rt.redirect(r.Request)
}

// runWithRetries tries until a member accepts the request, or the time is up.
func (rt *router) runWithRetries(r *engine.Request) error {
	for !rt.readNear(r) {
		d, err := rt.destination(r)
		if err == nil {
			err = rt.try(r, d)
		}
		if err == nil {
			rt.waitingSince = time.Time{}
			rt.fillEach(r)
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
	self, member, writes := rt.cluster.Self(), rt.memberFor(r.Spec, d), rt.writes(r.Spec)
	rt.pinned = nil
	if rt.beginsWatch(r.Spec) {
		rt.nameWatch()
	}
	switch {
	case d.manner == atMembers:
		return rt.askMembers(r)
	case member == 0:
		return tenant.ErrNotLeader
	case member != self || rt.wantsFill(r):
		return rt.forward(r, d, member)
	}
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
	if err == nil && d.manner == atLeader && rt.beginsWatch(r.Spec) {
		rt.noteWatch(r.Request)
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
func (rt *router) memberFor(s *command.Spec, d destination) uint64 {
	switch {
	case d.manner == atDefiner:
		return rt.cluster.Definer()
	case d.manner == atLeader:
		return rt.leaderOf(d.shards)
	case d.manner != across || d.shards == 0 || d.shards == store.AllShards || rt.coordinatesItself(s):
		return rt.cluster.Self()
	}
	// The first to be locked holds its shards for the shortest time if it coordinates.
	first := uint64(math.MaxUint64)
	for i := range d.shards.All() {
		first = min(first, rt.leaderOf(1<<i))
	}
	return first
}

// coordinatesItself reports whether a transaction depends on something that only the caller's own remoteSessions have.
func (rt *router) coordinatesItself(s *command.Spec) bool {
	return s.Is(command.Blocking|command.Watches) || s.Is(command.RunsQueue) && rt.watch != nil || rt.x.Tracker() != nil
}

// leaderOf is for some shards of one partition.
func (rt *router) leaderOf(shards store.Shards) uint64 {
	if rt.x.Tenant.Store.Led().Covers(shards) {
		return rt.cluster.Self()
	}
	return rt.cluster.Leader(rt.x.Tenant, shards.First())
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
	extent := rt.extent(r.Spec, d)
	rt.awaitEarlierInvalidations(extent)
	led := rt.x.Tenant.Store.Led()
	if rt.writes(r.Spec) && rt.x.Tx().Window == nil {
		rt.slowDown(d.shards & led)
	}
	if d.shards&led == 0 && rt.readsDefinitions(r.Spec, d) {
		err = rt.ConfirmDefinitions()
	}
	switch {
	case err != nil:
		return err
	case d.manner != across && !led.Covers(d.shards):
		return tenant.ErrNotLeader
	case d.manner == atDefiner:
		return rt.define(r, d)
	case d.manner == atLeader && r.Spec.Is(command.Watches|command.RunsQueue):
		rt.resumeWatch(rt.watchRef, d.shards)
		err = rt.x.Execute(r, new(d.site()))
	case r.Spec.Scope == command.ScopeShards && r.Spec.Is(command.Write) && !r.Spec.Is(command.Blocking):
		err = rt.holding(d.shards, func() error { return rt.x.Execute(r, new(d.site())) })
	default:
		err = rt.x.Execute(r, new(d.site()))
	}
	rt.noteShown(extent)
	return err
}

// readsDefinitions reports whether a request looks up keysets or code on the member that coordinates it, which may be behind.
func (rt *router) readsDefinitions(s *command.Spec, d destination) bool {
	switch d.manner {
	case here:
		return s.Scope == command.ScopeShards || s.Scope == command.ScopeComputed && s.Is(command.DenyOOM)
	case across:
		return s.Is(command.RunsScript) || s.Is(command.RunsQueue) && !rt.x.Multi.NamesItsKeys()
	default:
		return false
	}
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

// AwaitDefinitions implements engine.Router.
func (rt *router) AwaitDefinitions() error { return rt.cluster.Define(func() {}) }

// ConfirmDefinitions implements engine.Router.
func (rt *router) ConfirmDefinitions() (err error) {
	rt.x.Aside(func() { err = rt.cluster.ConfirmDefinitions() })
	return err
}

// define runs a request that may change definitions, and holds its reply until they are in every partition.
func (rt *router) define(r *engine.Request, d destination) (err error) {
	var failure error
	rt.x.Aside(func() {
		failure = rt.cluster.Define(func() { err = rt.executeDefinition(r, d) })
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
	tx, before := rt.x.Tx(), rt.x.Changes()
	tx.FencePatience = time.Duration(rt.x.Engine.Settings().RequestMillis) * time.Millisecond
	defer func() { tx.FencePatience = 0 }()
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
	rt.forwarder, rt.branch, rt.pushedOn, rt.nearTx, rt.unsettled = nil, nil, nil, nil, unsettled{}
}
