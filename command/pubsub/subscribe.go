package pubsub

import (
	"gridis/command"
	"gridis/pubsub"
	"gridis/resp"
	"gridis/session"
)

func subscribe(kind pubsub.Kind) func(*command.Call) error {
	return func(c *command.Call) error {
		if kind == pubsub.ShardChannel && c.Nested() {
			return resp.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		bytes := 0
		for _, name := range c.Args {
			bytes += pubsub.SubscriptionBytes(name)
		}
		if err := c.Caller.Listen(bytes); err != nil {
			return err
		}
		for _, name := range c.Args {
			if kind == pubsub.Channel && pubsub.IsQueryChannel(name) {
				if _, _, err := c.MapChannel(name); err != nil {
					return err
				}
			}
		}
		for _, name := range c.Args {
			session.Of(c).Subscriptions.Add(kind, string(name))
			confirm(c, kind, func() { c.Reply.Bulk(name) })
		}
		return nil
	}
}

func unsubscribe(kind pubsub.Kind) func(*command.Call) error {
	return func(c *command.Call) error {
		var names []string
		for _, name := range c.Args {
			names = append(names, string(name))
		}
		if names == nil {
			names = session.Of(c).Subscriptions.Names(kind)
		}
		for _, name := range names {
			session.Of(c).Subscriptions.Remove(kind, name)
			// No message may follow the confirmation, or a RESP2 client would take it for a reply.
			session.Of(c).FlushPushes(c)
			confirm(c, kind, func() { c.Reply.String(name) })
		}
		if len(names) == 0 {
			confirm(c, kind, c.Reply.Null)
		}
		return nil
	}
}

func confirm(c *command.Call, kind pubsub.Kind, writeName func()) {
	c.Reply.Push(3)
	c.Reply.String(c.Spec.ID())
	writeName()
	s := &session.Of(c).Subscriptions
	if kind == pubsub.ShardChannel {
		c.Reply.Int(s.Count(kind))
	} else {
		c.Reply.Int(s.Count(pubsub.Channel) + s.Count(pubsub.Pattern))
	}
}
