package cluster_test

import (
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/resp"
)

// A script that spins would stop a fake clock, so this test has the real one.
func TestABusyScriptIsSeenAndKilledThroughAnyMember(t *testing.T) {
	t.Parallel()
	g := clustertest.Start(t, 2, "--busy-reply-threshold", "10", "--cluster-request-time", "30000")
	leader, other := leaderOf(g, 1)
	runner, c := g.Member(leader).Connect(), g.Member(other).Connect()
	runner.Send("EVAL", "while true do end", "1", "k")
	for began := time.Now(); !strings.HasPrefix(commandtest.Render(c.Do("PING")), "-BUSY"); time.Sleep(time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("the other member never said BUSY")
		}
	}
	c.Expect("MULTI", "+OK")
	c.Expect("INCR n", "-BUSY …")
	c.Expect("DISCARD", "+OK")
	c.Expect("FUNCTION KILL", "-BUSY …")
	c.Expect("SCRIPT KILL", "+OK")
	expectPush(t, runner, "-ERR Script killed by user…")
	c.Expect("INCR n", "1")
	c.Expect("SCRIPT KILL", "-NOTBUSY …")
}

func TestAMemberThatIsLostHoldsUpNobodyWithItsScript(t *testing.T) {
	withGrid(t, 3, "", func(_ *testing.T, g *clustertest.Grid) {
		_, other := leaderOf(g, 1)
		m, c := g.Member(other), g.Member(other%3+1).Connect()
		defer m.Node.BeginBusy(m.Engine.Tenants.Default(), resp.Error("BUSY with a script"))()
		time.Sleep(time.Millisecond)
		c.Expect("PING", "-BUSY with a script")
		g.Isolate(other)
		time.Sleep(3 * time.Second)
		c.Expect("INCR n", "1")
		c.Expect("SCRIPT KILL", "-NOTBUSY …")
	})
}
