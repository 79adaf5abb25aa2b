package command

import (
	"time"

	"gridis/store"
	"gridis/tenant"
)

// Waits is for commands that block, or that wait for a disk or a socket.
type Waits interface {
	// Block is Await for a command whose first try has already failed. Trying first saves building a Wait when
	// the data is there. Waiters are served in the order in which they came. A nested command times out at once.
	Block(w Wait) error
	// AwaitSignal blocks a command that holds no locks and has replied nothing, until
	// a try succeeds or the time is up. A nested command times out at once.
	AwaitSignal(s Signal) error
	// Retried reports whether the handler has been called again, for a command that has blocked.
	Retried() bool
	// Enlist puts a blocked command's proxy among this leader's waiters: see Line.
	Enlist(p tenant.Proxy) error
	// Aside runs work that may wait, and that uses neither the transaction nor the reply.
	Aside(work func())
	// Detach says that the command is about to run long.
	Detach()
	// Abandoned reports whether the caller has gone, so that long work may stop early.
	Abandoned() bool
}

// Wait describes a command that blocks on keys.
type Wait struct {
	Keys [][]byte
	// Taker, if not nil, takes the place of Keys.
	Taker *tenant.Taker
	// Kind is what one of the keys must come to hold.
	Kind store.Kind
	// AnyChange tries again on any change to the keys, even their deletion.
	AnyChange bool
	Timeout   time.Duration // 0 is for ever
	// Try does the command and replies, or reports false and does neither. It may run on another goroutine, and must take
	// Tx and Reply from the Call each time. It has the shards of the command's keys, and of the write that has woken it.
	Try func() (done bool, err error)
	// TimedOut writes the reply for having waited in vain.
	TimedOut func()
}

// Signal describes a command that waits for something other than keys.
type Signal struct {
	Timeout time.Duration // 0 is for ever
	// Watch has wake called, from any goroutine, once another try is worth it. stop forgets it.
	Watch func(wake func()) (stop func())
	// Try runs on the command's own goroutine, and must not reply.
	Try func() (done bool, err error)
	// AtLeaders, if set, takes the place of Watch in a command that Coordinates. It joins a Line.
	AtLeaders func() Task
}

// Await tries a command, and if need be blocks until it can be done.
func (c *Call) Await(w Wait) error {
	if done, err := w.Try(); done || err != nil {
		return err
	}
	return c.Block(w)
}

// AwaitCommit waits for a commit, holding no lock, and returns its outcome.
func (c *Call) AwaitCommit(commit *store.Commit) (err error) {
	c.Aside(func() { err = commit.Wait() })
	return err
}
