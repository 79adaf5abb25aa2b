package workload

import (
	"math/rand/v2"
	"time"

	"gridis/resp"
)

// watch replaces values by WATCH and MULTI. An EXEC that succeeds must have found the value that was read after the WATCH.
// Some watches last long enough to meet moves and changes of leader.
var watch = Workload{Name: "watch", Start: func(r *Run, _ *Client) func(*Client) {
	rs, slow := newRegisters(r, "watch", 2), newRegisters(r, "vigil", 4)
	replace := func(c *Client, rs *registers, key string, think time.Duration) Reply {
		saw, value := "", r.Unique()
		reply := c.Watching([]string{key}, func(values []resp.Value) [][]string {
			saw = textOf(Reply{Value: values[0]})
			time.Sleep(think)
			return [][]string{{"SET", key, value}}
		})
		rs.record(key, access{wrote: value, saw: saw}, reply)
		return reply
	}
	long := func(luck *rand.Rand) time.Duration { return time.Duration(luck.IntN(1500)) * time.Millisecond }
	r.Repeat(func(c *Client, luck *rand.Rand) { replace(c, rs, rs.pick(luck), 0) })
	r.Repeat(func(c *Client, luck *rand.Rand) { replace(c, slow, slow.pick(luck), long(luck)) })
	r.Repeat(func(c *Client, luck *rand.Rand) {
		key, demanded := "unshared:"+r.Unique(), r.demand.Load()
		reply := replace(c, slow, key, long(luck))
		if reply.IsNull() && demanded != nil && demanded.keepsWatches && demanded == r.demand.Load() {
			r.Failf("%s, a WATCH of %s through %s failed, though nobody wrote the key", demanded.why, key, c.address)
		}
	})
	r.RepeatOnce(rs.read)
	return func(c *Client) {
		rs.check(c)
		slow.check(c)
	}
}}
