package server

import (
	"fmt"
	"math"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/session"
)

func monitor(c *command.Call) error {
	if c.Nested() {
		return resp.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	session.Of(c).Monitor(true)
	c.Reply.OK()
	return nil
}

func slowCommands(c *command.Call) error {
	count, o := int64(10), command.ReadOptions(c.Args)
	if o.More() {
		count = o.IntIn(-1, math.MaxInt64, resp.Error("ERR count should be greater than or equal to -1"))
	}
	if o.More() {
		return c.ErrSubcommandSyntax()
	}
	entries := c.Tenant.Slowlog.Entries()
	if count >= 0 {
		entries = entries[:min(count, int64(len(entries)))]
	}
	c.Reply.Array(len(entries))
	for _, e := range entries {
		c.Reply.Array(6)
		c.Reply.Int64(e.ID)
		c.Reply.Int64(e.At.Unix())
		c.Reply.Int64(e.Took.Microseconds())
		if e.Partitions > 0 {
			e.Words = append(slices.Clip(e.Words), fmt.Sprintf("... (across %d partitions)", e.Partitions))
		}
		c.Reply.Strings(e.Words...)
		c.Reply.String(e.Address)
		c.Reply.String(e.Name)
	}
	return o.Err()
}

func countSlowCommands(c *command.Call) error {
	c.Reply.Int(len(c.Tenant.Slowlog.Entries()))
	return nil
}

func resetSlowCommands(c *command.Call) error {
	c.Tenant.Slowlog.Reset()
	c.Reply.OK()
	return nil
}
