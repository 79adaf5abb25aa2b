package workload

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// Ballast fills a tenant with some bytes, the last quarter of them while the other workloads run. A tenant that may grow
// then has to, in the midst of the faults. It is not in All, since it needs members of a size to match.
func Ballast(bytes int) Workload {
	const valueBytes = 128 << 10
	count := bytes / valueBytes
	keyOf := func(i int) string { return "ballast:" + strconv.Itoa(i) }
	valueOf := func(i int) string { return strings.Repeat(string(rune('a'+i%26)), valueBytes) }
	return Workload{Name: "ballast", Start: func(r *Run, c *Client) func(*Client) {
		written := 0
		fill := func(c *Client, through int) {
			for ; written < through; written++ {
				c.Must("SET", keyOf(written), valueOf(written))
			}
		}
		fill(c, count*3/4)
		r.RepeatOnce(func(c *Client, _ *rand.Rand) {
			if written < count && c.Do("SET", keyOf(written), valueOf(written)).OK() {
				written++
			}
		})
		return func(c *Client) {
			fill(c, count)
			for i := range count {
				if textOf(c.Must("GET", keyOf(i))) != valueOf(i) {
					r.Failf("%s was written, and is lost or damaged", keyOf(i))
				}
			}
		}
	}}
}
