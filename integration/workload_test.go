package integration

import (
	"net"
	"time"

	"gridis/cluster/simulation/workload"
)

// timerJournalSize is enough for all the runs of the timers' workload, which reads them at its end.
const timerJournalSize = "256mb"

// startWorkloads runs every workload of the simulation on a tenant, through the nodes that are not shunned.
func startWorkloads(g *grid, tenant string, nearCache bool, seed uint64) *workload.Run {
	run := workload.Start(workload.Options{
		Cluster: g, Tenant: tenant, Password: gridPassword, NearCache: nearCache,
		Seed: seed, Lanes: 4, Rest: 200 * time.Millisecond, Errorf: g.t.Errorf,
	}, workload.All...)
	g.t.Cleanup(run.Stop)
	return run
}

func checkWorkloads(g *grid, runs []*workload.Run) {
	for _, run := range runs {
		run.Stop()
	}
	g.settle()
	for _, run := range runs {
		run.Check()
		g.t.Log(run)
	}
}

// Members implements workload.Cluster.
func (g *grid) Members() (addresses []string) {
	for _, n := range g.all() {
		if !n.shunned.Load() && *n.member.Load() != "" {
			addresses = append(addresses, local(n.main))
		}
	}
	return addresses
}

// Dial implements workload.Cluster.
func (*grid) Dial(address string) (net.Conn, error) { return net.Dial("tcp", address) }
