package cluster_test

import (
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/store"
)

func TestATransferWaitsForATimersRunOfSeveralTransactions(t *testing.T) {
	t.Parallel()
	for _, placement := range []string{"whole", "spread"} {
		t.Run(placement, func(t *testing.T) {
			withGrid(t, 3, "--placement "+placement, func(t *testing.T, g *clustertest.Grid) {
				leader, other := leaderOf(g, 1)
				c, tag := g.Member(leader).Connect(), store.Tag(0)
				c.Expect(`PROCESSOR.DEPLOY bump "entry:set('n', entry:get('n') + 1)"`, "1")
				c.Expect("HSET k:1 n 0", "1")
				for name, after := range map[string]string{"before": "10", "during": "200"} {
					mustDo(t, c, "TIMER.SET", tag+name, "AFTER", after, "DO", "INVOKE.ALL", "bump", "k:*", "ALL")
				}
				// The runs' first commits wait for the link, and the transfer begins meanwhile.
				g.Stall(leader)
				time.Sleep(20 * time.Millisecond)
				g.Member(leader).Node.Prefer(0, uint64(other))
				time.Sleep(280 * time.Millisecond)
				g.Stall(0)
				moveLead(g, leader, other)
				time.Sleep(time.Second)

				c.Expect("HGET k:1 n", `"2"`)
				c.Expect("TIMER.GET "+tag+"before", "nil") // one that has failed is kept
				c.Expect("TIMER.GET "+tag+"during", "nil")
			})
		})
	}
}

func TestATransferWaitsForAnExtraRun(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c := g.Member(leader).Connect()
		c.Expect("SET k:1 v", "+OK")
		c.Expect("TIMER.SET t AFTER 99999 DO KEYSET.DEL k:* ALL", "…")
		g.Stall(leader)
		c.Send("TIMER.RUN", "t")
		time.Sleep(time.Millisecond)
		g.Member(leader).Node.Prefer(0, uint64(other))
		time.Sleep(200 * time.Millisecond)
		g.Stall(0)
		moveLead(g, leader, other)
		expectPush(t, c, `[…"status", "completed", "result", "1"]`)
	})
}

func TestATransferSkipsNoRun(t *testing.T) {
	// With leases to wait out, the partition is not served for half a second.
	withGrid(t, 3, "--near-cache 1mb", func(_ *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 2)
		c := g.Member(other).Connect()
		c.Expect("TIMER.SET t AFTER 300 MISSED SKIP DO INCR n", "…")
		moveLead(g, leader, other)
		time.Sleep(time.Second)
		c.Expect("GET n", `"1"`)
	})
}

// ledBy lists the partitions that a member leads.
func ledBy(g *clustertest.Grid, member int) (partitions []int) {
	for i, p := range g.Member(member).Node.Status().Partitions {
		if int(p.Leader) == member {
			partitions = append(partitions, i)
		}
	}
	return partitions
}

func preferEverywhere(g *clustertest.Grid, partition, leader int) {
	for number := 1; number <= 3; number++ {
		g.Member(number).Node.Prefer(partition, uint64(leader))
	}
}

func TestTransfersThatWaitForALongCommandLetOthersRun(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		m, led := g.Member(1), ledBy(g, 1)[:2]
		c := m.Connect()
		c.Expect("SET k:1 v", "+OK")
		finish, err := m.Node.Hold(m.Engine.Tenants.Default(), 1<<led[0]|1<<led[1])
		if err != nil {
			t.Fatal(err)
		}
		// They are out of step, so that one is always trying.
		for _, partition := range led {
			preferEverywhere(g, partition, 2)
			time.Sleep(500 * time.Millisecond)
		}
		c.Expect("KEYSET.DEL k:* ALL", "1")
		before := len(ledBy(g, 1))
		finish()
		if _, err := m.Node.Hold(m.Engine.Tenants.Default(), 1<<led[0]); err == nil {
			t.Fatal("the next long command got ahead of the transfer")
		}
		time.Sleep(time.Second)
		if len(ledBy(g, 1)) != before-2 {
			t.Errorf("it still leads %v", ledBy(g, 1))
		}
	})
}

func TestACommandThatGetsOnWaitsAnewForEachTransfer(t *testing.T) {
	// With leases to wait out, each transfer takes half a second.
	withGrid(t, 3, "--placement spread --near-cache 1mb --cluster-request-time 750", func(t *testing.T, g *clustertest.Grid) {
		c, led := g.Member(1).Connect(), ledBy(g, 2)
		awaitLeader := func(partition, leader int) {
			for int(g.Member(1).Node.Status().Partitions[partition].Leader) != leader {
				time.Sleep(100 * time.Microsecond)
			}
		}
		c.Expect("SET k:1 v", "+OK")
		preferEverywhere(g, led[0], 3)
		awaitLeader(led[0], 0)
		c.Send("KEYSET.DEL", "k:*", "ALL")
		awaitLeader(led[0], 3)
		// Its orders arrive once the second has begun.
		g.Stall(1)
		preferEverywhere(g, led[1], 3)
		time.Sleep(200 * time.Millisecond)
		g.Stall(0)
		expectPush(t, c, "1")
	})
}
