package workload

import (
	"math/rand/v2"

	"gridis/resp"
)

// watch replaces values by WATCH and MULTI. An EXEC that succeeds must have found the value that was read after the WATCH.
var watch = Workload{Name: "watch", Start: func(r *Run, _ *Client) func(*Client) {
	rs := newRegisters(r, "watch", 2)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		key, value := rs.pick(luck), r.Unique()
		var saw string
		reply := c.Watching([]string{key}, func(values []resp.Value) [][]string {
			saw = textOf(Reply{Value: values[0]})
			return [][]string{{"SET", key, value}}
		})
		rs.record(key, access{wrote: value, saw: saw}, reply)
	})
	r.RepeatOnce(rs.read)
	return rs.check
}}
