package cluster_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
)

func TestWritesResumeWithinThreeSecondsOfALeadersDeath(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c, members := g.Member(other).Connect(), g.Member(other).Connect()
		members.Expect("SUBSCRIBE __member__", `["subscribe", "__member__", 1]`)
		c.Expect("SET k before", "+OK")
		c.Expect(`EVAL "return redis.call('get', 'k')" 0`, `"before"`)
		time.Sleep(time.Millisecond) // EVAL does not wait for the others to hear of its script
		g.Stop(leader)
		time.Sleep(time.Millisecond)
		died := time.Now()
		c.Expect("SET k after GET", `"before"`)
		if took := time.Since(died); took > 3*time.Second {
			t.Errorf("it took %v", took)
		}
		c.Expect("EVALSHA "+digest("return redis.call('get', 'k')")+" 0", `"after"`)
		expectPush(t, members, `["message", "__member__", '{…"type":"failed","member":"1","address":"main:1"}']`)

		g.Start(leader)
		expectPush(t, members, `["message", "__member__", '{…"type":"joined","member":"1",…}']`)
		g.Settle()
		back := g.Member(leader).Connect()
		back.Expect("EVALSHA "+digest("return redis.call('get', 'k')")+" 0", `"after"`)
		if events := back.Do("EVENTS.READ", "__member__", "0").Items[1].Items; len(events) != 5 {
			t.Errorf("the journal has %d events", len(events))
		}
	})
}

func TestAMinorityRefusesReadsAndWritesAndForgetsWhatDidNotCommit(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Expect("SET k kept", "+OK")
		g.Stop(2)
		g.Stop(3)
		c.Expect("SET k lost", "-UNCERTAIN…")
		time.Sleep(time.Millisecond) // a read that arrives as the leader steps down gets that too
		c.Expect("GET k", "-CLUSTERDOWN…")
		c.Expect("SET k never", "-CLUSTERDOWN…")
		c.Expect("KEYSET.CREATE ks k:*", "-CLUSTERDOWN…")
		c.Expect("PING", "+PONG")
		if !strings.Contains(string(c.Do("INFO").Text), "grid_state:fail") {
			t.Error("INFO does not say so")
		}
		// The others go on without it, so its entry is overwritten.
		g.Stop(1)
		g.Start(2)
		g.Start(3).Connect().Expect("APPEND k !", "5")
		g.Start(1)
		g.Settle()
		g.Member(1).Connect().Expect("GET k", `"kept!"`)
	})
}

func TestSessionsOutliveATransfer(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		connect := g.Member(other).Connect
		c, popper, reader, watcher, tracker, listener := connect(), connect(), connect(), connect(), connect(), connect()
		c.Expect("XADD s 1-1 f old", `"1-1"`)
		c.Expect("KEYSET.CREATE ks k:*", "+OK")
		popper.Send("BLPOP", "q", "0")
		reader.Send("XREAD", "BLOCK", "0", "STREAMS", "s", "$")
		watcher.Expect("WATCH k:1", "+OK")
		tracker.Do("HELLO", "3")
		tracker.Expect("CLIENT TRACKING ON", "+OK")
		tracker.Expect("GET k:1", "nil")
		listener.Do("SUBSCRIBE", "__map__:ks")

		g.Member(leader).Node.Leave()
		g.Stop(leader)
		expectPush(t, tracker, `>["invalidate", nil]`) // for the link that is lost
		expectExec(watcher, execRan)
		c.Expect("RPUSH q job", "1")
		expectPush(t, popper, `["q", "job"]`)
		c.Expect("XADD s 2-1 f new", `"2-1"`)
		expectPush(t, reader, `[["s", [["2-1", ["f", "new"]]]]]`)
		c.Expect("SET k:1 v", "+OK")
		expectPush(t, listener, `["message", "__map__:ks", '{…"type":"inserted","key":"k:1",…}']`)
	})
}

func TestATimerRunsOnceThroughFailover(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		first := mustDo(t, g.Member(1).Connect(), "TIMER.SET", "t", "EVERY", "250", "MISSED", "ALL", "DO", "INCR", "n").N
		for number := 1; number <= 3; number++ {
			g.Stop(number)
			time.Sleep(4 * time.Second)
			g.Start(number)
			g.Settle()
		}
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + time.Duration(first%250+100)*time.Millisecond)))
		due := (time.Now().UnixMilli()-first)/250 + 1
		if got := g.Member(2).Connect().Do("INCRBY", "n", "0").N; got != due {
			t.Errorf("%d runs for %d due times", got, due)
		}
	})
}

func TestGrowingAndShrinkingKeepsTheData(t *testing.T) {
	withGrid(t, 3, "--placement spread --cluster-grace-time 5000", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Do("HELLO", "3")
		c.Expect("PROCESSOR.DEPLOY p 'return 7'", "1")
		fill(t, c, 300)
		want := c.Dump(true)
		check := func(via int, members string) {
			t.Helper()
			g.Settle()
			c := g.Member(via).Connect()
			c.Do("HELLO", "3")
			c.Expect("INVOKE p any", "7")
			if difference := commandtest.Difference(c.Dump(true), want); difference != "" {
				t.Fatal(difference)
			}
			var got []string
			for _, m := range c.Do("GRID.MEMBERS").Items {
				got = append(got, string(m.Items[5].Text)+":"+string(m.Items[9].Text))
			}
			if !commandtest.Matches(members, strings.Join(got, " ")) {
				t.Fatalf("the members are %q", got)
			}
		}
		g.Start(4)
		g.Start(5)
		check(5, "alive:… alive:… alive:… alive:… alive:…")

		c.Expect("GRID.REMOVE main:2", "+OK")
		<-g.Member(2).Node.Removed()
		g.Stop(2)
		check(4, "alive:… alive:… alive:… alive:…")

		g.Stop(1)
		time.Sleep(20 * time.Second)
		check(3, "lost:0 alive:32 alive:32 alive:32")
		g.Member(3).Connect().Expect("GRID.REMOVE 1", "+OK")
		check(3, "alive:32 alive:32 alive:32")
	})
}

func TestEverythingComesBackAfterCompactionAndAFullRestart(t *testing.T) {
	withGrid(t, 3, "--requirepass boss", func(t *testing.T, g *clustertest.Grid) {
		login := func(number int, words ...string) *commandtest.Conn {
			c := g.Member(number).Connect()
			mustDo(t, c, append([]string{"HELLO", "3", "AUTH"}, words...)...)
			return c
		}
		login(2, "default", "boss").Expect("TENANT.CREATE acme PASSWORD p PLACEMENT SPREAD", "+OK")
		c := login(3, "acme", "p")
		c.Expect("KEYSET.CREATE hs h:<id> INDEX n JOURNAL 1mb", "+OK")
		c.Expect("CONFIG SET notify-keyspace-events KA", "+OK")
		c.Expect("ACL SETUSER ann on >q ~h:* +@read", "+OK")
		fill(t, c, 150)
		for number := 1; number <= 3; number++ {
			login(number, "default", "boss").Expect("SAVE", "+OK")
			mustDo(t, c, "HINCRBY", "h:1", "n", "1000")
		}
		want, events := c.Dump(true), commandtest.Render(c.Do("EVENTS.READ", "__map__:hs", "0"))
		for number := 1; number <= 3; number++ {
			g.Stop(number)
		}
		for number := 1; number <= 3; number++ {
			g.Start(number)
		}
		g.Settle()
		c = login(1, "acme", "p")
		if difference := commandtest.Difference(c.Dump(true), want); difference != "" {
			t.Fatal(difference)
		}
		c.Expect("EVENTS.READ __map__:hs 0", events)
		c.Expect("CONFIG GET notify-keyspace-events", `{"notify-keyspace-events": "AK"}`)
		c.Expect(`KEYSET.QBE hs '{"n":3001}'`, `["h:1"]`)
		ann := g.Member(2).Connect()
		ann.Expect("AUTH acme.ann q", "+OK")
		ann.Expect("GET s:0", "-NOPERM…")
		c.Expect("ACL DELUSER ann", "1")
		if _, err := ann.ReceiveWithin(time.Second); err == nil || !strings.Contains(err.Error(), "EOF") {
			t.Errorf("the deleted user's connection gave %v", err)
		}
	})
}

func TestADropThatDidNotCommitLosesNothing(t *testing.T) {
	for drop, user := range map[string]string{"TENANT.DROP acme": "default", "KEYSET.DROP hs": "acme"} {
		t.Run(drop, func(t *testing.T) {
			withGrid(t, 3, "--requirepass p", func(t *testing.T, g *clustertest.Grid) {
				login := func(number int, user string) *commandtest.Conn {
					c := g.Member(number).Connect()
					mustDo(t, c, "HELLO", "3", "AUTH", user, "p")
					return c
				}
				definer := int(g.Member(1).Node.Definer())
				login(definer, "default").Expect("TENANT.CREATE acme PASSWORD p PLACEMENT SPREAD", "+OK")
				c := login(definer, "acme")
				c.Expect("KEYSET.CREATE hs h:<id> JOURNAL 1mb", "+OK")
				fill(t, c, 150)
				want, events := c.Dump(true), commandtest.Render(c.Do("EVENTS.READ", "__map__:hs", "0"))

				dropper := login(definer, user)
				g.Isolate(definer)
				dropper.Expect(drop, "-UNCERTAIN…")
				time.Sleep(5 * time.Second)
				g.Isolate(0)
				g.Settle()
				c = login(definer, "acme")
				if difference := commandtest.Difference(c.Dump(true), want); difference != "" {
					t.Fatal(difference)
				}
				c.Expect("EVENTS.READ __map__:hs 0", events)
			})
		})
	}
}

func TestARemovedReplicaStaysWhileAVoterMayStillCountOnIt(t *testing.T) {
	withGrid(t, 4, "", func(t *testing.T, g *clustertest.Grid) {
		before := g.Member(1).Node.Status().Partitions[0]
		followers := slices.DeleteFunc(slices.Clone(before.Replicas), func(member uint64) bool { return member == before.Leader })
		added := 1 + 2 + 3 + 4 - before.Leader - followers[0] - followers[1]
		leader, slow, removed := g.Member(int(before.Leader)).Node, g.Member(int(followers[0])).Node, g.Member(int(followers[1])).Node
		leader.Place(0, before.Leader, slow.Self(), removed.Self(), added)
		time.Sleep(2 * time.Second)
		release := slow.DelayProposals()
		leader.Place(0, before.Leader, slow.Self(), added)
		time.Sleep(time.Second)
		if now := leader.Status().Partitions[0].Replicas; slices.Contains(now, removed.Self()) || !removed.HasReplica(0) {
			t.Errorf("the replicas are on %v, and member %d has one: %t", now, removed.Self(), removed.HasReplica(0))
		}
		release()
		time.Sleep(time.Second)
		if removed.HasReplica(0) {
			t.Error("the replica is kept for ever")
		}
	})
}

func TestADeadVoterGoesBeforeItsSuccessorIsPromoted(t *testing.T) {
	withGrid(t, 4, "", func(t *testing.T, g *clustertest.Grid) {
		before := g.Member(1).Node.Status().Partitions[0]
		followers := slices.DeleteFunc(slices.Clone(before.Replicas), func(member uint64) bool { return member == before.Leader })
		leader, live, added := g.Member(int(before.Leader)).Node, followers[0], 1+2+3+4-before.Leader-followers[0]-followers[1]
		g.Stop(int(followers[1]))
		time.Sleep(600 * time.Millisecond)
		g.Delay(int(before.Leader), int(live), 2*time.Millisecond)
		leader.Place(0, before.Leader, live, added)
		counts := []int{leader.Voters(0)}
		for range 1000 {
			time.Sleep(time.Millisecond)
			counts = append(counts, leader.Voters(0))
		}
		if counts = slices.Compact(counts); !slices.Equal(counts, []int{3, 2, 3}) {
			t.Errorf("the numbers of voters were %v", counts)
		}
	})
}
