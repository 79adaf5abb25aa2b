// Package pubsub is the commands that publish and subscribe.
package pubsub

import (
	"fmt"
	"slices"

	"gridis/command"
	"gridis/internal/glob"
	"gridis/pubsub"
)

const (
	asks       = command.PubSub | command.Loading
	listens    = asks | command.Connection | command.NoScript | command.Subscribed
	broadcasts = asks | command.Fast | command.MayReplicate
)

// Family declares the commands.
var Family = command.Family{Name: "pubsub", Category: "pubsub", Commands: []command.Spec{
	{Name: "PUBLISH", Syntax: "channel message", Run: publish(pubsub.Channel), Flags: broadcasts, Channels: command.FirstChannel,
		Summary: "Sends a message to a channel's listeners, and counts them."},
	{Name: "SPUBLISH", Syntax: "shardchannel message", Run: publish(pubsub.ShardChannel), Flags: broadcasts, Channels: command.FirstChannel,
		Summary: "Sends a message to a shard channel's listeners, and counts them."},

	{Name: "SUBSCRIBE", Syntax: "channel...", Run: subscribe(pubsub.Channel), Flags: listens, Channels: command.EveryChannel,
		Summary: "Listens to channels."},
	{Name: "PSUBSCRIBE", Syntax: "pattern...", Run: subscribe(pubsub.Pattern), Flags: listens, Channels: command.EveryPattern,
		Summary: "Listens to every channel that matches a pattern."},
	{Name: "SSUBSCRIBE", Syntax: "shardchannel...", Run: subscribe(pubsub.ShardChannel), Flags: listens, Channels: command.EveryChannel,
		Summary: "Listens to shard channels."},
	{Name: "UNSUBSCRIBE", Syntax: "[channel...]", Run: unsubscribe(pubsub.Channel), Flags: listens,
		Summary: "Stops listening to these channels, or to all."},
	{Name: "PUNSUBSCRIBE", Syntax: "[pattern...]", Run: unsubscribe(pubsub.Pattern), Flags: listens,
		Summary: "Stops listening to these patterns, or to all."},
	{Name: "SUNSUBSCRIBE", Syntax: "[shardchannel...]", Run: unsubscribe(pubsub.ShardChannel), Flags: listens,
		Summary: "Stops listening to these shard channels, or to all."},

	{Name: "PUBSUB CHANNELS", Syntax: "[pattern]", Run: channels(pubsub.Channel), Flags: asks,
		Summary: "Lists the channels that have listeners."},
	{Name: "PUBSUB SHARDCHANNELS", Syntax: "[pattern]", Run: channels(pubsub.ShardChannel), Flags: asks,
		Summary: "Lists the shard channels that have listeners."},
	{Name: "PUBSUB NUMSUB", Syntax: "[channel...]", Run: listeners(pubsub.Channel), Flags: asks,
		Summary: "Counts each channel's listeners, leaving out patterns."},
	{Name: "PUBSUB SHARDNUMSUB", Syntax: "[shardchannel...]", Run: listeners(pubsub.ShardChannel), Flags: asks,
		Summary: "Counts each shard channel's listeners."},
	{Name: "PUBSUB NUMPAT", Run: patterns, Flags: asks,
		Summary: "Counts the patterns that have listeners."},
}}

func publish(kind pubsub.Kind) func(*command.Call) error {
	return func(c *command.Call) error {
		channel := c.Args[0]
		if pubsub.IsEventChannel(channel) {
			return fmt.Errorf("only the server publishes on '%.128s'", channel)
		}
		c.Tx.Emit(pubsub.Message(kind, channel, c.Args[1]))
		c.Reply.Int(c.Tenant.Channels.Receivers(kind, channel))
		return nil
	}
}

func channels(kind pubsub.Kind) func(*command.Call) error {
	return func(c *command.Call) error {
		if len(c.Args) > 1 {
			return c.ErrSubcommandSyntax()
		}
		c.Reply.Strings(slices.DeleteFunc(c.Caller.Census().Names(kind), func(name string) bool {
			return len(c.Args) == 1 && !glob.Match(c.Args[0], name)
		})...)
		return nil
	}
}

func listeners(kind pubsub.Kind) func(*command.Call) error {
	return func(c *command.Call) error {
		c.Reply.Array(2 * len(c.Args))
		for _, channel := range c.Args {
			c.Reply.Bulk(channel)
			c.Reply.Int(c.Caller.Census().Subscribers(kind, channel))
		}
		return nil
	}
}

func patterns(c *command.Call) error {
	c.Reply.Int(len(c.Caller.Census().Names(pubsub.Pattern)))
	return nil
}
