package route

import (
	"fmt"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
)

// A destination is where in a cluster a request runs, and how.
type destination struct {
	manner manner
	shards store.Shards // whose leader runs it, and which it may show and change
	slot   int          // as in engine.Site
}

type manner uint8

const (
	// here runs on the caller's own member. The handler may scatter parts to the leaders.
	here manner = iota
	// atLeader runs on the leader of the shards, just as on a single node.
	atLeader
	// atDefiner runs on the member that changes definitions. The handler may scatter parts.
	atDefiner
	// split is divided into a share for each leader, and the replies are merged.
	split
	// share is one leader's share of a request.
	share
)

var (
	// nowhere is the destination of a request that needs no shard, and so stays on the caller's member.
	nowhere     = destination{here, 0, engine.NoSlot}
	definer     = destination{atDefiner, 0, engine.NoSlot}
	wholeTenant = destination{atLeader, store.AllShards, engine.AnySlot}
)

func inSlot(slot int) destination {
	if slot == engine.NoSlot {
		return nowhere
	}
	return destination{atLeader, store.ShardOfSlot(slot), slot}
}

func (d destination) site() engine.Site {
	return engine.Site{Serves: d.shards, Slot: d.slot, Coordinates: d.manner == here || d.manner == atDefiner, Partial: d.manner == share}
}

func (rt *router) destination(r command.Request) (destination, error) {
	x, s := rt.x, r.Spec
	switch {
	case s.Is(command.RunsQueue):
		return rt.transactionDestination()
	case s.Is(command.Defines | command.Tunes):
		return definer, nil
	case !s.TouchesData() || s.Is(command.Connection) || s.Is(command.Immediate) && x.Multi != nil:
		return nowhere, nil
	case x.Direct && s.Is(command.PerNode):
		return destination{share, x.Tenant.Store.Led(), engine.NoSlot}, nil
	case !x.Tenant.Store.Spans(store.AllShards):
		return wholeTenant, nil
	}
	slot, single := engine.SlotOf(r, engine.NoSlot)
	switch {
	case s.Merge != command.NoMerge && (!single || slot == engine.NoSlot):
		return destination{split, 0, engine.NoSlot}, nil
	case single:
		return inSlot(slot), nil
	case s.Scope == command.ScopeShards:
		return nowhere, nil
	}
	return destination{}, command.ErrCrossSlot
}

// transactionDestination finds where EXEC runs, from the queued commands and the watched keys.
func (rt *router) transactionDestination() (destination, error) {
	multi := rt.x.Multi
	if multi == nil || multi.Refused {
		return nowhere, nil
	}
	var defining, local *command.Spec
	data, slot, single := false, engine.NoSlot, true
	if w := &rt.watch; w.begun && w.slot == engine.AnySlot { // the tenant was whole, and may have spread since
		data, w.moved = true, w.moved || rt.x.Tenant.Store.Spans(store.AllShards)
	} else if w.begun {
		data, slot, single = true, w.slot, !w.crossSlot
	}
	for _, r := range multi.Queue {
		switch s := r.Spec; {
		case s.Is(command.Defines | command.Tunes):
			defining = s
		case s.Is(command.Connection):
			local = s
		case s.TouchesData() && single:
			slot, single = engine.SlotOf(r, slot)
			data, single = true, single && !s.SpansSlots()
		}
	}
	switch {
	case !data && defining == nil:
		return nowhere, nil
	case local != nil:
		return destination{}, fmt.Errorf("in a cluster, '%s' cannot share a transaction with data or definitions", local.ID())
	case !data:
		return definer, nil
	case defining != nil:
		return destination{}, fmt.Errorf("in a cluster, '%s' cannot share a transaction with data", defining.ID())
	case !rt.x.Tenant.Store.Spans(store.AllShards):
		return wholeTenant, nil
	case !single:
		return destination{}, command.ErrCrossSlot
	}
	return inSlot(slot), nil
}

// Locate implements engine.Router.
func (rt *router) Locate(r command.Request) (site engine.Site, atomic bool, err error) {
	d, err := rt.destination(r)
	atomic = r.Spec.Scope != command.ScopeShards && (d.manner == atLeader || d.manner == here && !r.Spec.SpansSlots())
	return d.site(), atomic, err
}

// redirect gives a client of Redis Cluster MOVED if another member leads its keys, and CROSSSLOT if they span slots.
func (rt *router) redirect(r command.Request) error {
	t := rt.x.Tenant
	slot, single := engine.SlotOf(r, engine.NoSlot)
	switch {
	case r.Spec.Scope == command.ScopeShards || slot == engine.NoSlot:
	case !single:
		return command.ErrCrossSlot
	case !t.Store.Led().Covers(store.ShardOfSlot(slot)):
		leader := rt.cluster.Leader(t, store.ShardOfSlot(slot).First())
		for _, m := range rt.cluster.Status().Members {
			if m.ID == leader && !m.Self && m.ClientAddress != "" {
				return resp.Error(fmt.Sprintf("MOVED %d %s", slot, m.ClientAddress))
			}
		}
	}
	return nil
}
