package script

import (
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
)

// busyRun waits, as in Redis, until no script is running or one has run for so long that it is busy.
func busyRun(c *command.Call) *scripting.BusyRun {
	for {
		if run := c.Tenant.Lua.Busy(); run != nil {
			return run
		}
		if c.Nested() || c.Locked(store.AllShards, func() error { return nil }) == nil {
			return nil
		}
	}
}

func kill(function bool) func(*command.Call) error {
	return func(c *command.Call) error {
		run := busyRun(c)
		if run == nil {
			return resp.Error("NOTBUSY No scripts in execution right now.")
		}
		c.Reply.OK()
		return run.Kill(function)
	}
}

func functionStats(c *command.Call) error {
	run := busyRun(c)
	if run != nil && !run.IsFunction {
		return run.Err()
	}
	c.Reply.Map(2)
	if c.Reply.Field("running_script"); run == nil {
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
