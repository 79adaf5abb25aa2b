package workload

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// bulk runs a processor on all of a keyset, which takes several transactions. A run may be cut short,
// but it visits no entry twice, all of them if it says so, and none if it is said not to have run.
var bulk = Workload{Name: "bulk", Start: func(r *Run, c *Client) func(*Client) {
	const entries = 8
	var visits [entries]*items
	for i := range visits {
		visits[i] = newItems(r, "the visit to entry "+strconv.Itoa(i)+" by run")
		c.Must("SET", "bulk:"+strconv.Itoa(i), "v")
	}
	c.Must("PROCESSOR.DEPLOY", "visit", `redis.call('RPUSH', '{' .. KEYS[1] .. '}visits', ARGV[1])`)
	r.RepeatOnce(func(c *Client, _ *rand.Rand) {
		id := r.Unique()
		reply := c.Do("INVOKE.ALL", "visit", "bulk:<id>", "ALL", id)
		switch {
		case strings.HasPrefix(string(reply.Text), "MISCONF"), reply.OK() && reply.Items[3].N > 0: // some disks are full
			reply.Outcome = Unknown
		case reply.OK() && reply.Items[1].N != entries:
			r.Failf("run %s has processed %d entries of %d", id, reply.Items[1].N, entries)
		}
		for _, v := range visits {
			v.add(id, reply.Outcome)
		}
	})
	return func(c *Client) {
		for i, v := range visits {
			v.find(c.Must("LRANGE", "{bulk:"+strconv.Itoa(i)+"}visits", "0", "-1").Strings()...)
			v.check()
		}
	}
}}
