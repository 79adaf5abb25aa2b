package cluster_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/store"
)

// place changes the default tenant's placement, and returns once some members see that done.
func place(t *testing.T, g *clustertest.Grid, placement string, members int) {
	t.Helper()
	g.Member(1).Connect().Expect("TENANT.SET default PLACEMENT "+placement, "+OK")
	want := map[string]int{"WHOLE": 1, "SPREAD": store.ShardCount}[placement]
	for began, number := time.Now(), 1; number <= members; time.Sleep(10 * time.Millisecond) {
		m := g.Member(number)
		if moves := m.Node.Moves(m.Engine.Tenants.Default()); moves.Partitions == want && moves.ShardsLeft == 0 {
			number++
		} else if time.Since(began) > time.Minute {
			t.Fatalf("member %d sees %+v", number, moves)
		}
	}
}

func expectContents(t *testing.T, when string, got, want []string) {
	t.Helper()
	if difference := commandtest.Difference(got, want); difference != "" {
		t.Fatalf("%s:\n%s", when, difference)
	}
}

func restartAll(g *clustertest.Grid, members int) {
	for number := 1; number <= members; number++ {
		g.Stop(number)
	}
	var launches []*clustertest.Launch
	for number := 1; number <= members; number++ {
		launches = append(launches, g.Launch(number, func(*cluster.Options) {}))
	}
	for _, l := range launches {
		l.Wait()
	}
	g.Settle()
}

func TestATenantTakesAllThatItHoldsWhereverItMoves(t *testing.T) {
	for _, members := range []int{3, 6} {
		t.Run(strconv.Itoa(members), func(t *testing.T) {
			withGrid(t, members, "", func(t *testing.T, g *clustertest.Grid) {
				c := g.Member(2).Connect()
				for _, line := range []string{
					"KEYSET.CREATE things h:<id> INDEX n JOURNAL 1mb", "TIMER.SET far AT 4000000000000 DO INCR fired", "SELECT 3", "SET other db", "SELECT 0",
				} {
					mustDo(t, c, commandtest.Split(t, line)...)
				}
				fill(t, c, 300)
				contents := func() []string {
					c := g.Member(2).Connect()
					mustDo(t, c, "HELLO", "3")
					lines := c.Dump(true)
					for _, question := range []string{`KEYSET.QBE things '{"n":7}'`, "TIMER.GET far", "EVENTS.READ __map__:things 0 COUNT 1000"} {
						lines = append(lines, question+" "+commandtest.Render(mustDo(t, c, commandtest.Split(t, question)...)))
					}
					return lines
				}
				want := contents()
				for _, placement := range []string{"SPREAD", "WHOLE"} {
					place(t, g, placement, members)
					expectContents(t, placement, contents(), want)
					restartAll(g, members)
					expectContents(t, placement+", after a restart", contents(), want)
					for number := 1; number <= members; number++ {
						mustDo(t, g.Member(number).Connect(), "SAVE")
					}
					restartAll(g, members)
					expectContents(t, placement+", from snapshots", contents(), want)
				}
			})
		})
	}
}

func TestAReplicaRebuildsItsOwnShardsFromALogThatHasOthers(t *testing.T) {
	withGrid(t, 1, "", func(t *testing.T, g *clustertest.Grid) {
		c, stays, leaves := g.Member(1).Connect(), store.Tag(0), store.Tag(9)
		run := func(lines ...string) {
			for _, line := range lines {
				mustDo(t, c, strings.Fields(strings.NewReplacer("A:", stays, "B:", leaves).Replace(line))...)
			}
		}
		run("SET A:flushed 1", "SET B:flushed 1", "FLUSHALL",
			"RPUSH B:list a b", "EXPIRE B:list 9999", "RENAME B:list A:list",
			"HSET A:hash f 1", "RENAME A:hash B:hash", "HSET B:hash g 2", "SWAPDB 0 1", "SELECT 1", "COPY B:hash A:hash DB 0", "SELECT 0")
		place(t, g, "SPREAD", 1)
		run("SET B:late 1")
		mustDo(t, c, "HELLO", "3")
		want := c.Dump(true)
		for _, partition := range []int{0, 9, 0} {
			g.Member(1).Node.Reload(partition)
			time.Sleep(time.Second)
			expectContents(t, fmt.Sprint("after reloading partition ", partition), c.Dump(true), want)
		}
		c.Expect("HMGET "+stays+"hash f g", `["1", "2"]`)
	})
}

func TestAMoveFailsNoRequestAndShowsNothingStale(t *testing.T) {
	withGrid(t, 4, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		g.Delay(1, 2, time.Millisecond)
		var clients sync.WaitGroup
		done := make(chan struct{})
		for i := range 8 {
			writer, reader, key := g.Member(1+i%4).Connect(), g.Member(1+(i+1)%4).Connect(), store.Tag(4*i+1)+"n"
			clients.Go(func() {
				for n := 1; ; n++ {
					began := time.Now()
					writer.Expect("INCR "+key, strconv.Itoa(n))
					if took := time.Since(began); took > 100*time.Millisecond {
						t.Errorf("a write waited %v", took)
					}
					reader.Expect("GET "+key, strconv.Quote(strconv.Itoa(n)))
					select {
					case <-done:
						return
					case <-time.After(15 * time.Millisecond):
					}
				}
			})
		}
		defer clients.Wait()
		defer close(done)
		time.Sleep(500 * time.Millisecond)
		place(t, g, "SPREAD", 4)
		place(t, g, "WHOLE", 4)
	})
}

func TestASlowHandoverIsInTheSlowLog(t *testing.T) {
	withGrid(t, 1, "--slowlog-log-slower-than 0 --slowlog-max-len 1000", func(t *testing.T, g *clustertest.Grid) {
		place(t, g, "SPREAD", 1)
		g.Member(1).Connect().Expect("SLOWLOG GET -1", `…["(move)", "shards", "1", "from", "0", "to", "9"]…`)
	})
}
