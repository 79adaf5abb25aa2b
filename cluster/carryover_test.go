package cluster_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/store"
)

func watching(g *clustertest.Grid, member int, keys string) *commandtest.Conn {
	c := g.Member(member).Connect()
	c.Expect("WATCH "+keys, "+OK")
	return c
}

func expectExec(c *commandtest.Conn, want string) {
	c.Expect("MULTI", "+OK")
	c.Expect("PING", "+QUEUED")
	c.Expect("EXEC", want)
}

const execRan, execFailed = "[+PONG]", "nil[]"

func tracks(t *testing.T, g *clustertest.Grid, member int, options string, keys ...string) *commandtest.Conn {
	t.Helper()
	c := g.Member(member).Connect()
	mustDo(t, c, "HELLO", "3")
	c.Expect("CLIENT TRACKING ON"+options, "+OK")
	for _, key := range keys {
		mustDo(t, c, "GET", key)
	}
	return c
}

func expectInvalidation(t *testing.T, c *commandtest.Conn, key string) {
	t.Helper()
	expectPush(t, c, `>["invalidate", [`+strconv.Quote(key)+`]]`)
}

// Each case takes the default tenant's keys elsewhere in two steps, and most of them end where they began.
func TestWatchesAndTrackedKeysFollowTheirShards(t *testing.T) {
	moves := func(t *testing.T, g *clustertest.Grid, members, step int) {
		place(t, g, []string{"SPREAD", "WHOLE"}[step], members)
	}
	transfers := func(_ *testing.T, g *clustertest.Grid, _, _ int) {
		leader, other := leaderOf(g, 1)
		moveLead(g, leader, other)
	}
	for name, tc := range map[string]struct {
		members int
		shift   func(t *testing.T, g *clustertest.Grid, members, step int)
	}{"moves": {3, moves}, "moves among five": {5, moves}, "transfers": {3, transfers}} {
		t.Run(name, func(t *testing.T) {
			withGrid(t, tc.members, "", func(t *testing.T, g *clustertest.Grid) {
				a, b, c, d := store.Tag(7), store.Tag(8), store.Tag(9), store.Tag(10)
				same := strings.Join([]string{a + "same", b + "same", c + "missing", d + "same"}, " ")
				writer := g.Member(1).Connect()
				writer.Expect("MSET "+a+"same 1 "+b+"same 1 "+d+"same 1 "+a+"between 1", "+OK")
				writer.Expect("SET "+b+"expires 1 EX 30", "+OK")
				type check struct {
					conn *commandtest.Conn
					want string
				}
				var halfway, atEnd []check
				var trackers []*commandtest.Conn
				for member := 1; member <= 3; member++ {
					halfway = append(halfway, check{watching(g, member, same), execRan}, check{watching(g, member, a+"same"), execRan},
						check{watching(g, member, same+" "+a+"before"), execFailed})
					atEnd = append(atEnd, check{watching(g, member, same), execRan})
					for _, key := range []string{a + "before", a + "between", b + "after", b + "expires"} {
						atEnd = append(atEnd, check{watching(g, member, key), execFailed})
					}
					trackers = append(trackers, tracks(t, g, member, "", a+"between", b+"after", d+"same"))
				}
				trackers = append(trackers, tracks(t, g, 2, " BCAST PREFIX "+a+"between PREFIX "+b+"after"))
				noLoop := tracks(t, g, 3, " NOLOOP", c+"own")
				writer.Expect("SET "+a+"before 1", "+OK")

				tc.shift(t, g, tc.members, 0)
				writer.Expect("SET "+a+"between 1", "+OK")
				noLoop.Expect("SET "+c+"own 1", "+OK")
				for _, w := range halfway {
					expectExec(w.conn, w.want)
				}
				for _, w := range atEnd[:5] {
					w.conn.Expect("WATCH "+a+"more", "+OK") // it must not hide a change to an earlier key of its shard
				}

				tc.shift(t, g, tc.members, 1)
				writer.Expect("SET "+b+"after 1", "+OK")
				writer.Expect("SET "+a+"between 2", "+OK")
				time.Sleep(30 * time.Second)
				for _, w := range atEnd {
					expectExec(w.conn, w.want)
				}
				for _, tracker := range trackers {
					expectInvalidation(t, tracker, a+"between")
					expectInvalidation(t, tracker, b+"after")
				}
				expectInvalidation(t, trackers[3], a+"between")
				for _, tracker := range append(trackers, noLoop) {
					tracker.Expect("PING", "+PONG") // and no other push
				}
			})
		})
	}
}

// moving restarts a member, so that its moves call a function at each step.
func moving(g *clustertest.Grid, number int, atStep func(cluster.MoveStep)) {
	g.Stop(number)
	g.Launch(number, func(o *cluster.Options) { o.Seams.Moving = atStep }).Wait()
	g.Settle()
}

func TestAWriteDuringAMoveFailsItsWatch(t *testing.T) {
	withGrid(t, 1, "", func(t *testing.T, g *clustertest.Grid) {
		var writer *commandtest.Conn
		key, written := store.Tag(1)+"k", false
		moving(g, 1, func(step cluster.MoveStep) {
			if step == cluster.StepPause && !written {
				written = true
				writer.Expect("SET "+key+" 1", "+OK")
			}
		})
		writer = g.Member(1).Connect()
		changed, same, tracker := watching(g, 1, key), watching(g, 1, key+"2"), tracks(t, g, 1, "", key, key+"2")
		place(t, g, "SPREAD", 1)
		expectExec(changed, execFailed)
		expectExec(same, execRan)
		expectInvalidation(t, tracker, key)
		tracker.Expect("PING", "+PONG")
	})
}

func TestACarryoverThatIsNotAdoptedInTimeFailsSafely(t *testing.T) {
	withGrid(t, 1, "", func(t *testing.T, g *clustertest.Grid) {
		key, stalled := store.Tag(1)+"k", false
		moving(g, 1, func(step cluster.MoveStep) {
			if step == cluster.StepRelease && !stalled {
				stalled = true
				time.Sleep(4 * time.Second)
			}
		})
		watcher, tracker := watching(g, 1, key), tracks(t, g, 1, "", key)
		place(t, g, "SPREAD", 1)
		expectExec(watcher, execFailed)
		expectPush(t, tracker, `>["invalidate", nil]`)
	})
}

func TestWatchesThatWereHandedOnAreLostWithTheirNewLeader(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		watcher, tracker := watching(g, leader, "k"), tracks(t, g, leader, "", "k")
		moveLead(g, leader, other)
		tracker.Expect("PING", "+PONG")
		g.Stop(other)
		expectPush(t, tracker, `>["invalidate", nil]`)
		expectExec(watcher, execFailed)
	})
}
