package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant"
)

func latestSpikes(c *command.Call) error {
	events := c.Tenant.Latency.Events()
	c.Reply.Array(len(events))
	for _, event := range slices.Sorted(maps.Keys(events)) {
		h := events[event]
		c.Reply.Array(4)
		c.Reply.String(event)
		replySpike(c.Reply, h.Spikes[len(h.Spikes)-1])
		c.Reply.Int64(h.Worst.Milliseconds())
	}
	return nil
}

func spikeHistory(c *command.Call) error {
	spikes := c.Tenant.Latency.Events()[string(c.Args[0])].Spikes
	c.Reply.Array(len(spikes))
	for _, spike := range spikes {
		c.Reply.Array(2)
		replySpike(c.Reply, spike)
	}
	return nil
}

func replySpike(w *resp.Writer, spike tenant.Spike) {
	w.Int64(spike.UnixSeconds)
	w.Int64(spike.Took.Milliseconds())
}

func graphSpikes(c *command.Call) error {
	h, found := c.Tenant.Latency.Events()[string(c.Args[0])]
	if !found {
		return resp.Error(fmt.Sprintf("ERR No samples available for event '%s'", c.Args[0]))
	}
	var graph strings.Builder
	for _, spike := range h.Spikes {
		fmt.Fprintf(&graph, "%s %6d ms %s\n", time.Unix(spike.UnixSeconds, 0).UTC().Format(time.TimeOnly),
			spike.Took.Milliseconds(), strings.Repeat("#", int(1+50*spike.Took/h.Worst)))
	}
	c.Reply.Verbatim("txt", graph.String())
	return nil
}

func explainSpikes(c *command.Call) error {
	events := c.Tenant.Latency.Events()
	var text strings.Builder
	for _, event := range slices.Sorted(maps.Keys(events)) {
		h := events[event]
		fmt.Fprintf(&text, "%s: %d spikes, the worst of %d ms. SLOWLOG GET names the commands.\n", event, len(h.Spikes), h.Worst.Milliseconds())
	}
	if len(events) == 0 {
		text.WriteString("No spikes are on record. CONFIG SET latency-monitor-threshold says how long one must be.\n")
	}
	c.Reply.Verbatim("txt", text.String())
	return nil
}

func resetSpikes(c *command.Call) error {
	c.Reply.Int(c.Tenant.Latency.Reset(func(event string) bool { return isNamed(c.Args, event) }))
	return nil
}

// isNamed reports whether name is among args. With no args, everything is.
func isNamed(args [][]byte, name string) bool {
	return len(args) == 0 || slices.ContainsFunc(args, func(arg []byte) bool { return command.Is(arg, name) })
}

func histograms(c *command.Call) error {
	commands := c.Tenant.Stats.Sum().Commands
	maps.DeleteFunc(commands, func(id string, stats *tenant.CommandStats) bool {
		container, _, _ := strings.Cut(id, "|")
		return stats.Calls == 0 || !isNamed(c.Args, id) && !isNamed(c.Args, container)
	})
	c.Reply.Map(len(commands))
	for _, id := range slices.Sorted(maps.Keys(commands)) {
		c.Reply.Field(id).Map(2)
		c.Reply.Field("calls").Int64(commands[id].Calls)
		start, buckets, calls := c.Reply.Field("histogram_usec").Mark(), 0, int64(0)
		for bucket, n := range commands[id].Latency {
			calls += n
			if n > 0 {
				c.Reply.Int(1 << bucket)
				c.Reply.Int64(calls)
				buckets++
			}
		}
		c.Reply.Insert(start, (*resp.Writer).Map, buckets)
	}
	return nil
}
