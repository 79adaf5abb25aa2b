package server

import (
	"math"
	"time"

	"gridis/command"
	"gridis/resp"
)

// Gridis takes no part in Redis's replication, and answers as a lone Redis would.

func refuse(reason resp.Error) func(*command.Call) error {
	return func(*command.Call) error { return reason }
}

func (r *report) replication() {
	r.line("role", "master")
	r.count("connected_slaves", 0)
	r.line("master_replid", r.Engine.RunID)
	r.count("master_repl_offset", 0)
}

func role(c *command.Call) error {
	c.Reply.Array(3)
	c.Reply.String("master")
	c.Reply.Int(0)
	c.Reply.Array(0)
	return nil
}

func replicate(c *command.Call) error {
	if !command.Is(c.Args[0], "NO") || !command.Is(c.Args[1], "ONE") {
		return resp.Error("ERR Gridis cannot be a replica of a Redis server")
	}
	c.Reply.OK()
	return nil
}

func awaitReplicas(c *command.Call) error {
	wanted, err := command.Int(c.Args[0])
	if err != nil {
		return err
	}
	timeout, err := c.Timeout(c.Args[1], command.Milliseconds)
	if err != nil {
		return err
	}
	if c.Engine.Cluster != nil {
		c.Reply.Int(awaitCopies(c, wanted, timeout))
		return nil
	}
	return awaitNoReplicas(c, wanted, timeout, func() { c.Reply.Int(0) })
}

// awaitCopies counts the followers that have synced the client's writes.
func awaitCopies(c *command.Call, wanted int64, timeout time.Duration) (copies int) {
	patience := command.NewPatience(timeout)
	giveUp := func() bool {
		_, waits := patience.Left()
		return !waits || c.Nested() || c.Abandoned()
	}
	if !c.Nested() {
		c.AwaitEarlierReplies()
	}
	c.Aside(func() { copies = c.Engine.Cluster.Copies(c.Tenant, int(min(wanted, math.MaxInt32)), giveUp) })
	return copies
}

// awaitNoReplicas replies at once if none are wanted, and otherwise when the time is up.
func awaitNoReplicas(c *command.Call, wanted int64, timeout time.Duration, reply func()) error {
	if wanted <= 0 {
		reply()
		return nil
	}
	return c.Await(command.Wait{Timeout: timeout, Try: func() (bool, error) { return false, nil }, TimedOut: reply})
}
