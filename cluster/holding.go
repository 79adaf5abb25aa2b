package cluster

import (
	"gridis/store"
	"gridis/store/codec"
)

// This file shares a tenant's one store among a member's replicas.
//
// Which shards a partition owns follows from its own log alone. But the replicas apply their logs independently, so two may
// own a shard at once, each as of its own position. The store goes to the later epoch. The other replica keeps its copy in
// a scratch store until it reaches the record that releases the shard, and meanwhile takes no snapshot.

// A holding is what one replica has of one tenant.
type holding struct {
	// These follow from the log.
	owned    store.Shards
	last     map[int]lastMove // by shard, for those that have come or gone
	incoming *incoming

	// These say which of the store's shards are this replica's. Each shard is in at most one of them, of one holding.
	stored  store.Shards // it owns them
	filling store.Shards // its incoming move is being applied to them
	handed  store.Shards // another replica has released them to it, and it has yet to take them

	scratch *store.Store // for the shards that it owns, but does not have stored
}

// A lastMove is the latest that brought a shard to a partition, or took it away.
type lastMove struct {
	id int64
	to location
}

func (h *holding) inStore() store.Shards { return h.stored | h.filling | h.handed }

// hasReleased reports whether a move out of the partition has been decided. The record stays until the shards come
// back, which they can only after the target has taken them.
func (h *holding) hasReleased(m move) bool {
	return h.owned&m.shards == 0 && h.last[m.shards.First()].id == m.id
}

func (h *holding) noteMove(shard int, m lastMove) {
	if h.last == nil {
		h.last = map[int]lastMove{}
	}
	h.last[shard] = m
}

// vacate empties some of the store's shards, for a replica. Any other that loses keys by that is rebuilt. It needs mu.
func (pl *placement) vacate(shards store.Shards, by *partition) {
	var inUse store.Shards
	var lost [len(pl.holdings)]store.Shards
	for i := range pl.holdings {
		h := &pl.holdings[i]
		inUse, lost[i] = inUse|h.inStore(), h.stored&shards
		h.stored, h.filling, h.handed = h.stored&^shards, h.filling&^shards, h.handed&^shards
		if lost[i] != 0 {
			pl.node.partitions[i].handovers.Add(1)
		}
	}
	if shards &= inUse; shards == 0 {
		return
	}
	pl.publish()
	var occupied store.Shards
	pl.withLocks(shards, func(tx *store.Tx) {
		for slice := range tx.DBSlices() {
			if slice.Len() > 0 {
				occupied |= 1 << slice.Shard
			}
		}
		tx.Wipe()
	})
	for i, own := range lost {
		if own&occupied != 0 && i != by.number {
			pl.node.rebuild(1 << i)
		}
	}
}

// claim gives a replica empty shards in the store for some that it owns, except those that are known to have moved on.
// It needs mu, and publish must follow.
func (pl *placement) claim(p *partition, shards store.Shards) {
	h := &pl.holdings[p.number]
	for i := range shards.All() {
		if h.last[i].to.epoch < pl.known[i].epoch {
			shards &^= 1 << i
		}
	}
	pl.vacate(shards, p)
	h.stored |= shards
	for i := range shards.All() {
		pl.epochs[i] = h.last[i].to.epoch
	}
}

// reset leaves a replica with no data, and with what its log says of its shards at some position. It needs mu.
func (pl *placement) reset(p *partition, owned store.Shards, last map[int]lastMove) {
	h := &pl.holdings[p.number]
	if h.inStore()|h.owned|owned == 0 && h.incoming == nil && len(h.last)+len(last) == 0 {
		return
	}
	pl.vacate(h.inStore(), p)
	h.dropScratch()
	*h = holding{owned: owned, last: last}
	for i, m := range last {
		pl.note(i, m.to)
	}
	pl.claim(p, owned)
	pl.publish()
}

// wipe takes a replica back to the start of its log.
func (pl *placement) wipe(p *partition) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	var owned store.Shards
	for i := range store.ShardCount {
		if fixedPartition(pl.tenant, pl.origin.Spread, i) == p.number {
			owned |= 1 << i
		}
	}
	pl.reset(p, owned, nil)
}

// encodeHoldings returns the records with which a snapshot begins, and the shards that it is of. settled is false if
// there can be no snapshot just now, because the store does not show all of the replica's state.
func (p *partition) encodeHoldings() (records [][]byte, owned map[*store.Store]store.Shards, settled bool) {
	owned, settled = map[*store.Store]store.Shards{}, p.proposing.Load() == 0
	for _, t := range p.node.engine.Tenants.All() {
		pl := p.node.placementOf(t)
		pl.mu.RLock()
		h := &pl.holdings[p.number]
		owned[t.Store], settled = h.owned, settled && h.incoming == nil && h.stored == h.owned
		var moves codec.Record
		for i := range store.ShardCount {
			if m, moved := h.last[i]; moved {
				moves = moves.Int(int64(i)).Int(m.id).Int(int64(m.to.partition)).Int(m.to.epoch)
			}
		}
		if moves != nil {
			records = append(records, moveRecord{kind: recordHolding, move: move{tenant: t.Number(), shards: h.owned}, data: moves}.entry())
		}
		pl.mu.RUnlock()
	}
	return records, owned, settled
}

func readLastMoves(data []byte) map[int]lastMove {
	last := map[int]lastMove{}
	for r := codec.Read(data); len(r.Rest()) > 0; {
		shard := int(r.Int())
		last[shard] = lastMove{r.Int(), location{int(r.Int()), r.Int()}}
	}
	return last
}
