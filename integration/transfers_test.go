//go:build unix

package integration

import (
	"math/rand/v2"
	"testing"
	"time"

	"gridis/cluster/simulation/workload"
)

// The clients hardly rest, so that each kill finds transactions at every step of their commits.
func TestTransfersAcrossPartitionsKeepTheTotalThroughKills(t *testing.T) {
	t.Parallel()
	luck := rand.New(rand.NewPCG(*faultSeed, 0))
	g := startGrid(t, 3, "--placement", "spread", "--cluster-request-time", "1000")
	run := workload.Start(workload.Options{
		Cluster: g, Tenant: "default", Password: gridPassword, Seed: *faultSeed, Lanes: 6, Rest: 5 * time.Millisecond, Errorf: t.Errorf,
	}, workload.Transfers)
	t.Cleanup(run.Stop)
	for round := 0; round < 4**faultRounds && !t.Failed(); round++ {
		time.Sleep(time.Duration(200+luck.IntN(500)) * time.Millisecond)
		nodes := g.all()
		victims := nodes[round%len(nodes):][:1]
		if round%4 == 3 {
			victims = nodes
		}
		for _, n := range victims {
			_ = n.running.Load().cmd.Process.Kill() // all at once
		}
		time.Sleep(time.Duration(luck.IntN(2)*2500) * time.Millisecond) // at times for so long that the others take over
		for _, n := range victims {
			n.kill()
			n.launch()
		}
		g.awaitStarts()
		g.settle()
	}
	checkWorkloads(g, []*workload.Run{run})
	g.auditReplicas("default")
}
