package cluster

import (
	"bytes"
	"sync/atomic"
	"time"

	"gridis/persist/batch"
	"gridis/store"
)

// This file is what each replica does as it applies the records of a move. Whether a record counts depends only on the log.

// An incoming is a move into a partition, from its recordBegin until its recordTake or recordDrop.
//
// On a member that has a replica of the source too, the store has the shards already. So the pieces are only kept, and
// the target takes over the source's shards as they are, with their indexes. The pieces serve if that replica is lost or stuck.
type incoming struct {
	move
	pieces  atomic.Int64
	inPlace bool // the pieces go to the store
	kept    [][]byte
}

func (p *partition) applyMoveRecord(entry []byte) error {
	r, err := readMoveRecord(entry)
	t := p.node.engine.Tenants.Numbered(r.tenant)
	if err != nil || t == nil || r.kind == recordTransfer {
		return err
	}
	defer p.handovers.Add(1)
	pl := p.node.placementOf(t)
	if r.kind == recordPiece {
		return pl.addPiece(p, r)
	}
	if r.kind == recordTake {
		pl.awaitRelease(p, r.move)
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	switch h := &pl.holdings[p.number]; {
	case r.kind == recordHolding:
		pl.reset(p, r.shards, readLastMoves(r.data))
	case r.kind == recordBegin:
		pl.beginIncoming(p, r.move)
	case r.kind == recordRelease:
		pl.release(p, r.move)
	case !h.isReceiving(r.move):
	case r.kind == recordTake:
		if p.isServed() {
			defer p.node.carryovers.adopt(r.id)()
		}
		err = pl.take(p)
	case r.kind == recordDrop:
		h.incoming = nil
		pl.vacate(h.filling, p)
	}
	pl.publish()
	if r.kind == recordTake && p.isServed() {
		pl.announce(p.node.Others()...)
	}
	return err
}

func (h *holding) isReceiving(m move) bool { return h.incoming != nil && h.incoming.id == m.id }

// accepts reports whether a recordBegin counts. One may be delayed until its move is over.
func (h *holding) accepts(m move) bool {
	return h.incoming == nil && h.owned&m.shards == 0 && h.last[m.shards.First()].to.epoch < m.epoch
}

func (pl *placement) beginIncoming(p *partition, m move) {
	h := &pl.holdings[p.number]
	if !h.accepts(m) {
		return
	}
	inPlace := !pl.node.partitions[m.from].hasReplica()
	for i, other := range pl.node.partitions {
		inPlace = inPlace && (pl.holdings[i].inStore()&m.shards == 0 || !other.hasReplica())
	}
	h.incoming = &incoming{move: m, inPlace: inPlace}
	if inPlace {
		pl.vacate(m.shards, p)
		h.filling = m.shards
	}
}

// addPiece needs mu only for reading, since none but the replica's own worker changes its incoming move.
func (pl *placement) addPiece(p *partition, r moveRecord) error {
	pl.mu.RLock()
	defer pl.mu.RUnlock()
	h := &pl.holdings[p.number]
	if !h.isReceiving(r.move) || h.incoming.pieces.Load() != r.sequence {
		return nil
	}
	in := h.incoming
	in.pieces.Add(1)
	pl.copiedBytes.Add(int64(len(r.data)))
	if !in.inPlace {
		in.kept = append(in.kept, bytes.Clone(r.data))
	} else if h.filling == in.shards {
		return pl.applier(in.shards).Apply(r.data)
	}
	return nil
}

func (pl *placement) applier(shards store.Shards) *batch.Applier {
	return &batch.Applier{Stores: pl.node.engine.Tenants.Stores(), ShardFilter: func(*store.Store) store.Shards { return shards }}
}

func (pl *placement) release(p *partition, m move) {
	h := &pl.holdings[p.number]
	h.owned &^= m.shards
	pl.record(h, m)
	pl.node.placements.releasedBytes.Add(pl.tenant.Store.Account().UsedBy(m.shards))
	// In a replay the target may be past this move, and then would never take the shards.
	awaited := pl.node.partitions[m.to].hasReplica() && pl.holdings[m.to].last[m.shards.First()].to.epoch < m.epoch
	if h.stored.Covers(m.shards) && awaited {
		h.stored &^= m.shards
		pl.holdings[m.to].handed |= m.shards
		pl.setEpochs(m)
	} else {
		pl.vacate(h.stored&m.shards, p)
	}
	h.trimScratch()
}

// record notes that a move has been decided.
func (pl *placement) record(h *holding, m move) {
	for i := range m.shards.All() {
		h.noteMove(i, lastMove{m.id, location{m.to, m.epoch}})
		pl.note(i, location{m.to, m.epoch})
	}
}

func (pl *placement) setEpochs(m move) {
	for i := range m.shards.All() {
		pl.epochs[i] = m.epoch
	}
}

// isHanded reports whether the store holds a move's shards just as the source released them.
func (pl *placement) isHanded(m move) bool {
	for i := range m.shards.All() {
		if pl.epochs[i] != m.epoch {
			return false
		}
	}
	return pl.holdings[m.to].handed.Covers(m.shards)
}

// awaitRelease waits for this member's replica of the source to release the shards, as long as it is applying entries.
func (pl *placement) awaitRelease(p *partition, m move) {
	const patience = 500 * time.Millisecond
	source := pl.node.partitions[m.from]
	isOver := func() bool {
		pl.mu.RLock()
		defer pl.mu.RUnlock()
		h := &pl.holdings[m.from]
		return !pl.holdings[p.number].isReceiving(m) || !h.stored.Covers(m.shards) || pl.epochs[m.shards.First()] >= m.epoch || !source.hasReplica()
	}
	for pl.node.hasLog.Load() {
		if before := source.applied.Load(); pl.node.await(patience, isOver) || source.applied.Load() == before {
			return
		}
	}
}

// take makes a replica the owner of the shards of its incoming move.
func (pl *placement) take(p *partition) error {
	h := &pl.holdings[p.number]
	in := h.incoming
	h.owned, h.incoming = h.owned|in.shards, nil
	pl.record(h, in.move)
	switch {
	case h.filling == in.shards || pl.isHanded(in.move):
		h.stored, h.filling, h.handed = h.stored|in.shards, 0, h.handed&^in.shards
		pl.setEpochs(in.move)
	case in.inPlace: // a new replica of the source has needed the store, so only the log has the pieces
		pl.node.rebuild(1 << p.number)
	default:
		pl.claim(p, in.shards)
		applier := pl.applier(h.stored & in.shards)
		applier.Divert = h.divert
		for _, piece := range in.kept {
			if err := applier.Apply(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeReleased finishes the moves that were decided, once a recovery has read every log.
func (pl *placement) takeReleased() error {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for i, p := range pl.node.partitions {
		if in := pl.holdings[i].incoming; in != nil && pl.holdings[in.from].hasReleased(in.move) {
			if err := pl.take(p); err != nil {
				return err
			}
		}
	}
	return nil
}
