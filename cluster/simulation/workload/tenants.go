package workload

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
)

// tenants creates tenants and at once writes to them, so that partitions' entries depend on the latest definitions.
// It drops some again. Every member must end with the others, and their keys.
var tenants = Workload{Name: "tenants", Operator: true, Start: func(r *Run, c *Client) func(*Client) {
	const most = 16
	g := &guests{run: r, written: map[string][]string{}, dropped: map[string]bool{}}
	g.create(c, r.luck)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(16) == 0 && g.created.Load() < most {
			g.create(c, luck)
		}
	})
	return func(*Client) { r.EachMember(g.check) }
}}

type guests struct {
	run     *Run
	created atomic.Int64

	mu      sync.Mutex
	written map[string][]string // each tenant's keys
	dropped map[string]bool
}

func (g *guests) create(c *Client, luck *rand.Rand) {
	name, placement, drops := "guest"+g.run.Unique(), []string{"WHOLE", "SPREAD"}[luck.IntN(2)], luck.IntN(4) == 0
	if !c.Do("TENANT.CREATE", name, "PASSWORD", g.run.Password, "PLACEMENT", placement).OK() {
		return
	}
	g.created.Add(1)
	guest := c.As(name)
	var keys []string
	for i := range 4 {
		if key := name + ":" + strconv.Itoa(i); guest.Do("SET", key, key).OK() {
			keys = append(keys, key)
		}
	}
	guest.Close()
	drop := NotRun
	if drops {
		drop = c.Do("TENANT.DROP", name).Outcome
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.dropped[name] = drop == Acknowledged
	if drop == NotRun {
		g.written[name] = keys
	}
}

func (g *guests) check(c *Client) {
	for name, keys := range g.written {
		guest := c.As(name)
		for _, key := range keys {
			if got := textOf(guest.Must("GET", key)); got != key {
				g.run.Failf("%s was written, and holds %q", key, got)
			}
		}
		guest.Close()
	}
	c.Expected = []string{"WRONGPASS"}
	for name, dropped := range g.dropped {
		if dropped && c.Do("AUTH", name, g.run.Password).OK() {
			g.run.Failf("%s was dropped, and can log in", name)
		}
	}
}
