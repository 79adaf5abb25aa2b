package workload

import (
	"math/rand/v2"
	"time"
)

// placements keeps moving the shards of every tenant, so that the other workloads' checks hold through moves. Its own
// keys cross between shards, which then part.
var placements = Workload{Name: "placements", Operator: true, Start: func(r *Run, c *Client) func(*Client) {
	const name = "nomad"
	c.Must("TENANT.CREATE", name, "PASSWORD", r.Password)
	written := newItems(r, "the key")
	r.RepeatOnce(func(c *Client, luck *rand.Rand) {
		c.Expected = []string{"ERR"} // the tenant has been dropped
		if tenants := c.Do("TENANT.LIST"); tenants.OK() {
			tenant := tenants.Items[luck.IntN(len(tenants.Items))].Items[1]
			c.Do("TENANT.SET", string(tenant.Text), "PLACEMENT", []string{"WHOLE", "SPREAD", "AUTO"}[luck.IntN(3)])
		}
		time.Sleep(time.Duration(luck.IntN(1000)) * time.Millisecond)
	})
	write := func(c *Client) {
		guest, key := c.As(name), r.Unique()
		defer guest.Close()
		written.add(key, guest.Multi([]string{"SET", "draft" + key, "v"}, []string{"RENAME", "draft" + key, key}).Outcome)
	}
	write(c)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(4) == 0 {
			write(c)
		}
	})
	return func(c *Client) {
		guest := c.As(name)
		defer guest.Close()
		written.find(guest.Must("KEYS", "*").Strings()...)
		written.check()
	}
}}
