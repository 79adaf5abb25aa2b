package cluster

import (
	"slices"
	"sync"
	"time"

	"gridis/command/wire"
	"gridis/pubsub/tracking"
	"gridis/store"
	"gridis/tenant"
)

// This file carries WATCHes and tracked keys to the member that is to serve their shards next, in a move or a planned
// transfer of leadership.
//
//	old leader                                   next leader
//	stops serving, and lets its writes commit
//	extracts them ─────────── carryover ─────────► keeps it
//	releases the shards, or transfers            adopts it, and then serves
//
// A carryover is good only if nobody has written to the shards in between, which the log shows: the next leader adopts
// it with the move's own recordTake, or if the last record that it has applied is the old leader's recordTransfer.
// Until it is answered, the old leader must invalidate the keys if anything goes wrong, and from then on the next must.
// A watch needs nobody to fail it, since one that is missing has failed.

// A carryover is what clients have watched and cached in some shards.
type carryover struct {
	id      int64 // of the move, or of the recordTransfer
	target  int   // the partition of a move, or noTarget
	tenants []tenantCarryover
}

const noTarget = -1

type tenantCarryover struct {
	tenant  *tenant.Tenant // each end's own
	number  uint64
	shards  store.Shards
	watched []tenant.WatchedKey
	cached  []tracking.Cached
}

const (
	// maxCachedBytes bounds the names of one tenant's tracked keys in a carryover, since requests wait for it.
	maxCachedBytes = 2 << 20
	// carryoverPatience is how long the old leader tries to deliver one, and carryoverLife how long the next keeps it.
	carryoverPatience = time.Second
	carryoverLife     = 3 * time.Second
)

// add includes shards that this member has stopped serving, if any client could care.
func (h *carryover) add(t *tenant.Tenant, shards store.Shards) {
	if t.Watches.Keys() > 0 || t.Tracking.Any() {
		h.tenants = append(h.tenants, tenantCarryover{tenant: t, number: t.Number(), shards: shards})
	}
}

// carryOver follows the pause of a move.
func (m *mover) carryOver() {
	n, h := m.source.node, carryover{id: m.id, target: m.to}
	h.add(m.placement.tenant, m.shards)
	if len(h.tenants) > 0 {
		n.send(h, m.source.group.Confirm(), func() uint64 { return n.leaderOf(m.to) })
	}
}

// carryOverTo comes before a transfer of leadership.
func (p *partition) carryOverTo(successor uint64) {
	h := carryover{id: newMoveID(), target: noTarget}
	p.eachTenant(func(t *tenant.Tenant, shards store.Shards) {
		t.StopServing(shards)
		h.add(t, shards)
	})
	if len(h.tenants) > 0 {
		last := moveRecord{kind: recordTransfer, move: move{id: h.id}}
		p.node.send(h, p.group.AppendLarge(last.entry(), func() {}), func() uint64 { return successor })
	}
}

// transferIn returns the ID of the recordTransfer that an entry is, or else 0.
func transferIn(entry []byte) int64 {
	if !isMoveRecord(entry) {
		return 0
	}
	if r, err := readMoveRecord(entry); err == nil && r.kind == recordTransfer {
		return r.id
	}
	return 0
}

// send fills in a carryover and delivers it. It first waits for the last writes, whose invalidations are dropped if they fail.
func (n *Node) send(h carryover, lastWrites *store.Commit, successor func() uint64) {
	var r receipt
	if lastWrites.Wait() == nil {
		r = n.deliver(h, successor)
	}
	for _, th := range h.tenants {
		if r.accepted {
			th.tenant.Tracking.Abandon(tracking.Of(r.strangers, th.cached))
		} else {
			th.tenant.LeadershipLost(th.shards)
		}
	}
}

func (n *Node) deliver(h carryover, successor func() uint64) (r receipt) {
	for i := range h.tenants {
		th := &h.tenants[i]
		th.watched, th.cached = th.tenant.Watches.Extract(th.shards), th.tenant.Tracking.Extract(th.shards, maxCachedBytes)
	}
	if !slices.ContainsFunc(h.tenants, func(th tenantCarryover) bool { return th.watched != nil || th.cached != nil }) {
		return receipt{accepted: true}
	}
	request := carryoverFormat.Encode(h)
	n.await(carryoverPatience, func() bool {
		r, _ = receiptFormat.Decode(n.call(successor(), serviceCarryover, request, carryoverPatience)) // no reply is a refusal
		return r.accepted
	})
	return r
}

// A receipt answers a carryover.
type receipt struct {
	accepted  bool
	strangers []tracking.ID // the clients that the next leader cannot reach
}

func (n *Node) serveCarryover(request []byte) []byte {
	h, _ := carryoverFormat.Decode(request) // a member's is sound
	r := receipt{accepted: true}
	for i := range h.tenants {
		th := &h.tenants[i]
		th.tenant = n.engine.Tenants.Numbered(th.number)
		if th.tenant == nil {
			return receiptFormat.Encode(receipt{})
		}
		r.strangers = append(r.strangers, th.tenant.Tracking.Strangers(th.cached)...)
	}
	release := func() {}
	if h.target != noTarget {
		// This member must still lead the target when that takes the shards.
		var err error
		if release, err = n.partitions[h.target].commandGate.hold(); err != nil {
			return receiptFormat.Encode(receipt{})
		}
	}
	n.carryovers.keep(h, release)
	return receiptFormat.Encode(r)
}

// carryovers is those that this member has accepted, and has yet to adopt.
type carryovers struct {
	byID sync.Map // of *keptCarryover
}

type keptCarryover struct {
	carryover
	release func()
}

func (hs *carryovers) keep(h carryover, release func()) {
	kept := &keptCarryover{h, release}
	if _, repeated := hs.byID.LoadOrStore(h.id, kept); repeated {
		release()
		return
	}
	time.AfterFunc(carryoverLife, func() {
		if hs.byID.CompareAndDelete(h.id, kept) {
			for _, th := range h.tenants {
				th.tenant.Tracking.Abandon(th.cached)
			}
			release()
		}
	})
}

// adopt comes just before this member begins to serve the shards of a carryover, if it has one with the ID. began must follow.
func (hs *carryovers) adopt(id int64) (began func()) {
	found, _ := hs.byID.LoadAndDelete(id)
	h, _ := found.(*keptCarryover)
	if h == nil {
		return func() {}
	}
	for _, th := range h.tenants {
		th.tenant.Watches.Insert(th.watched, time.Now())
		th.tenant.Tracking.Insert(th.cached)
	}
	return func() {
		for _, th := range h.tenants {
			if unserved := th.shards &^ th.tenant.Store.Led(); unserved != 0 {
				th.tenant.LeadershipLost(unserved)
			}
		}
		h.release()
	}
}

var carryoverFormat wire.Format[carryover] = func(c *wire.Coder, h *carryover) {
	wire.Int(c, &h.id)
	wire.Int(c, &h.target)
	wire.Slice(func(c *wire.Coder, th *tenantCarryover) {
		wire.Int(c, &th.number)
		wire.Int(c, &th.shards)
		wire.Slice(watchedFormat)(c, &th.watched)
		wire.Slice(cachedFormat)(c, &th.cached)
	})(c, &h.tenants)
}

func watchedFormat(c *wire.Coder, k *tenant.WatchedKey) {
	wire.Int(c, &k.Watch)
	wire.Int(c, &k.DB)
	wire.Text(c, &k.Key)
	wire.Bool(c, &k.Existed)
	wire.Int(c, &k.Expires)
}

func cachedFormat(c *wire.Coder, cached *tracking.Cached) {
	wire.Int(c, &cached.Tracker)
	wire.Slice(wire.Text[string])(c, &cached.Keys)
}

var receiptFormat wire.Format[receipt] = func(c *wire.Coder, r *receipt) {
	wire.Bool(c, &r.accepted)
	wire.Slice(wire.Int[tracking.ID])(c, &r.strangers)
}
