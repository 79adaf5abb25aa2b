package route

import (
	"cmp"
	"math/bits"
	"slices"

	"gridis/cluster/txn"
	"gridis/command"
	"gridis/store"
	"gridis/store/codec"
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
		x.Await(own.Commit())
		return partitions, nil
	}
	if t.need.Writes && t.rt.service.undelivered.has(x.Tenant) {
		x.Detach()
		t.rt.service.undelivered.await(x.Tenant) // or this transaction's pushes could overtake the caller's earlier ones
	}
	var outcome txn.Outcome
	var messages [][]byte
	if onePhase && len(others) == 1 && t.self.used == 0 {
		outcome, messages = t.commitAt(others[0])
	} else {
		outcome, messages = t.commitInTwoPhases(append(others, t.self), t.decider(used))
	}
	switch {
	case outcome == txn.Succeeded:
		return partitions, t.publish(messages)
	case outcome == txn.Uncertain && t.need.Writes:
		return 0, command.ErrUncertain
	}
	return 0, tenant.ErrNotLeader
}

// commitAt is for a transaction that has used the shards of only one member, which is not the coordinator.
func (t *transaction) commitAt(p *participant) (_ txn.Outcome, messages [][]byte) {
	messages = append(messages, t.rt.ownBranch().TakeMessages())
	answers := t.exchange([]*participant{p, t.self}, step{kind: stepCommit, delivers: t.hasListeners()})
	p.engaged, t.self.engaged = false, false
	return answers[0].vote.Outcome, messages
}

// decider is the shard that will have the decision. It saves round trips if that is on the coordinator.
func (t *transaction) decider(used store.Shards) int {
	var written store.Shards
	for _, p := range t.participants {
		if p.clears {
			return used.First() // so that the event of a flush is always in the same lane
		}
		written |= p.written
	}
	if written == 0 {
		return txn.NoDecider
	}
	return cmp.Or(t.self.written, written).First()
}

// commitInTwoPhases also returns the messages of the branches that had no intent to keep them in.
func (t *transaction) commitInTwoPhases(branches []*participant, decider int) (_ txn.Outcome, messages [][]byte) {
	var c txn.Coordinator
	for _, p := range branches {
		c.Members = append(c.Members, p.member)
	}
	name := intent.Name{Shard: decider}
	if decider != txn.NoDecider {
		c.Decider, name.ID = t.leader(decider), intent.NewID()
	}
	var votes []txn.Vote
	for next, more := c.First(), true; more; next, more = c.Next(votes) {
		t.rt.cluster.Committing(next.Action)
		s := step{kind: stepProtocol, action: next.Action, decider: name, votes: next.Votes}
		s.delivers = (next.Action == txn.Decide || next.Action == txn.Apply) && t.hasListeners()
		s.silent = next.Action == txn.Abort || next.Action == txn.Apply && !s.delivers
		asked := slices.DeleteFunc(slices.Clone(branches), func(p *participant) bool { return !slices.Contains(next.Members, p.member) })
		votes = nil
		for _, a := range t.exchange(asked, s) {
			votes, messages = append(votes, a.vote), append(messages, a.messages)
		}
		for i, p := range asked {
			holdsIntents := next.Action == txn.Prepare && (p.member == c.Decider || votes[i].Intents != 0)
			p.engaged = holdsIntents || next.Action == txn.Decide
		}
	}
	return c.Outcome, messages
}

func (t *transaction) hasListeners() bool { return t.need.Writes && t.rt.x.Tenant.Channels.Any() }

// publish sends the messages of a transaction that has committed.
func (t *transaction) publish(encoded [][]byte) error {
	all := slices.Concat(encoded...)
	if len(all) == 0 {
		return nil
	}
	tx := t.rt.x.Tx()
	return tx.Run(0, func() {
		for _, c := range intent.ReadChanges(new(codec.Read(all))) {
			tx.Emit(c)
		}
	})
}
