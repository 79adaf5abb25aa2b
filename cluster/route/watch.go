package route

import (
	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/tenant/fence"
)

// watchSites is where a caller's WATCH is kept: with the leader of each key. Its EXEC can succeed only while those still lead.
type watchSites struct {
	keys    fence.Footprint
	keepers [store.ShardCount]*link // nil for the caller's own member
	moved   bool                    // a shard has had two keepers

	slot      int // as in engine.SlotOf
	crossSlot bool
}

func (rt *router) beginsWatch(s *command.Spec) bool {
	return s.Is(command.Watches) && rt.x.Multi == nil
}

// noteWatch follows a WATCH that a member has run.
func (rt *router) noteWatch(r command.Request, keeper *link) {
	if rt.watch == nil {
		rt.watch = &watchSites{slot: engine.NoSlot}
	}
	w, keys := rt.watch, r.Footprint()
	for i := range keys.Shards().All() {
		w.moved = w.moved || w.keys.Shards().Covers(1<<i) && w.keepers[i] != keeper
		w.keepers[i] = keeper
	}
	w.keys.Add(keys)
	slot, single := engine.SlotOf(r, w.slot)
	w.slot, w.crossSlot = slot, w.crossSlot || !single
}

// isLost reports whether a change to a watched key could have gone unseen by its leader, which is 0 if there is none. w may be nil.
func (w *watchSites) isLost(self uint64, leaderOf func(shard int) uint64) bool {
	if w == nil {
		return false
	}
	for i := range w.keys.Shards().All() {
		switch leader, keeper := leaderOf(i), w.keepers[i]; {
		case leader == 0:
		case keeper == nil && leader != self, keeper != nil && (leader != keeper.member || keeper.isLost()):
			return true
		}
	}
	return w.moved
}

// Unwatch implements engine.Router.
func (rt *router) Unwatch() {
	if rt.forwarder != nil && rt.watch != nil {
		rt.forwarder.broadcast([]byte{msgUnwatch})
	}
	rt.watch = nil
}
