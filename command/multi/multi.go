// Package multi is MULTI, EXEC, WATCH and ONCE. A session queues the commands between the first two.
package multi

import (
	"gridis/command"
	"gridis/resp"
	"gridis/tenant"
)

const control = command.NoScript | command.Loading | command.Fast | command.AllowBusy

// Family declares the commands.
var Family = command.Family{Name: "transactions", Category: "transaction", Commands: []command.Spec{
	{Name: "MULTI", Run: begin,
		Flags:   control | command.Immediate,
		Summary: "Queues the commands that follow, until EXEC or DISCARD."},
	{Name: "EXEC", Run: execute,
		Flags: command.NoScript | command.Loading | command.SkipSlowlog | command.Immediate | command.RunsQueue, Scope: command.ScopeComputed,
		Summary: "Runs the queued commands as one, unless a watched key has changed."},
	{Name: "DISCARD", Run: discard,
		Flags:   control | command.Immediate,
		Summary: "Forgets the queued commands and the watched keys."},
	{Name: "WATCH", Syntax: "key...", Run: watch, Merge: command.Agree,
		Flags: control | command.Immediate | command.NoTouch | command.Watches, Keys: command.EveryKey(command.Inspects),
		Summary: "Makes the next EXEC do nothing if any of these keys changes first."},
	{Name: "UNWATCH", Run: unwatch,
		Flags:   control,
		Summary: "Forgets the watched keys."},
	{Name: "ONCE", Syntax: "token [PX milliseconds] command [arg...]", Run: once, Check: checkOnce,
		Flags: command.Write | command.DenyOOM | command.NoScript | command.Amplifies, Scope: command.ScopeComputed,
		Summary: "Runs a command and remembers its reply, so that a repeat with the same token gets that reply and runs nothing."},
}}

func begin(c *command.Call) error {
	if c.Caller.Multi != nil {
		return resp.Error("ERR MULTI calls can not be nested")
	}
	c.Caller.Multi = new(command.Multi)
	c.Reply.OK()
	return nil
}

func execute(c *command.Call) (err error) {
	multi := c.Caller.Multi
	if multi == nil {
		return resp.Error("ERR EXEC without MULTI")
	}
	defer func() {
		if err != tenant.ErrNotLeader { // the queue is kept, so that the router can try another member
			c.EndMulti()
		}
	}()
	if multi.Refused {
		return resp.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	var refusals map[int]error
	for i, r := range multi.Queue {
		if err := c.Precheck(r); err != nil {
			if refusals == nil {
				refusals = map[int]error{}
			}
			refusals[i] = err
		}
	}
	return c.Locked(c.Caller.Watcher.Shards()|multi.Shards(), func() error {
		if c.Caller.Watcher.IsDirty(c.Tx) {
			c.Reply.NullArray()
			return nil
		}
		c.Reply.Array(len(multi.Queue))
		for i, r := range multi.Queue {
			if refusal := refusals[i]; refusal != nil {
				c.Reject(r.Spec, refusal)
			} else {
				_ = c.Run(r, c.Reply) // an error is one of the replies
			}
		}
		return nil
	})
}

func discard(c *command.Call) error {
	if c.Caller.Multi == nil {
		return resp.Error("ERR DISCARD without MULTI")
	}
	c.EndMulti()
	c.Reply.OK()
	return nil
}

func watch(c *command.Call) error {
	if c.Caller.Multi != nil {
		return resp.Error("ERR WATCH inside MULTI is not allowed")
	}
	bytes := 0
	for _, key := range c.Args {
		bytes += tenant.WatchBytes(key)
	}
	if err := c.Caller.Listen(bytes); err != nil {
		return err
	}
	for _, key := range c.Args {
		e := c.Tx.Find(key)
		c.Tenant.Watches.Add(&c.Caller.Watcher, &e)
	}
	c.Reply.OK()
	return nil
}

func unwatch(c *command.Call) error {
	c.Unwatch()
	c.Reply.OK()
	return nil
}
