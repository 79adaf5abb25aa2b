package route

import (
	"gridis/command"
	"gridis/store"
)

// This file keeps the order of requests in different partitions, for those who read near caches.
//
// Until every cache has dropped a key, its write has not happened for all. Nothing that follows it in its own partition is
// shown before then, but other partitions do not wait. So whoever has made or seen such a write waits for the caches before it
// lets anything follow elsewhere: a caller before its next request, and a transaction or a window while it holds all its keys.
// The caches may be any member's, so only a partition's leader knows of them.

// unsettled is what a caller's latest requests on this member have read or written. Their replies may not have left yet.
type unsettled struct {
	commit *store.Commit
	shards store.Shards
}

// extent is the shards that a request may turn out to use, or to have an effect beside.
func (rt *router) extent(s *command.Spec, d destination) store.Shards {
	switch {
	case d.manner == atLeader:
		return d.shards
	case s.TouchesData() || rt.writes(s):
		return store.AllShards
	}
	return 0
}

// noteShown follows a request that has run on this member.
func (rt *router) noteShown(extent store.Shards) {
	latest := unsettled{rt.x.Awaited(), extent}
	if latest.commit == nil {
		return
	}
	if settled, _ := rt.unsettled.commit.Outcome(); !settled {
		latest = unsettled{rt.unsettled.commit.Later(latest.commit), rt.unsettled.shards | extent}
	}
	rt.unsettled = latest
}

// awaitEarlierInvalidations comes before a request.
func (rt *router) awaitEarlierInvalidations(extent store.Shards) {
	t, earlier := rt.x.Tenant, rt.unsettled
	if earlier.commit == nil || extent == 0 || !t.Store.Spans(earlier.shards|extent) {
		return
	}
	if settled, _ := earlier.commit.Outcome(); !settled {
		rt.awaitDropped(rt.cluster.Invalidate(t, earlier.shards, nil))
	}
	rt.forgetUnsettled()
}

func (rt *router) awaitDropped(dropped *store.Commit) {
	if dropped != nil {
		rt.x.Aside(func() { _ = dropped.Wait() }) // it cannot fail
	}
}

// nearIsCurrent reports whether the cache has heard of all the writes that the caller has made, or seen, on this member.
func (rt *router) nearIsCurrent() bool {
	settled, _ := rt.unsettled.commit.Outcome()
	if settled && rt.unsettled.commit != nil {
		rt.forgetUnsettled()
	}
	return settled
}

func (rt *router) forgetUnsettled() {
	rt.unsettled = unsettled{}
	if rt.x.Tenant.Near() != nil {
		rt.x.ReadClock() // the wait may have ended because this member's lease ran out, which an earlier reading would not show
	}
}

// isCached reports whether near caches may have keys that the open branch has written, or whose later values it may have seen.
func (b branch) isCached(written store.Shards) bool {
	t, used := b.rt.x.Tenant, b.rt.x.Tx().RequireLeader
	return b.rt.cluster.Leased(t, used) && (written != 0 || b.rt.cluster.Invalidate(t, used, nil) != nil)
}

// invalidate has them dropped. They cannot be filled again while they are locked, nor while they are fenced afterwards.
func (b branch) invalidate() *store.Commit {
	tx := b.rt.x.Tx()
	return b.rt.cluster.Invalidate(tx.Tenant(), tx.RequireLeader, tx.Changes())
}

// commitWhole ends a branch that is all of its transaction.
func (b branch) commitWhole() *store.Commit {
	if tx := b.rt.x.Tx(); tx.Store().Spans(tx.RequireLeader) {
		b.rt.awaitDropped(b.invalidate())
	}
	return b.Commit()
}
