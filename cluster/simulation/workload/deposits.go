package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// deposits adds to a list and to its count in one MULTI, which must be stored whole or not at all.
// Its padding makes logs grow, so that they are compacted and snapshots are sent.
var deposits = Workload{Name: "deposits", Start: func(r *Run, _ *Client) func(*Client) {
	const ledgers = 4
	made, padding := newItems(r, "deposit"), strings.Repeat("x", 4000)
	ledger := func(i int) string { return fmt.Sprintf("{ledger:%d}", i) }
	r.Repeat(func(c *Client, luck *rand.Rand) {
		id, key := r.Unique(), ledger(luck.IntN(ledgers))
		reply := c.Multi([]string{"RPUSH", key, id}, []string{"SET", key + "padding", id + padding}, []string{"INCR", key + "count"})
		made.add(id, reply.Outcome)
		if reply.OK() && reply.Items[0].N != reply.Items[2].N {
			r.Failf("deposit %s saw %d deposits in %s, and a count of %d", id, reply.Items[0].N, key, reply.Items[2].N)
		}
	})
	return func(c *Client) {
		for i := range ledgers {
			ids := c.Must("LRANGE", ledger(i), "0", "-1").Strings()
			if count, _ := strconv.Atoi(textOf(c.Must("GET", ledger(i)+"count"))); count != len(ids) {
				r.Failf("%s has %d deposits, and its count is %d", ledger(i), len(ids), count)
			}
			made.find(ids...)
		}
		made.check()
	}
}}
