// Package txn commits a transaction in several partitions, by two-phase commit over their logs.
//
// A transaction has a Branch on each member whose shards it uses, and holds all their locks while it runs. Then:
//
//  1. If there are near caches, they drop what it has written, and what they have that is older than its reads. Once any branch
//     has unlocked, a later transaction could overwrite those reads, and be seen by someone who then reads such a copy.
//  2. Each branch rolls back, leaves an intent in each partition that it wrote, fences the keys, and unlocks. It votes
//     once its intents have committed, and the partitions that it only read have confirmed their leader.
//  3. If all vote yes, the decider, which is one of the written partitions, applies its own intent and records the decision, in one
//     entry. That is the commit. Until then its intent is only in its leader's memory, so the transaction ends with that leader.
//  4. The other partitions apply their intents.
//
// No abort is ever recorded: a decider that has neither the intent nor the decision never will. If the
// coordinator is lost, the Resolver on each member finishes the work by asking the decider.
package txn

import (
	"slices"

	"gridis/pubsub/event"
	"gridis/store"
)

// Action is what a branch is told to do.
type Action uint8

// The actions. The last two have no answer.
const (
	Invalidate Action = iota
	Prepare
	Decide
	Apply
	Abort
)

// String names the action.
func (a Action) String() string {
	return [...]string{"invalidate", "prepare", "decide", "apply", "abort"}[a]
}

// Outcome is how a step, or a whole transaction, has ended.
type Outcome uint8

// The outcomes.
const (
	Failed Outcome = iota // it has certainly had no effect, and never will
	Succeeded
	Uncertain
)

// Vote is a branch's answer to a step.
type Vote struct {
	Outcome Outcome
	// Intents has the shards that name its logged intents.
	Intents store.Shards
	// Cleared has a byte for each flush or swap, which is 1 if that found something to clear.
	Cleared []byte
	// LastEvent is how far its member's IDs have come. The next step's events get greater ones, whatever the
	// clocks say, so that a journal has a flush after all that it clears and before all that follows.
	LastEvent event.ID
}

// Step is an action for some branches, by their members.
type Step struct {
	Action  Action
	Members []uint64
	// Votes is the sum of the last step's votes, for Decide and Apply.
	Votes Vote
}

// Coordinator is the protocol. It has no sockets, goroutines or clock: its caller carries out each Step, and gives Next the answers.
type Coordinator struct {
	// Members has every branch. Decider is the one that leads the deciding shard, or 0 if none has written.
	Members []uint64
	Decider uint64
	// Cached has the branches that need the step Invalidate.
	Cached []uint64
	// Outcome is final once there are no more steps.
	Outcome Outcome

	last    Action
	holders []uint64 // of logged intents
}

// First is the first step.
func (c *Coordinator) First() Step {
	if len(c.Cached) > 0 {
		return c.take(Step{Action: Invalidate, Members: c.Cached})
	}
	return c.take(Step{Action: Prepare, Members: c.Members})
}

// Next takes a vote for each of the last step's members, and reports whether there is another step.
func (c *Coordinator) Next(votes []Vote) (_ Step, more bool) {
	switch {
	case c.last < Decide && slices.ContainsFunc(votes, func(v Vote) bool { return v.Outcome != Succeeded }):
		return c.take(Step{Action: Abort, Members: c.Members}), true
	case c.last == Invalidate:
		return c.take(Step{Action: Prepare, Members: c.Members}), true
	case c.last == Prepare:
		return c.afterPrepare(votes)
	case c.last != Decide:
		return Step{}, false
	}
	c.Outcome = votes[0].Outcome
	switch c.Outcome {
	case Succeeded:
		return c.take(Step{Apply, c.holders, votes[0]}), len(c.holders) > 0
	case Failed:
		return c.take(Step{Action: Abort, Members: c.Members}), true
	}
	return Step{}, false // only the decider's log can tell, and the resolvers will ask it
}

func (c *Coordinator) afterPrepare(votes []Vote) (_ Step, more bool) {
	var sum Vote
	for i, v := range votes {
		if v.Intents != 0 {
			c.holders = append(c.holders, c.Members[i])
		}
		sum.add(v)
	}
	if c.Decider == 0 {
		c.Outcome = Succeeded
		return Step{}, false
	}
	return c.take(Step{Decide, []uint64{c.Decider}, sum}), true
}

func (c *Coordinator) take(s Step) Step {
	c.last = s.Action
	return s
}

func (v *Vote) add(other Vote) {
	v.Intents |= other.Intents
	v.LastEvent = max(v.LastEvent, other.LastEvent)
	for i, cleared := range other.Cleared {
		if i == len(v.Cleared) {
			v.Cleared = append(v.Cleared, 0)
		}
		v.Cleared[i] |= cleared
	}
}
