package acl

import (
	"time"

	"gridis/command"
)

func log(c *command.Call) error {
	count, o := int64(10), command.ReadOptions(c.Args)
	switch {
	case len(c.Args) > 1:
		return c.ErrSubcommandSyntax()
	case o.Accept("RESET"):
		c.Tenant.Users.Log.Reset()
		c.Reply.OK()
		return nil
	case o.More():
		count = max(o.Int(), 0)
	}
	entries, w := c.Tenant.Users.Log.Entries(), c.Reply
	entries = entries[:min(count, int64(len(entries)))]
	w.Array(len(entries))
	for _, e := range entries {
		w.Map(10)
		w.Field("count").Int64(e.Count)
		w.Field("reason").String(e.Reason.String())
		w.Field("context").String(e.Context)
		w.Field("object").String(e.Object)
		w.Field("username").String(e.User)
		w.Field("age-seconds").Double(float64(time.Since(e.Last).Milliseconds()) / 1000)
		w.Field("client-info").String(e.Client)
		w.Field("entry-id").Int64(e.ID)
		w.Field("timestamp-created").Int64(e.First.UnixMilli())
		w.Field("timestamp-last-updated").Int64(e.Last.UnixMilli())
	}
	return o.Err()
}
