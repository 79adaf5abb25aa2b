// Package multi is MULTI, EXEC and WATCH. The pipeline queues the commands in between.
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
		Flags: command.NoScript | command.Loading | command.SkipSlowlog | command.Immediate, Scope: command.ScopeComputed,
		Summary: "Runs the queued commands as one, unless a watched key has changed."},
	{Name: "DISCARD", Run: discard,
		Flags:   control | command.Immediate,
		Summary: "Forgets the queued commands and the watched keys."},
	{Name: "WATCH", Syntax: "key...", Run: watch,
		Flags: control | command.Immediate | command.NoTouch, Keys: command.EveryKey(command.Inspects),
		Summary: "Makes the next EXEC do nothing if any of these keys changes first."},
	{Name: "UNWATCH", Run: unwatch,
		Flags:   control,
		Summary: "Forgets the watched keys."},
}}

func begin(c *command.Call) error {
	if c.Client.Multi != nil {
		return resp.Error("ERR MULTI calls can not be nested")
	}
	c.Client.Multi = new(command.Multi)
	c.Reply.OK()
	return nil
}

func execute(c *command.Call) (err error) {
	multi := c.Client.Multi
	if multi == nil {
		return resp.Error("ERR EXEC without MULTI")
	}
	defer func() {
		if err != tenant.ErrStandby { // which leaves it to be tried elsewhere
			c.Client.EndMulti()
		}
	}()
	if multi.Refused {
		return resp.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	shards := c.Client.Watcher.Shards()
	for _, r := range multi.Queue {
		shards |= r.Shards()
	}
	return c.Locked(shards, func() error {
		if c.Client.Watcher.Spoiled(c.Tx) {
			c.Reply.NullArray()
			return nil
		}
		c.Reply.Array(len(multi.Queue))
		for _, r := range multi.Queue {
			_ = c.Run(r, c.Reply) // an error is one of the replies
		}
		return nil
	})
}

func discard(c *command.Call) error {
	if c.Client.Multi == nil {
		return resp.Error("ERR DISCARD without MULTI")
	}
	c.Client.EndMulti()
	c.Reply.OK()
	return nil
}

func watch(c *command.Call) error {
	if c.Client.Multi != nil {
		return resp.Error("ERR WATCH inside MULTI is not allowed")
	}
	for _, key := range c.Args {
		e := c.Tx.Find(key)
		c.Tenant.Watches.Add(&c.Client.Watcher, &e)
	}
	c.Reply.OK()
	return nil
}

func unwatch(c *command.Call) error {
	c.Client.Unwatch()
	c.Reply.OK()
	return nil
}
