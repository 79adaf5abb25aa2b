package cluster_test

import (
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
)

func TestAPauseHoldsOnEveryMember(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		third := 6 - leader - other
		operator, c := g.Member(other).Connect(), g.Member(leader).Connect()
		operator.Expect("CLIENT PAUSE 3000 ALL", "+OK")
		began := time.Now()
		c.Expect("EXISTS k", "0")
		if waited := time.Since(began); waited < 2900*time.Millisecond || waited > 3100*time.Millisecond {
			t.Errorf("a pause of 3 s held a read for %v", waited)
		}

		// One that is down when the pause begins has it before its first client.
		g.Stop(third)
		operator.Expect("CLIENT PAUSE 600000 WRITE", "+OK")
		c.Expect("EXISTS k", "0")
		c.Send("INCR", "k")
		expectSilence(t, c)
		if !g.Start(third).Engine.Tenants.Default().Pause.Active() {
			t.Error("a member that has started is not paused")
		}
		g.Settle()

		// One that misses the end neither stays paused, nor pauses the others again.
		g.Isolate(third)
		time.Sleep(10 * time.Second)
		g.Member(leader).Connect().Expect("CLIENT UNPAUSE", "+OK")
		expectPush(t, c, "1")
		g.Isolate(0)
		g.Settle()
		for number := 1; number <= 3; number++ {
			if g.Member(number).Engine.Tenants.Default().Pause.Active() {
				t.Errorf("member %d is still paused", number)
			}
		}

		g.Isolate(other)
		operator.Expect("CLIENT PAUSE 1", "-UNCERTAIN member …")
	})
}

func TestKillingAUserReachesEveryMember(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		operator, bystander := g.Member(1).Connect(), g.Member(2).Connect()
		operator.Expect("ACL SETUSER ann on >pw ~* &* +@all", "+OK")
		var anns []*commandtest.Conn
		for _, number := range []int{1, 2, 3, 3} {
			c := g.Member(number).Connect()
			c.Expect("AUTH ann pw", "+OK")
			c.Expect("EXISTS k", "0")
			anns = append(anns, c)
		}
		anns[3].Do("SUBSCRIBE", "news")
		operator.Expect("CLIENT KILL USER ann MAXAGE 1000", "0")
		operator.Expect("CLIENT KILL USER ann ID 1000", "0")
		operator.Expect("CLIENT KILL USER ann TYPE pubsub", "1")
		operator.Expect("CLIENT KILL USER ann", "3")
		for _, c := range anns {
			expectClosed(t, c)
		}
		bystander.Expect("PING", "+PONG")
	})
}
