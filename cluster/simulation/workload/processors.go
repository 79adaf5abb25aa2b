package workload

import "math/rand/v2"

// processors swaps values in a processor. Another one writes and then fails, which must leave no trace.
var processors = Workload{Name: "processors", Start: func(r *Run, c *Client) func(*Client) {
	rs := newRegisters(r, "processed", 3)
	c.Must("PROCESSOR.DEPLOY", "swap", `local old = entry:value() entry:setvalue(ARGV[1]) return old`)
	c.Must("PROCESSOR.DEPLOY", "regret", `entry:setvalue('undone') return {err = 'REGRET it has changed its mind'}`)
	r.Repeat(rs.swap(func(key, value string) []string { return []string{"INVOKE", "swap", key, value} }))
	r.Repeat(rs.read)
	r.RepeatOnce(func(c *Client, luck *rand.Rand) {
		c.Expected = []string{"REGRET"}
		if c.Do("INVOKE", "regret", rs.pick(luck)).OK() {
			r.Failf("a processor that fails has succeeded")
		}
	})
	return rs.check
}}
