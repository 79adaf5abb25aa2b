package event

import (
	"bytes"
	"fmt"

	"gridis/command"
	"gridis/pubsub"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/query/mapevent"
	"gridis/scheduler"
)

// A source is a channel as its journal shows it to one client.
type source struct {
	journal string
	// render appends the entry's event, or nothing if it is not the channel's or not the client's to see.
	render func(dst event.JSON, e journal.Entry) event.JSON
	// clears reports whether an entry is about all the keys, and so has an order with the entries of other lanes.
	clears func(journal.Entry) bool
}

func neverClears(journal.Entry) bool { return false }

func openSource(c *command.Call, channel []byte) (source, error) {
	switch timer, isTimer := bytes.CutPrefix(channel, []byte(pubsub.TimerPrefix)); {
	case isTimer:
		return timerSource(c, timer), nil
	case bytes.HasPrefix(channel, []byte(pubsub.MapPrefix)):
		return mapSource(c, channel)
	case string(channel) == pubsub.MemberChannel:
		render := func(dst event.JSON, e journal.Entry) event.JSON { return append(dst, e.Body...) }
		return source{pubsub.MemberChannel, render, neverClears}, nil
	}
	return source{}, fmt.Errorf("'%.128s' has no journal: only %skeyset, %sname and %s can have one",
		channel, pubsub.MapPrefix, pubsub.TimerPrefix, pubsub.MemberChannel)
}

func mapSource(c *command.Call, name []byte) (source, error) {
	channel, keyset, err := c.MapChannel(name)
	if err != nil {
		return source{}, err
	}
	return source{mapevent.Journal(keyset.Name), channel.Reader(keyset, c, c.Tx).Append, mapevent.Clears}, nil
}

func timerSource(c *command.Call, wanted []byte) source {
	// A pattern in the user's ACL may match the name __timer__:* and yet not every timer's channel.
	includes := func(name []byte) bool {
		return bytes.Equal(wanted, name) || string(wanted) == "*" && c.MayUseChannel(append([]byte(pubsub.TimerPrefix), name...))
	}
	return source{scheduler.Journal, func(dst event.JSON, e journal.Entry) event.JSON {
		name, audience, json := scheduler.OpenEvent(e.Body)
		switch {
		case !includes(name) || !audience.Admits(c):
			return dst
		case audience.HidesOutcome(c):
			json = event.WithoutOutcome(json)
		}
		return append(dst, json...)
	}, neverClears}
}
