//go:build unix

package integration

import (
	"flag"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"gridis/cluster/simulation/workload"
)

var (
	faultSeed   = flag.Uint64("fault-seed", 1, "the seed of the cluster's fault test")
	faultRounds = flag.Int("fault-rounds", 1, "how many times the cluster's fault test goes through every kind of fault")
)

// A fault afflicts the first of some nodes, or more of them, and returns its cure.
type fault struct {
	name  string
	cause func(g *grid, nodes []*node) (cure func())
}

var faults = []fault{
	{"kill -9", func(_ *grid, nodes []*node) func() {
		nodes[0].kill()
		return nodes[0].launch
	}},
	{"a pause", func(_ *grid, nodes []*node) func() {
		paused := nodes[0].running.Load().cmd.Process
		_ = paused.Signal(syscall.SIGSTOP)
		return func() { _ = paused.Signal(syscall.SIGCONT) }
	}},
	{"a split", func(g *grid, nodes []*node) func() {
		minority := (len(nodes) - 1) / 2
		for _, a := range nodes[:minority] {
			for _, b := range nodes[minority:] {
				g.wires.cut(a, b)
				g.wires.cut(b, a)
			}
		}
		return g.wires.mend
	}},
	{"a one-way split", func(g *grid, nodes []*node) func() {
		for _, other := range nodes[1:] {
			if outwards := nodes[1].main < nodes[2].main; outwards {
				g.wires.cut(nodes[0], other)
			} else {
				g.wires.cut(other, nodes[0])
			}
		}
		return g.wires.mend
	}},
	{"a full restart", func(_ *grid, nodes []*node) func() {
		for _, n := range nodes {
			_ = n.running.Load().cmd.Process.Kill()
		}
		return func() {
			for _, n := range nodes {
				n.kill()
				n.launch()
			}
		}
	}},
}

func TestTheClusterKeepsItsPromisesThroughFaults(t *testing.T) {
	t.Parallel()
	luck := rand.New(rand.NewPCG(*faultSeed, 0))
	g := startGrid(t, 3, "--placement", "spread", "--near-cache", "8mb", "--cluster-request-time", "1000",
		"--cluster-grace-time", "2000", "--auto-aof-rewrite-min-size", "2mb", "--timer-journal-size", timerJournalSize)
	do(t, g.nodes[0].operator, "TENANT.CREATE", "acme", "PASSWORD", gridPassword, "NEARCACHE", "8mb")
	loads := []*workload.Run{startWorkloads(g, "acme", true, *faultSeed), startWorkloads(g, "default", true, *faultSeed)}
	between := func(least, most int) { time.Sleep(time.Duration(least+luck.IntN(most-least)) * time.Millisecond) }

	for round := 0; round < *faultRounds && !t.Failed(); round++ {
		for step, kind := range luck.Perm(len(faults)) {
			between(300, 1500)
			nodes := g.all()
			luck.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
			switch step {
			case 1:
				g.add().launch()
			case 3:
				g.remove(nodes[luck.IntN(len(nodes))])
			}
			between(0, 300)
			t.Logf("%s: %s, member %s first", time.Now().Format("15:04:05.000"), faults[kind].name, *nodes[0].member.Load())
			cure := faults[kind].cause(g, nodes)
			between(1000, 4000+min(round, 4)*1000)
			cure()
			g.awaitStarts()
		}
		g.settle()
	}

	checkWorkloads(g, loads)
	g.auditReplicas("default", "acme")
}

func (g *grid) awaitStarts() {
	for _, n := range g.all() {
		if n.isReady() {
			continue
		}
		if output, _ := n.running.Load().wait(); !n.leaving.Load() || !strings.Contains(output, "has been removed") {
			g.t.Fatalf("member %s did not start again", *n.member.Load())
		}
	}
}
