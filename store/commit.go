package store

import (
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

// Commit is the outcome, perhaps still unknown, of a place in a Log. If one
// fails, so must all that follow it. The nil Commit has succeeded.
type Commit struct {
	sequence uint64
	settled  atomic.Bool
	err      error

	mu        sync.Mutex
	followers []func()
}

// NewCommit returns an open Commit. Later places have higher sequence numbers.
func NewCommit(sequence uint64) *Commit { return &Commit{sequence: sequence} }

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

// Later returns whichever of the two must be waited for in order to have both.
func (c *Commit) Later(other *Commit) *Commit {
	if c == nil || other != nil && other.sequence > c.sequence {
		return other
	}
	return c
}
