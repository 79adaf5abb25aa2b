package integration

import (
	"time"

	"gridis/command/commandtest"
)

func (n *node) dump(tenants []string) (lines []string) {
	for _, tenant := range tenants {
		c := n.running.Load().Connect()
		c.Expect("AUTH "+tenant+" "+gridPassword, "+OK")
		lines = append(lines, c.Dump(true)...)
	}
	return lines
}

// auditReplicas ends an idle grid of three, and makes a cluster of each member to see what it has.
func (g *grid) auditReplicas(tenants ...string) {
	nodes := g.all()
	want := nodes[0].dump(tenants)
	for _, tenant := range tenants {
		expect(g.t, nodes[0].client(tenant).Wait(g.t.Context(), 2, time.Minute), 2)
	}
	for _, n := range nodes {
		n.kill()
	}
	for _, n := range nodes {
		g.nodes = []*node{n}
		if output, err := n.command("--cluster-recover").CombinedOutput(); err != nil {
			g.t.Fatalf("recovering: %v\n%s", err, output)
		}
		was := *n.member.Load()
		if difference := commandtest.Difference(n.start().dump(tenants), want); difference != "" {
			g.t.Errorf("member %s differs: %s", was, difference)
		}
		n.kill()
	}
}
