package workload

import (
	"math/rand/v2"
	"strings"
)

// largeValues writes and reads values that are replicated and forwarded in several pieces. Each must come back whole.
var largeValues = Workload{Name: "large-values", Start: func(r *Run, c *Client) func(*Client) {
	const size = 600 << 10
	rs := newRegisters(r, "large", 1)
	valueOf := func(id string) string { return strings.Repeat(id+" ", size/(len(id)+1)) }
	rs.abridge = func(value string) string {
		id, _, _ := strings.Cut(value, " ")
		if value != "" && value != valueOf(id) {
			r.Failf("the large value %s has come back damaged, with %d bytes", id, len(value))
		}
		return id
	}
	write := func(c *Client, luck *rand.Rand) {
		key, id := rs.pick(luck), r.Unique()
		rs.record(key, access{wrote: id, blind: true}, c.Do("SET", key, valueOf(id)))
	}
	write(c, r.luck)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		switch luck.IntN(24) {
		case 0:
			write(c, luck)
		case 1:
			rs.read(c, luck)
		}
	})
	return rs.check
}}
