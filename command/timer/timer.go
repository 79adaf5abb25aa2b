// Package timer is the commands on timers.
package timer

import (
	"gridis/command"
	"gridis/resp"
	"gridis/scheduler"
	"gridis/scheduler/schedule"
	"gridis/store"
	"gridis/tenant"
)

// Family declares the commands.
var Family = command.Family{Name: "timer", Category: "timer", Commands: []command.Spec{
	{Name: "TIMER.SET", Run: set, Check: checkSet, Flags: command.Write | command.DenyOOM, Scope: command.ScopeComputed,
		Syntax: "name (CRON expr [TZ zone] | EVERY ms | AT unix-ms | AFTER ms) [NX] [MISSED (ONCE|SKIP|ALL)] " +
			"[RETRY count ms] [PAYLOAD text] [DO command [arg...]]",
		Summary: "Adds or replaces a timer, and gives its next due time."},
	{Name: "TIMER.DEL", Syntax: "name", Run: atHome(del), Flags: command.Write | command.Fast, Scope: command.ScopeComputed,
		Summary: "Deletes a timer."},
	{Name: "TIMER.PAUSE", Syntax: "name", Run: atHome(setPaused(true)), Flags: command.Write | command.Fast, Scope: command.ScopeComputed,
		Summary: "Keeps a timer from running until it is resumed."},
	{Name: "TIMER.RESUME", Syntax: "name", Run: atHome(setPaused(false)), Flags: command.Write | command.Fast, Scope: command.ScopeComputed,
		Summary: "Lets a paused timer run again."},
	{Name: "TIMER.RUN", Syntax: "name [DUE unix-ms]", Run: runNow,
		Flags: command.Write | command.NoMulti | command.NoScript, Scope: command.ScopeComputed,
		Summary: "Makes one extra run of a timer now, and describes it."},

	{Name: "TIMER.GET", Syntax: "name", Run: atHome(get), Flags: command.ReadOnly | command.Fast, Scope: command.ScopeComputed,
		Summary: "Describes a timer."},
	{Name: "TIMER.LIST", Syntax: "[MATCH glob] [CURSOR cursor [COUNT count]]", Run: list,
		Flags: command.ReadOnly, Scope: command.ScopeComputed,
		Summary: "Describes all the timers, or a page of them."},
	{Name: "TIMER.NEXT", Syntax: "name [count]", Run: atHome(next), Flags: command.ReadOnly, Scope: command.ScopeComputed,
		Summary: "Lists a timer's coming due times."},
	{Name: "TIMER.HISTORY", Syntax: "name [count]", Run: atHome(history), Flags: command.ReadOnly, Scope: command.ScopeComputed,
		Summary: "Describes a timer's latest runs, newest first."},
}}

func del(c *command.Call) error {
	return withTimer(c, 0, func(t *scheduler.Info) error {
		if t != nil {
			if err := mayChange(c, t); err != nil {
				return err
			}
			c.Tenant.Timers.Delete(c.Tx, t.Name)
		}
		c.Reply.Flag(t != nil)
		return nil
	})
}

func setPaused(paused bool) func(*command.Call) error {
	return func(c *command.Call) error {
		return withTimer(c, 0, func(t *scheduler.Info) error {
			if t == nil {
				return scheduler.ErrNoTimer(string(c.Args[0]))
			}
			if err := mayChange(c, t); err != nil {
				return err
			}
			c.Tenant.Timers.SetPaused(c.Tx, t.Name, paused)
			c.Reply.OK()
			return nil
		})
	}
}

func runNow(c *command.Call) error {
	if c.Coordinates() {
		return relay(c) // the run makes its own transactions
	}
	due, o := c.Tx.Now(), command.ReadOptions(c.Args[1:])
	if o.Accept("DUE") {
		due = readTime(&o, "DUE")
	}
	if o.More() {
		o.Fail(command.ErrSyntax)
	}
	if o.Err() != nil {
		return o.Err()
	}
	c.Detach()
	run, err := c.Tenant.Timers.RunNow(string(c.Args[0]), due, func(t *scheduler.Info) error { return mayChange(c, t) })
	switch {
	case err == nil:
		describeRun(c.Reply, &run)
	case run.Number == 0 && !c.Tenant.Store.Led().Covers(c.Serves()):
		return tenant.ErrNotLeader // the timer may exist, but this member no longer leads it
	}
	return err
}

// withTimer runs work on the timer that the first argument names, or on nil, under its locks and any more.
func withTimer(c *command.Call, more store.Shards, work func(*scheduler.Info) error) (err error) {
	timers, name := c.Tenant.Timers, string(c.Args[0])
	for moved := true; moved && err == nil; {
		err = c.Locked(timers.Locks(name)|more, func() error {
			moved = !c.Tx.Locked().Covers(timers.Locks(name) & c.Serves())
			if moved {
				return nil
			}
			return work(timers.Get(c.Tx, name))
		})
	}
	return err
}

func replyDue(w *resp.Writer, due int64) {
	if due == schedule.Never {
		w.Null()
	} else {
		w.Int64(due)
	}
}
