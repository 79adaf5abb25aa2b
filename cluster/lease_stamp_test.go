package cluster_test

import (
	"testing"
	"time"

	"gridis/cluster/clustertest"
)

func TestANewLeaderWaitsOutTheLeasesThatTheLogTellsOf(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(_ *testing.T, g *clustertest.Grid) {
		writer, reader := g.Member(2).Connect(), g.Member(3).Connect()
		writer.Expect("SET k old", "+OK")
		reader.Expect("GET k", `"old"`)
		g.Isolate(3)
		reader.Expect("GET k", `"old"`)
		moveLead(g, 1, 2)
		writer.Expect("SET k new", "+OK")
		reader.Expect("GET k", "-CLUSTERDOWN…")
	})
}

// What a member remembers of the last stamp may be of an entry of its own that never committed.
func TestTheFirstLeaseOfALeaderEpochIsStampedInTheLog(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		reader := g.Member(3).Connect()
		reader.Expect("SET k v", "+OK")
		readAWhile := func() {
			for range 10 {
				reader.Expect("GET k", `"v"`)
				time.Sleep(100 * time.Millisecond)
			}
		}
		readAWhile()
		before := g.Member(1).Node.Committed(0)
		moveLead(g, 1, 2)
		readAWhile()
		if entries := g.Member(2).Node.Committed(0) - before; entries < 2 {
			t.Errorf("the new leader has granted leases after %d entry, which is Raft's own", entries)
		}
	})
}
