package route

import (
	"math"
	"math/rand/v2"

	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// watchedKeys is what a caller's own member knows of its WATCH. The leaders of the keys watch them: see tenant.Watches.Resume.
type watchedKeys struct {
	keys      fence.Footprint
	slot      int // as in engine.SlotOf
	crossSlot bool
}

// A watchRef tells a leader which watch a request belongs to. The zero watchRef is none.
type watchRef struct {
	id     tenant.WatchID
	shards store.Shards // of the keys that have been watched so far
}

func (rt *router) beginsWatch(s *command.Spec) bool {
	return s.Is(command.Watches) && rt.x.Multi == nil
}

// nameWatch comes before each try of a WATCH.
func (rt *router) nameWatch() {
	if rt.watchRef.id == 0 {
		rt.watchRef.id = tenant.WatchID(1 + rand.Uint64N(math.MaxUint64))
	}
}

// noteWatch follows a WATCH that a member has run.
func (rt *router) noteWatch(r command.Request) {
	if rt.watch == nil {
		rt.watch = &watchedKeys{slot: engine.NoSlot}
	}
	w := rt.watch
	w.keys.Add(r.Footprint())
	slot, single := engine.SlotOf(r, w.slot)
	w.slot, w.crossSlot = slot, w.crossSlot || !single
	rt.watchRef.shards = w.keys.Shards()
}

// resumeWatch readies this member's part of a watch, for a request on some shards that it leads.
func (rt *router) resumeWatch(ref watchRef, shards store.Shards) {
	rt.x.Tenant.Watches.Resume(&rt.x.Watcher, ref.id, ref.shards&shards)
}

// Unwatch implements engine.Router.
func (rt *router) Unwatch() {
	if rt.forwarder != nil && rt.session == nil && rt.watchRef.id != 0 {
		rt.forwarder.broadcast([]byte{msgUnwatch})
	}
	rt.watch, rt.watchRef = nil, watchRef{}
}
