package route

import (
	"cmp"
	"math/bits"
	"slices"

	"gridis/cluster/txn"
	"gridis/command"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/intent"
)

// commit ends a transaction whose work is done, and returns the number of partitions that it has used.
func (t *transaction) commit() (partitions int, err error) {
	x, own := t.rt.x, t.rt.ownBranch()
	t.self.written, t.self.clears = own.Written(0)
	var used, written store.Shards
	var others []*participant
	for _, p := range t.participants {
		used, written = used|p.used, written|p.written
		if p.open && p != t.self {
			others = append(others, p)
		}
	}
	partitions = bits.OnesCount32(x.Tenant.Store.Placement().Partitions(used))
	// A write must not commit unless all that was read for it is confirmed, which one log can see to only for its own partition.
	onePhase := written == 0 || partitions == 1
	if onePhase && len(others) == 0 {
		t.self.engaged = false
		x.Await(own.commitWhole())
		return partitions, nil
	}
	if t.need.Writes && t.rt.service.undelivered.has(x.Tenant) {
		x.Detach()
		t.rt.service.undelivered.await(x.Tenant) // or this transaction's pushes could overtake the caller's earlier ones
	}
	messages := intent.AppendChanges(nil, x.Tx().Extract(0, func(c *store.Change) bool { return c.Op == store.OpPublish }))
	var outcome txn.Outcome
	if onePhase && len(others) == 1 && t.self.used == 0 {
		outcome = t.commitAt(others[0], messages)
	} else {
		t.self.cached = own.isCached(t.self.written)
		outcome = t.commitInTwoPhases(append(others, t.self), t.decider(used), messages)
	}
	switch {
	case outcome == txn.Succeeded:
		return partitions, nil
	case outcome == txn.Uncertain && t.need.Writes:
		return 0, command.ErrUncertain
	}
	return 0, tenant.ErrNotLeader
}

// commitAt is for a transaction that has used the shards of only one member, which is not the coordinator.
func (t *transaction) commitAt(p *participant, messages []byte) txn.Outcome {
	sent := t.send(p, t.address(p, step{kind: stepCommit, messages: messages, delivers: t.hasListeners()}))
	t.rt.ownBranch().Leave()
	p.engaged, t.self.engaged = false, false
	if !sent {
		return txn.Failed
	}
	t.rt.x.Detach()
	return t.receive(p).vote.Outcome
}

// decider is the shard that will have the decision. It saves round trips if that is on the coordinator.
func (t *transaction) decider(used store.Shards) int {
	if t.clears() {
		return used.First() // so that the event of a flush is always in the same lane
	}
	var written store.Shards
	for _, p := range t.participants {
		written |= p.written
	}
	if written == 0 {
		return txn.NoDecider
	}
	return cmp.Or(t.self.written, written).First()
}

func (t *transaction) commitInTwoPhases(branches []*participant, decider int, messages []byte) txn.Outcome {
	var c txn.Coordinator
	for _, p := range branches {
		c.Members = append(c.Members, p.member)
		if p.cached {
			c.Cached = append(c.Cached, p.member)
		}
	}
	name := intent.Name{Shard: decider}
	if decider != txn.NoDecider {
		c.Decider, name.ID = t.leader(decider), intent.NewID()
	}
	var votes []txn.Vote
	for next, more := c.First(), true; more; next, more = c.Next(votes) {
		t.rt.cluster.Committing(next.Action)
		asked := slices.DeleteFunc(slices.Clone(branches), func(p *participant) bool { return !slices.Contains(next.Members, p.member) })
		votes = nil
		for _, a := range t.exchange(asked, t.stepFor(next, name, messages)) {
			votes = append(votes, a.vote)
		}
		for i, p := range asked {
			holdsIntents := next.Action == txn.Prepare && (p.member == c.Decider || votes[i].Intents != 0)
			p.engaged = holdsIntents || next.Action == txn.Decide
		}
	}
	if tx := t.rt.x.Tx(); c.Outcome == txn.Succeeded && decider == txn.NoDecider && len(messages) > 0 {
		_ = tx.Run(0, func() { tx.EmitAll(intent.DecodeChanges(messages)) }) // with no shards it cannot fail
	}
	return c.Outcome
}

func (t *transaction) stepFor(next txn.Step, decider intent.Name, messages []byte) step {
	s := step{kind: stepProtocol, action: next.Action, decider: decider, votes: next.Votes}
	switch next.Action {
	case txn.Invalidate:
	case txn.Prepare:
		s.delivers = t.hasListeners() && t.clears() // or a flush's event could overtake those of other callers' writes, which it clears
	case txn.Decide:
		s.messages, s.delivers = messages, t.hasListeners()
	case txn.Apply:
		// Fences keep the keys meanwhile, so the reply need not wait. But the caller's next pushes
		// must not overtake these events, nor a flush fail its next WATCH or empty its cache.
		s.delivers = t.hasListeners()
		s.silent = !s.delivers && t.rt.x.Tracker() == nil && !t.clears()
	case txn.Abort:
		s.silent = true
	}
	return s
}

// clears reports whether the transaction flushes or swaps.
func (t *transaction) clears() bool {
	return slices.ContainsFunc(t.participants, func(p *participant) bool { return p.clears })
}

func (t *transaction) hasListeners() bool { return t.need.Writes && t.rt.x.Tenant.Channels.Any() }
