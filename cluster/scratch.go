package cluster

import (
	"gridis/persist/batch"
	"gridis/store"
	"gridis/store/replay"
)

// A replica that replays its log meets changes to shards that have since moved on. It cannot skip them, since a later
// RENAME or COPY may bring one of their keys into a shard that stays. So it keeps their keys in a scratch store.

// divert is a batch.Applier's Divert. tx is on the tenant's store, and holds the shards that are stored.
func (h *holding) divert(tx *store.Tx, c *store.Change) (done bool) {
	aside := h.owned &^ h.stored
	if aside == 0 {
		return false
	}
	if c.Op.OnDatabase() {
		h.inScratch(tx, aside&batch.Scope(c), func(scratch *store.Tx) { replay.Apply(scratch, c) })
		return false
	}
	to := store.ShardOf(c.Key)
	from := to
	if c.Op == store.OpMoveIn || c.Op == store.OpCopyIn {
		from = store.ShardOf(c.Field)
	}
	if (from|to)&aside == 0 {
		return false
	}
	h.inScratch(tx, (from|to)&aside, func(scratch *store.Tx) {
		switch {
		case c.Op == store.OpDefine:
		case aside.Covers(from | to):
			replay.Apply(scratch, c)
		case aside.Covers(from):
			transfer(scratch, tx, c)
		default:
			transfer(tx, scratch, c)
		}
	})
	return true
}

func (h *holding) inScratch(like *store.Tx, shards store.Shards, work func(*store.Tx)) {
	if h.scratch == nil {
		h.scratch = store.New(store.Options{Seed: like.Seed()})
		h.scratch.SetPacking(*like.Packing())
	}
	tx := h.scratch.NewTx(replay.Pacer{})
	_ = tx.Replay(shards, func() error { work(tx); return nil })
}

// transfer repeats an OpMoveIn or an OpCopyIn between two stores.
func transfer(from, to *store.Tx, c *store.Change) {
	source := from.Peek(int(c.N), c.Field)
	if !source.Exists() {
		return
	}
	replay.Whole(&source, func(part *store.Change) {
		renamed := *part
		renamed.DB, renamed.Key = c.DB, c.Key
		replay.Apply(to, &renamed)
	})
	if c.Op == store.OpMoveIn {
		replay.Apply(from, &store.Change{Op: store.OpDelete, DB: int(c.N), Key: c.Field})
	}
}

// trimScratch forgets the shards that the replica no longer owns.
func (h *holding) trimScratch() {
	if h.owned == h.stored {
		h.dropScratch()
	} else if h.scratch != nil {
		tx := h.scratch.NewTx(replay.Pacer{})
		_ = tx.Replay(^h.owned, func() error { tx.Wipe(); return nil })
	}
}

func (h *holding) dropScratch() {
	if h.scratch != nil {
		h.scratch.Close()
		h.scratch = nil
	}
}
