package workload

import "math/rand/v2"

// placements changes an empty tenant between whole and spread, while others write to it and empty it again.
// A write that the change overtakes must be kept, and no key may come back from an earlier placement.
var placements = Workload{Name: "placements", Operator: true, Start: func(r *Run, c *Client) func(*Client) {
	const name = "nomad"
	c.Must("TENANT.CREATE", name, "PASSWORD", r.Password)
	written := newItems(r, "the key")
	r.RepeatOnce(func(c *Client, luck *rand.Rand) {
		c.Expected = []string{"ERR", "CLUSTERDOWN"} // it holds keys, or the last change is holding it up
		if luck.IntN(4) == 0 {
			c.Do("TENANT.SET", name, "PLACEMENT", []string{"WHOLE", "SPREAD"}[luck.IntN(2)])
		}
	})
	asGuest := func(c *Client) *Client {
		guest := c.As(name)
		guest.Expected = []string{"CLUSTERDOWN"} // a change that is refused halfway holds the tenant up for 3 s
		return guest
	}
	writeAndTake := func(c *Client) {
		guest, key := asGuest(c), r.Unique()
		defer guest.Close()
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
		guest := asGuest(c)
		defer guest.Close()
		r.Await("the tenant to be served", func() bool { return guest.Do("DBSIZE").OK() })
		written.find(guest.Must("KEYS", "*").Strings()...)
		written.check()
	}
}}
