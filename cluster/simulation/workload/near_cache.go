package workload

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// nearCache reads a few keys far more often than it writes them, so that a copy which should have been dropped will show.
var nearCache = Workload{Name: "near-cache", Start: func(r *Run, _ *Client) func(*Client) {
	rs := newRegisters(r, "near", 2)
	swap := rs.swap(setAndGet)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(4) == 0 {
			swap(c, luck)
		}
	})
	r.Repeat(rs.read)
	r.Repeat(rs.read)
	return func(c *Client) {
		rs.check(c)
		if r.NearCache {
			c.Must("SET", "near:hot", "v")
			r.EachMember(func(c *Client) {
				r.Await("a member to answer from its near cache", func() bool { return isAllHits(c) })
			})
		}
	}
}}

// isAllHits reports whether the member's near cache answers each of some reads. Nobody else may be reading.
func isAllHits(c *Client) bool {
	const reads = 5
	c.Must("GET", "near:hot")
	before := infoField(c, "near_cache_hits")
	for range reads {
		c.Must("GET", "near:hot")
	}
	return infoField(c, "near_cache_hits") == before+reads
}

func infoField(c *Client, name string) int {
	_, rest, _ := strings.Cut(string(c.Must("INFO", "grid").Text), name+":")
	text, _, _ := strings.Cut(rest, "\r")
	n, err := strconv.Atoi(text)
	if err != nil {
		c.run.Failf("INFO grid has no number for %s", name)
	}
	return n
}
