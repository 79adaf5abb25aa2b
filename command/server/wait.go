package server

import (
	"math"
	"time"

	"gridis/command"
	"gridis/instance"
	"gridis/resp"
	"gridis/session"
)

// This file is WAIT and WAITAOF.

func awaitReplicas(c *command.Call) error {
	wanted, err := command.Int(c.Args[0])
	if err != nil {
		return err
	}
	timeout, err := c.Timeout(c.Args[1], command.Milliseconds)
	if err != nil {
		return err
	}
	copies, err := awaitCopies(c, wanted, timeout, replicasOf)
	c.Reply.Int(copies)
	return err
}

func awaitSync(c *command.Call) error {
	local, err := command.IntIn(c.Args[0], 0, 1, nil)
	if err != nil {
		return err
	}
	replicas, err := command.IntIn(c.Args[1], 0, math.MaxInt64, command.ErrNotPositive)
	if err != nil {
		return err
	}
	timeout, err := c.Timeout(c.Args[2], command.Milliseconds)
	if err != nil {
		return err
	}
	logs, synced := c.Instance.Settings().AppendOnly, int64(0)
	if local == 1 && !logs {
		return resp.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
	}
	if logs && !c.Nested() {
		c.Aside(func() { err = c.Instance.Sync() })
		if err != nil {
			return err
		}
		synced = 1
	}
	copies, err := awaitCopies(c, replicas, timeout, followersOf)
	c.Reply.Array(2)
	c.Reply.Int64(synced)
	c.Reply.Int(copies)
	return err
}

// followersOf counts the other members that have synced the caller's writes.
func followersOf(c *command.Call) instance.Copies { return c.Instance.Cluster.Copies(c.Tenant) }

// replicasOf is followersOf, or on a single node counts the Redis replicas that have acknowledged them.
func replicasOf(c *command.Call) instance.Copies {
	if b := c.Tenant.Backlog.Current(); b != nil && !c.Tenant.Store.Shared() {
		count, watch := b.Confirmations()
		return instance.Copies{Count: count, Watch: watch}
	}
	return followersOf(c)
}

// awaitCopies waits until wanted copies have the caller's writes, or the time is up. It returns how many have.
func awaitCopies(c *command.Call, wanted int64, timeout time.Duration, copiesOf func(*command.Call) instance.Copies) (count int, err error) {
	if !c.Nested() {
		session.Of(c).AwaitEarlierReplies()
	}
	copies := copiesOf(c)
	enough := func() (bool, error) {
		count = copies.Count()
		return int64(count) >= wanted, nil
	}
	if done, _ := enough(); !done {
		err = c.AwaitSignal(command.Signal{Timeout: timeout, Watch: copies.Watch, Try: enough})
	}
	return count, err
}
