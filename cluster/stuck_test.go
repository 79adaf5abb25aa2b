package cluster_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
)

func TestReadsGoOnWhileTwoMembersBecomeOne(t *testing.T) {
	withGrid(t, 1, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		// In most rounds, some of the reads have a heartbeat out when the other voter goes.
		for number := 2; number <= 4; number++ {
			g.Start(number)
			g.Settle()
			stop := g.Member(1).Node.ConfirmConstantly()
			c.Expect("GRID.REMOVE "+strconv.Itoa(number), "+OK")
			select {
			case <-g.Member(number).Node.Removed():
			case <-time.After(time.Minute):
				t.Error("the member was not removed")
			}
			g.Stop(number)
			if waiting := stop(); waiting > 0 {
				t.Fatalf("%d partitions never answered a read", waiting)
			}
		}
		for i := range 100 {
			c.Expect("INCR k"+strconv.Itoa(i), "1")
		}
	})
}

func TestAStuckPartitionIsNotHealthyAndGivesUpItsRequests(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c, writer := g.Member(other).Connect(), g.Member(leader).Connect()
		release := g.Member(leader).Node.StallPartition(0)
		defer release()
		reader := g.Member(other).Connect()
		writer.Send("SET", "k", "v")
		reader.Send("GET", "other")
		time.Sleep(4 * time.Second)
		c.Expect("INFO grid", `"…grid_state:fail…"`)
		if status := g.Member(leader).Node.Status(); status.Healthy || status.Hung || !status.Partitions[0].Stuck || status.Partitions[1].Stuck {
			t.Errorf("after seconds the status is %+v", status)
		}

		time.Sleep(7 * time.Second)
		expectPush(t, writer, "-UNCERTAIN …")
		expectPush(t, reader, "nil") // a read is sent again
		writer.Expect("GET k", "nil")
		time.Sleep(time.Second)
		c.Expect("INFO grid", `"…grid_state:ok…"`)
	})
}

func TestADefinitionDoesNotWaitForEverOnAStuckPartition(t *testing.T) {
	withGrid(t, 1, "", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		defer g.Member(1).Node.StallPartition(0)()
		c.Send("ACL", "SETUSER", "ann")
		if reply, err := c.ReceiveWithin(10 * time.Second); err != nil || !strings.HasPrefix(string(reply.Text), "UNCERTAIN") {
			t.Errorf("got %q, %v", reply.Text, err)
		}
	})
}
