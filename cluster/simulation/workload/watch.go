package workload

import "math/rand/v2"

// watch replaces values by WATCH and MULTI. An EXEC that succeeds must have found the value that was read after the WATCH.
var watch = Workload{Name: "watch", Start: func(r *Run, _ *Client) func(*Client) {
	rs := newRegisters(r, "watch", 2)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		key, value := rs.pick(luck), r.Unique()
		watched, connection := c.Do("WATCH", key), c.Connections
		read := rs.get(c, key)
		if !watched.OK() || !read.OK() {
			c.Close()
			return
		}
		reply := c.Multi([]string{"SET", key, value})
		if !reply.IsNull() {
			rs.record(key, access{wrote: value, saw: textOf(read), blind: c.Connections != connection}, reply)
		}
		if !reply.OK() {
			c.Close() // it may still be watching
		}
	})
	return rs.check
}}
