package txn

import (
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
	"gridis/tenant/intent"
)

// This file turns a branch's changes into intents, and intents back into changes.

// A draft is an intent that has been encoded, so that its transaction can roll back.
type draft struct {
	intent.Name
	shards  store.Shards
	encoded []byte
}

// divide makes a draft for each partition that the changes concern, and for the decider's if that is among used.
func divide(s *store.Store, changes []store.Change, used store.Shards, id intent.ID, decider int) (drafts []draft, cleared []byte) {
	var intents []*intent.Intent
	intentFor := func(shard store.Shards) *intent.Intent {
		for _, in := range intents {
			if s.Neighbours(shard).Covers(in.Shards) {
				in.Shards |= shard
				return in
			}
		}
		intents = append(intents, &intent.Intent{Name: intent.Name{ID: id, Shard: shard.First()}, Decider: decider, Shards: shard})
		return intents[len(intents)-1]
	}
	if used.Covers(1 << decider) {
		intentFor(1 << decider)
	}
	for _, c := range changes {
		if c.Op.OnDatabase() {
			cleared = append(cleared, min(byte(c.Was), 1))
			c.Was = store.None // only the decider tells of it, for all
			for i := range used.All() {
				intentFor(1 << i)
			}
			for _, in := range intents {
				in.Changes = append(in.Changes, c)
			}
			continue
		}
		in := intentFor(store.ShardOf(c.Key))
		in.Changes = append(in.Changes, c)
		if c.Op == store.OpMoveIn || c.Op == store.OpCopyIn {
			in.Shards |= store.ShardOf(c.Field)
		}
	}
	for _, in := range intents {
		drafts = append(drafts, draft{in.Name, in.Shards, in.Encode()})
	}
	return drafts, cleared
}

// applyChange is for store.Tx.Adopt.
func applyChange(tx *store.Tx, c *store.Change) {
	if c.Op != store.OpDefine {
		replay.Apply(tx, c)
		return
	}
	// Only timers and their journal define anything in a transaction with data, and both restore all that they have made.
	if sort, err := tx.Store().Sort(string(c.Field)); err == nil {
		_ = sort.Restore(tx, string(c.Key), c.Value)
	}
}

// resolve ends an intent, in a transaction of its own. finish applies it, or is nil to drop it.
// found is false if there is no such intent, and an error says that this member cannot end it now.
func resolve(tx *tenant.Tx, name intent.Name, finish func(*intent.Held)) (commit *store.Commit, found bool, err error) {
	book := tx.Tenant().Intents
	h := book.Find(name)
	if h == nil {
		return nil, false, nil
	}
	tx.Resolving = name.ID
	defer func() { tx.Resolving = "" }()
	commit, err = transact(tx, h.Shards, func() {
		if found = book.Find(name) == h; !found {
			return
		}
		if finish != nil {
			finish(h)
		}
		book.Remove(tx.Tx, h)
		tx.ResumeStalled()
	})
	return commit, found, err
}

func apply(tx *tenant.Tx, name intent.Name) (*store.Commit, error) {
	commit, _, err := resolve(tx, name, func(h *intent.Held) { tx.Adopt(h.Changes, true, applyChange) })
	return commit, err
}

// transact runs the protocol's own work on shards that this member must lead. It passes fences, and no budget refuses it.
func transact(tx *tenant.Tx, shards store.Shards, work func()) (*store.Commit, error) {
	defer func(required store.Shards, one bool, budget store.Budget) {
		tx.RequireLeader, tx.OnePartition, tx.Budget = required, one, budget
	}(tx.RequireLeader, tx.OnePartition, tx.Budget)
	tx.RequireLeader, tx.OnePartition, tx.Budget = shards, false, nil
	if err := tx.LockPastFences(shards); err != nil {
		return nil, err
	}
	defer tx.Unlock()
	tx.Prepare(store.Writes, nil)
	work()
	return tx.CommitAnnounced(), nil
}
