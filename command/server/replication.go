package server

import (
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/session"
)

// Gridis takes no part in Redis's replication, and answers as a lone Redis would.

func refuse(reason resp.Error) func(*command.Call) error {
	return func(*command.Call) error { return reason }
}

func (r *report) replication() {
	r.line("role", "master")
	r.count("connected_slaves", 0)
	r.line("master_replid", r.Instance.RunID)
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
	copies, err := awaitCopies(c, wanted, timeout)
	c.Reply.Int(copies)
	return err
}

// awaitCopies waits until wanted followers have synced the caller's writes, or the time is up. It returns how many have.
func awaitCopies(c *command.Call, wanted int64, timeout time.Duration) (count int, err error) {
	if !c.Nested() {
		session.Of(c).AwaitEarlierReplies()
	}
	copies := c.Instance.Cluster.Copies(c.Tenant)
	enough := func() (bool, error) {
		count = copies.Count()
		return int64(count) >= wanted, nil
	}
	if done, _ := enough(); !done {
		err = c.AwaitSignal(command.Signal{Timeout: timeout, Watch: copies.Watch, Try: enough})
	}
	return count, err
}
