package command

import (
	"fmt"

	"gridis/resp"
	"gridis/store"
)

// A destination is where in a cluster a request runs, and how.
type destination struct {
	manner manner
	shards store.Shards // whose leader runs it, and which it may show and change
	slot   int          // of all the keys that it may name, or noSlot, or anySlot
}

type manner uint8

const (
	// here is wherever the client is. The handler may gather Parts from the leaders.
	here manner = iota
	// atLeader is as on a single node.
	atLeader
	// atDefiner is as here, but on the member that changes definitions.
	atDefiner
	// split is at each leader, with the replies merged.
	split
	// share is one leader's share of a request.
	share
)

const (
	anySlot = -1 - iota
	noSlot
)

// touchesData reports whether the command needs its tenant's keys, or what lives with them.
func (s *Spec) touchesData() bool {
	return len(s.Keys) > 0 || s.Scope != ScopeKeys && !s.Is(Loading|Defines)
}

// spansSlots reports whether the command concerns slots that it does not name.
func (s *Spec) spansSlots() bool {
	return len(s.Keys) == 0 && s.touchesData() && (s.Merge != NoMerge || s.Scope != ScopeTenant)
}

// slotOf narrows a slot to that of the request's keys, and reports false if there is none that has them all.
func (r Request) slotOf(slot int) (int, bool) {
	for key := range r.Spec.KeysIn(r.Args()) {
		if own := store.Slot(key); slot == noSlot {
			slot = own
		} else if slot != own {
			return slot, false
		}
	}
	return slot, true
}

func inSlot(slot int) destination {
	if slot == noSlot {
		return destination{here, 0, noSlot}
	}
	return destination{atLeader, store.ShardOfSlot(slot), slot}
}

func (cl *Client) destination(r Request) (destination, error) {
	switch s := r.Spec; {
	case s.id == "exec":
		return cl.transactionDestination()
	case s.Is(Defines | Tunes):
		return destination{atDefiner, 0, noSlot}, nil
	case !s.touchesData() || s.Is(Immediate) && cl.Multi != nil:
		return destination{here, 0, noSlot}, nil
	case cl.Direct && s.Is(PerNode):
		return destination{share, cl.tenant.Store.Led(), noSlot}, nil
	case !cl.tenant.Plan().Spread:
		return destination{atLeader, store.AllShards, anySlot}, nil
	}
	slot, single := r.slotOf(noSlot)
	switch {
	case r.Spec.Merge != NoMerge && (!single || slot == noSlot):
		return destination{split, 0, noSlot}, nil
	case single:
		return inSlot(slot), nil
	case r.Spec.Scope == ScopeShards:
		return inSlot(noSlot), nil
	}
	return destination{}, ErrCrossSlot
}

// CheckSlots refuses a request that could never run in the tenant.
func (c *Call) CheckSlots(r Request) (err error) {
	if c.Engine.Cluster != nil {
		_, err = c.Client.destination(r)
	}
	return err
}

func (cl *Client) transactionDestination() (destination, error) {
	if cl.Multi == nil || cl.Multi.Refused {
		return destination{here, 0, noSlot}, nil
	}
	var data, defining, local *Spec
	slot, single := noSlot, true
	if cl.watch.begun {
		data, slot, single = cl.last, cl.watch.slot, !cl.watch.crossSlot
	}
	for _, r := range cl.Multi.Queue {
		switch s := r.Spec; {
		case s.Is(Defines | Tunes):
			defining = s
		case s.Is(NoScript) && (s.family.Category == "connection" || s.Is(Subscribed)):
			local = s
		case s.touchesData() && single:
			data = s
			slot, single = r.slotOf(slot)
			single = single && !s.spansSlots()
		}
	}
	switch {
	case data == nil && defining == nil:
		return destination{here, 0, noSlot}, nil
	case local != nil:
		return destination{}, fmt.Errorf("in a cluster, '%s' cannot share a transaction with data or definitions", local.id)
	case data == nil:
		return destination{atDefiner, 0, noSlot}, nil
	case defining != nil:
		return destination{}, fmt.Errorf("in a cluster, '%s' cannot share a transaction with data", defining.id)
	case !cl.tenant.Plan().Spread:
		return destination{atLeader, store.AllShards, anySlot}, nil
	case !single:
		return destination{}, ErrCrossSlot
	}
	return inSlot(slot), nil
}

const errOtherSlot resp.Error = "CROSSSLOT in a spread tenant, a script or transaction reaches only the slot of the keys that it declares: " +
	"give the keys one hash tag, or use a tenant with PLACEMENT WHOLE"

// admits checks a nested request.
func (d destination) admits(r Request) error {
	if d.slot == anySlot {
		return nil
	}
	if slot, single := r.slotOf(d.slot); !single || slot != d.slot || r.Spec.spansSlots() {
		return errOtherSlot
	}
	return nil
}

// redirect is for a client of Redis Cluster, which would rather be told where a key's leader is.
func (cl *Client) redirect(r Request) error {
	slot, single := r.slotOf(noSlot)
	switch cluster := cl.engine.Cluster; {
	case r.Spec.Scope == ScopeShards || slot == noSlot:
	case !single:
		return ErrCrossSlot
	case !cl.tenant.Store.Led().Covers(store.ShardOfSlot(slot)):
		leader := cluster.Leader(cl.tenant, store.ShardOfSlot(slot).First())
		for _, m := range cluster.Status().Members {
			if m.ID == leader && !m.Self && m.ClientAddress != "" {
				return resp.Error(fmt.Sprintf("MOVED %d %s", slot, m.ClientAddress))
			}
		}
	}
	return nil
}
