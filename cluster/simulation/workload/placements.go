package workload

import "math/rand/v2"

// placements changes an empty tenant between whole and spread, while others write to it and empty it again.
// A write that the change overtakes must be kept, and no key may come back from an earlier placement.
var placements = Workload{Name: "placements", Operator: true, Start: func(r *Run, c *Client) func(*Client) {
	const name = "nomad"
	c.Must("TENANT.CREATE", name, "PASSWORD", r.Password)
	written := newItems(r, "the key")
	r.RepeatOnce(func(c *Client, luck *rand.Rand) {
		c.Expected = []string{"ERR"} // it holds keys
		if luck.IntN(4) == 0 {
			c.Do("TENANT.SET", name, "PLACEMENT", []string{"WHOLE", "SPREAD"}[luck.IntN(2)])
		}
	})
	writeAndTake := func(c *Client) {
		guest, key := c.As(name), r.Unique()
		defer guest.Close()
		guest.Expected = []string{"CLUSTERDOWN"} // a change that is refused halfway holds the tenant up for 3 s
		written.add(key, guest.Do("SET", key, "v").Outcome)
		for tries, over := 0, false; tries < 3 && !over; tries++ {
			taken := guest.Do("GETDEL", key)
			written.removal(taken.Outcome)
			if over = taken.OK(); over && !taken.IsNull() {
				written.find(key)
			}
		}
	}
	writeAndTake(c)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(4) == 0 {
			writeAndTake(c)
		}
	})
	return func(c *Client) {
		guest := c.As(name)
		defer guest.Close()
		written.find(guest.Must("KEYS", "*").Strings()...)
		written.check()
	}
}}
