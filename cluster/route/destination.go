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
	// across is a transaction that may need any partitions. It is known to need those of the shards.
	across
	// atMembers runs on every member that can be reached, and one reply is picked.
	atMembers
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
	if d.manner == across {
		return engine.Site{Spans: true, Slot: engine.NoSlot}
	}
	return engine.Site{
		Serves: d.shards, OnePartition: d.manner == atLeader, Slot: d.slot,
		Coordinates: d.manner == here || d.manner == atDefiner, Partial: d.manner == share,
	}
}

func (rt *router) destination(r *engine.Request) (destination, error) {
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
	case x.Direct && s.Is(command.Admin) && len(s.Keys) == 0: // such as CONFIG RESETSTAT, which its client sends to every member
		return nowhere, nil
	case s.Is(command.AllowBusy) && s.Merge == command.AnyOne: // a member that leads nothing may still be running a script
		return destination{atMembers, 0, engine.NoSlot}, nil
	case !x.Tenant.Store.Spans(store.AllShards):
		return wholeTenant, nil
	case len(s.Keys) == 0 && s.Merge == command.NoMerge:
		return nowhere, nil
	case len(s.Keys) == 0:
		return rt.amongKeys(store.AllShards, false), nil
	case s.Scope == command.ScopeShards && x.Tenant.Store.Spans(r.KeyShards):
		return nowhere, nil
	case s.Scope == command.ScopeShards:
		return rt.amongKeys(r.KeyShards, s.Is(command.Invokes)), nil
	case x.Direct && !s.Is(command.Invokes) && !x.Tenant.Keysets.HasConstraints():
		slot, _ := engine.SlotOf(r.Request, engine.NoSlot) // redirect has seen that there is only one
		return inSlot(slot), nil
	}
	return rt.amongKeys(r.KeyShards, s.NamesItsKeys() && !r.MayBreakConstraint(x.Tenant)), nil
}

// amongKeys is the destination of a transaction on some shards. confined says that it can need no others.
func (rt *router) amongKeys(shards store.Shards, confined bool) destination {
	switch {
	case !confined || rt.x.Tenant.Store.Spans(shards):
		return destination{across, shards, engine.NoSlot}
	case shards == 0:
		return nowhere
	}
	return destination{atLeader, shards, engine.AnySlot}
}

// transactionDestination finds where EXEC runs, from the queued commands and the watched keys.
func (rt *router) transactionDestination() (destination, error) {
	multi := rt.x.Multi
	if multi == nil || multi.Refused {
		return nowhere, nil
	}
	var defining, local *command.Spec
	data := rt.watch != nil
	for _, r := range multi.Queue {
		switch s := r.Spec; {
		case s.Is(command.Defines | command.Tunes):
			defining = s
		case s.Is(command.Connection):
			local = s
		default:
			data = data || s.TouchesData()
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
	}
	if rt.x.Direct {
		if d, err := rt.slotOfTransaction(); err != nil || !rt.x.Tenant.Keysets.HasConstraints() {
			return d, err
		}
	}
	keys := multi.Footprint()
	if rt.watch != nil {
		keys.AddShards(rt.watch.keys.Shards())
	}
	return rt.amongKeys(keys.Shards(), multi.NamesItsKeys() && !multi.MayBreakConstraint(rt.x.Tenant)), nil
}

// slotOfTransaction holds the EXEC of a client of Redis Cluster to one slot.
func (rt *router) slotOfTransaction() (destination, error) {
	slot, single := engine.NoSlot, true
	if rt.watch != nil {
		slot, single = rt.watch.slot, !rt.watch.crossSlot
	}
	for _, r := range rt.x.Multi.Queue {
		if single {
			slot, single = engine.SlotOf(r, slot)
			single = single && !r.Spec.SpansSlots()
		}
	}
	if !single {
		return destination{}, command.ErrCrossSlot
	}
	return inSlot(slot), nil
}

// Locate implements engine.Router.
func (rt *router) Locate(r *engine.Request) (site engine.Site, atomic bool, err error) {
	d, err := rt.destination(r)
	if d.manner == here && r.Spec.SpansSlots() {
		d.manner = across
	}
	rt.age = 0
	return d.site(), r.Spec.Scope != command.ScopeShards && d.manner != atDefiner, err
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
