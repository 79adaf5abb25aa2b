package store

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"
)

// Log makes transactions durable, in the order in which they are appended.
type Log interface {
	// Recording reports whether transactions that start now must give Append their changes in full.
	Recording() bool
	// Append is called under the transaction's locks, and must not wait or keep
	// changes. Transactions that are committed together may share a Commit.
	Append(tx *Tx, changes []Change) *Commit
}

// SharedLog is a Log that other servers may take over, so that a read too has an outcome.
type SharedLog interface {
	Log
	// Confirm succeeds if what the shards hold, which are locked, commits and is the latest there is.
	Confirm(s *Store, shards Shards) *Commit
}

// Commit is the outcome, perhaps still unknown, of a place in a Log. If one
// fails, so must all that follow it in its lane. The nil Commit has succeeded.
type Commit struct {
	lane, sequence uint64
	settled        atomic.Bool
	err            error

	mu        sync.Mutex
	followers []func()
}

// noLane is that of the commits that are in no order with any other.
const noLane = math.MaxUint64

// NewCommit returns an open Commit, in a Log that has only one lane. Later places have higher sequence numbers.
func NewCommit(sequence uint64) *Commit { return NewCommitIn(0, sequence) }

// NewCommitIn is NewCommit for a Log whose lanes commit independently.
func NewCommitIn(lane, sequence uint64) *Commit { return &Commit{lane: lane, sequence: sequence} }

// NewCondition returns an open Commit that is in no Log.
func NewCondition() *Commit { return NewCommitIn(noLane, 0) }

// Failed returns a Commit that has already failed.
func Failed(err error) *Commit {
	c := NewCondition()
	c.Settle(err)
	return c
}

// Settle gives the outcome, once, and runs what was waiting for it.
func (c *Commit) Settle(err error) {
	c.mu.Lock()
	c.err = err
	c.settled.Store(true)
	followers := c.followers
	c.followers = nil
	c.mu.Unlock()
	for _, follow := range followers {
		follow()
	}
}

// Follow has Settle call follow, which must not wait. It reports false, and
// does nothing, if the outcome is known already.
func (c *Commit) Follow(follow func()) bool {
	if settled, _ := c.Outcome(); settled {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled.Load() {
		return false
	}
	c.followers = append(c.followers, follow)
	return true
}

// Wait returns the outcome, once it is known.
func (c *Commit) Wait() error {
	if settled, err := c.Outcome(); settled {
		return err
	}
	settled := make(chan struct{})
	if c.Follow(func() { close(settled) }) {
		<-settled
	}
	_, err := c.Outcome()
	return err
}

// Outcome reports whether the outcome is known yet, and what it is.
func (c *Commit) Outcome() (settled bool, err error) {
	if c == nil {
		return true, nil
	}
	if !c.settled.Load() {
		return false, nil
	}
	return true, c.err
}

// Later returns what must be waited for in order to have both.
func (c *Commit) Later(other *Commit) *Commit {
	if c == nil || c == other {
		return other
	}
	return c.orLater(other)
}

func (c *Commit) orLater(other *Commit) *Commit {
	switch {
	case other == nil:
		return c
	case c.lane == other.lane && c.lane != noLane:
		if other.sequence > c.sequence {
			return other
		}
		return c
	case c.succeeded():
		return other
	case other.succeeded():
		return c
	}
	both := NewCondition()
	c.then(func() { other.then(func() { both.Settle(cmp.Or(c.err, other.err)) }) })
	return both
}

func (c *Commit) succeeded() bool { return c.settled.Load() && c.err == nil }

func (c *Commit) then(next func()) {
	if !c.Follow(next) {
		next()
	}
}
