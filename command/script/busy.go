package script

import (
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
)

// busyRuns waits, as in Redis, until no script is running or one has run for so long that it is busy.
// It returns none if that is on another member.
func busyRuns(c *command.Call) scripting.BusyRuns {
	for {
		busy := c.Tenant.Busy.Err() != nil
		if runs := c.Tenant.Lua.Busy(); len(runs) > 0 || busy {
			return runs
		}
		if c.Nested() || c.Locked(store.AllShards, func() error { return nil }) == nil {
			return nil
		}
	}
}

func kill(function bool) func(*command.Call) error {
	return func(c *command.Call) error {
		runs := busyRuns(c)
		if len(runs) == 0 {
			return resp.Error("NOTBUSY No scripts in execution right now.")
		}
		c.Reply.OK()
		return runs.Kill(function)
	}
}

func functionStats(c *command.Call) error {
	var run *scripting.BusyRun
	if runs := busyRuns(c); len(runs) > 0 {
		run = runs[0] // a function runs alone
	} else if err := c.Tenant.Busy.Err(); err != nil {
		return err
	}
	if run != nil && !run.IsFunction {
		return run.Err()
	}
	c.Reply.Map(2)
	c.Reply.Field("running_script")
	if run == nil {
		c.Reply.Null()
	} else {
		c.Reply.Map(3)
		c.Reply.Field("name").String(run.Name)
		c.Reply.Field("command").Strings(run.Words...)
		c.Reply.Field("duration_ms").Int64(time.Now().UnixMilli() - run.Began)
	}
	libraries, functions := c.Tenant.Lua.Libraries.Len()
	c.Reply.Field("engines").Map(1)
	c.Reply.Field(engine).Map(2)
	c.Reply.Field("libraries_count").Int(libraries)
	c.Reply.Field("functions_count").Int(functions)
	return nil
}
