package server

import (
	"math"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant/hotkeys"
)

func startHotKeys(c *command.Call) error {
	o, options := command.ReadOptions(c.Args), hotkeys.Options{Count: 10, SampleRatio: 1}
	if len(c.Args) < 2 || !command.Is(c.Args[0], "metrics") {
		return resp.Error("ERR METRICS parameter is required")
	}
	o.Next()
	count := int(o.IntIn(1, 2, resp.Error("ERR METRICS count must be > 0 and <= 2")))
	if err := o.Err(); err != nil {
		return err
	}
	if len(c.Args) < 2+count {
		return resp.Error("ERR METRICS count does not match number of metric types provided")
	}
	if err := chooseMetrics(&options, c.Args[2:2+count]); err != nil {
		return err
	}
	for o = command.ReadOptions(c.Args[2+count:]); o.More(); {
		switch {
		case o.AcceptBefore("count", 1):
			options.Count = int(o.IntIn(1, 64, resp.Error("ERR COUNT must be between 1 and 64")))
		case o.AcceptBefore("duration", 1):
			options.Duration = time.Duration(o.IntIn(1, 1e6, resp.Error("ERR DURATION must be between 1 and 1000000"))) * time.Second
		case o.AcceptBefore("sample", 1):
			options.SampleRatio = int(o.IntIn(1, math.MaxInt32, resp.Error("ERR SAMPLE ratio must be positive")))
		case o.AcceptBefore("slots", 1):
			return resp.Error("ERR SLOTS parameter cannot be used in non-cluster mode")
		default:
			return command.ErrSyntax
		}
	}
	if err := o.Err(); err != nil {
		return err
	}
	c.Reply.OK()
	return c.Tenant.HotKeys.Start(options)
}

// chooseMetrics ignores a name that it does not know, as Redis does.
func chooseMetrics(options *hotkeys.Options, names [][]byte) error {
	for _, name := range names {
		isTime, isBytes := command.Is(name, "cpu"), command.Is(name, "net")
		switch {
		case isTime && options.ByTime:
			return resp.Error("ERR METRICS CPU defined more than once!")
		case isBytes && options.ByBytes:
			return resp.Error("ERR METRICS NET defined more than once!")
		}
		options.ByTime, options.ByBytes = options.ByTime || isTime, options.ByBytes || isBytes
	}
	if !options.ByTime && !options.ByBytes {
		return resp.Error("ERR METRICS no valid metrics passed. Supported: CPU|NET")
	}
	return nil
}

func stopHotKeys(c *command.Call) error {
	if c.Tenant.HotKeys.Stop() {
		c.Reply.OK()
	} else {
		c.Reply.Null()
	}
	return nil
}

func resetHotKeys(c *command.Call) error {
	c.Reply.OK()
	return c.Tenant.HotKeys.Reset()
}

func reportHotKeys(c *command.Call) error {
	w := c.Reply
	r, found := c.Tenant.HotKeys.Report()
	if !found {
		w.Null()
		return nil
	}
	w.Array(1)
	start, fields := w.Mark(), 0
	field := func(name string) *resp.Writer {
		fields++
		return w.Field(name)
	}
	field("tracking-active").Flag(r.Active)
	field("sample-ratio").Int(r.SampleRatio)
	field("selected-slots").Array(1)
	w.Array(2)
	w.Int(0)
	w.Int(16383)
	field("all-commands-all-slots-us").Int64(r.Took.Microseconds())
	field("net-bytes-all-commands-all-slots").Int64(r.Bytes)
	field("collection-start-time-unix-ms").Int64(r.Began.UnixMilli())
	field("collection-duration-ms").Int64(r.Lasted.Milliseconds())
	if r.ByTime { // The process's own figures would tell of other tenants.
		field("total-cpu-time-user-ms").Int64(r.Took.Milliseconds())
		field("total-cpu-time-sys-ms").Int(0)
	}
	if r.ByBytes {
		field("total-net-bytes").Int64(r.SampledBytes)
	}
	if r.ByTime {
		writeHotKeys(field("by-cpu-time-us"), r.TopByTime, int64(time.Microsecond))
	}
	if r.ByBytes {
		writeHotKeys(field("by-net-bytes"), r.TopByBytes, 1)
	}
	w.Insert(start, (*resp.Writer).Map, fields)
	return nil
}

func writeHotKeys(w *resp.Writer, keys []hotkeys.Key, unit int64) {
	w.Array(2 * len(keys))
	for _, key := range keys {
		w.String(key.Name)
		w.Int64(key.Weight / unit)
	}
}

func (r *report) hotKeys() {
	if found, ok := r.Tenant.HotKeys.Report(); ok {
		r.flag("hotkeys-tracking-active", found.Active)
	}
}
