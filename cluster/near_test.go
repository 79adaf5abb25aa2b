package cluster_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/cluster/topology"
	"gridis/command/commandtest"
)

func TestTheNearCacheFollowsEveryChange(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		writer := g.Member(3).Connect()
		for number := 1; number <= 2; number++ {
			c := g.Member(number).Connect()
			for _, step := range [][3]string{
				{"SET k 1", "GET k", `"1"`},
				{"APPEND k 2", "GET k", `"12"`},
				{"RENAME k j", "GET j", `"12"`},
				{"HSET k f 1", "HGET k f", `"1"`},
				{`EVAL "redis.call('hset', 'k', 'g', 2)" 0`, "HGETALL k", `["f", "1", "g", "2"]`},
				{"FLUSHALL", "HLEN k", "0"},
			} {
				writer.Do(splitLine(t, step[0])...)
				c.Expect(step[1], step[2])
				hits := infoField(c, "near_cache_hits")
				c.Expect(step[1], step[2])
				if step[2] != "0" { // a key that does not exist is not cached
					hits++
				}
				if got := infoField(c, "near_cache_hits"); got != hits {
					t.Fatalf("after %s, the second %s left the hits at %d, and not %d", step[0], step[1], got, hits)
				}
			}
			writer.Expect("SET k v PX 100", "+OK")
			c.Expect("GET k", `"v"`)
			time.Sleep(101 * time.Millisecond)
			c.Expect("GET k", "nil")

			// A read must not get ahead of the write before it in a pipeline.
			c.Expect("SET k old", "+OK")
			c.Expect("GET k", `"old"`)
			go func() { _, _ = c.Write([]byte("SET k new\r\nGET k\r\n")) }()
			expectPush(t, c, "+OK")
			expectPush(t, c, `"new"`)
		}
	})
}

func TestTheNearCacheHonoursRightsPoliciesAndItsSize(t *testing.T) {
	withGrid(t, 2, "--near-cache 256kb", func(t *testing.T, g *clustertest.Grid) {
		c, limited := g.Member(2).Connect(), g.Member(2).Connect()
		c.Expect("ACL SETUSER ann on >p ~a:* +@read", "+OK")
		c.Expect("KEYSET.CREATE sessions session:* EXPIRY ACCESSED 1000", "+OK")
		c.Expect("MSET secret 1 session:1 x", "+OK")
		c.Expect("GET secret", `"1"`)
		limited.Expect("AUTH ann p", "+OK")
		limited.Expect("GET secret", "-NOPERM…")
		for range 4 {
			time.Sleep(600 * time.Millisecond)
			c.Expect("GET session:1", `"x"`)
		}
		for i := range 600 {
			c.Expect("SET k"+strconv.Itoa(i)+" "+strings.Repeat("v", 1000), "+OK")
			c.Do("GET", "k"+strconv.Itoa(i))
		}
		if bytes := infoField(c, "near_cache_bytes"); bytes < 128<<10 || bytes > 256<<10 {
			t.Errorf("the cache holds %d bytes", bytes)
		}
	})
}

func TestAWriteWaitsOutTheLeaseOfAMemberThatIsCutOff(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		writer, reader := g.Member(1).Connect(), g.Member(3).Connect()
		writer.Expect("SET k old", "+OK")
		reader.Expect("GET k", `"old"`)
		g.Isolate(3)
		reader.Expect("GET k", `"old"`)
		began := time.Now()
		writer.Expect("SET k new", "+OK")
		if took := time.Since(began); took == 0 || took > 500*time.Millisecond {
			t.Errorf("the write took %v", took)
		}
		reader.Expect("GET k", "-CLUSTERDOWN…")
	})
}

func TestALeaseDoesNotOutliveItsLeadersAbsence(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(_ *testing.T, g *clustertest.Grid) {
		writer, reader := g.Member(2).Connect(), g.Member(3).Connect()
		writer.Expect("SET k old", "+OK")
		reader.Expect("GET k", `"old"`)
		g.Stall(3)
		moveLead(g, 1, 2)
		writer.Expect("SET k new", "+OK")
		moveLead(g, 2, 1)
		g.Stall(0)
		for range 100 {
			time.Sleep(5 * time.Millisecond)
			reader.Expect("GET k", `"new"`)
		}
	})
}

func TestANearReadDoesNotGetAheadOfTheWatchBeforeIt(t *testing.T) {
	withGrid(t, 1, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		c, other := g.Member(1).Connect(), g.Member(1).Connect()
		c.Expect("SET k old", "+OK")
		c.Expect("GET k", `"old"`)
		release := g.Member(1).Node.DelayProposals()
		other.Send("SET", "k", "new")
		time.Sleep(time.Millisecond)
		go func() { _, _ = c.Write([]byte("WATCH k\r\nGET k\r\n")) }()
		time.Sleep(time.Millisecond)
		release()
		expectPush(t, c, "+OK")
		expectPush(t, c, `"new"`)
	})
}

func TestALeaseRunsOutDuringASuspend(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		writer, reader := g.Member(1).Connect(), g.Member(3).Connect()
		writer.Expect("SET k old", "+OK")
		reader.Expect("GET k", `"old"`)
		g.Isolate(3)
		for number := 1; number <= 3; number++ {
			g.Member(number).Node.Suspend(time.Second)
		}
		began := time.Now()
		writer.Expect("SET k new", "+OK")
		if took := time.Since(began); took > 0 {
			t.Errorf("the write waited %v for a lease that had run out", took)
		}
		reader.Expect("GET k", "-CLUSTERDOWN…")
	})
}

func TestTenantsShareLeasesAndIdleOnesHaveNone(t *testing.T) {
	withGrid(t, 2, "--requirepass p", func(t *testing.T, g *clustertest.Grid) {
		leases := func() int { return g.Member(1).Node.Leases() + g.Member(2).Node.Leases() }
		var readers, writers []*commandtest.Conn
		for _, name := range []string{"a", "b", "c"} {
			createTenant(t, g, name, "PLACEMENT SPREAD NEARCACHE 1mb")
			readers, writers = append(readers, login(g, 1, name)), append(writers, login(g, 2, name))
		}
		time.Sleep(11 * time.Second)
		if got := leases(); got != 0 {
			t.Errorf("idle tenants have %d leases", got)
		}
		// Each tenant in turn comes under the leases that the first has asked for.
		for i, c := range readers {
			writers[i].Expect("SET k old", "+OK")
			c.Expect("GET k", `"old"`)
			time.Sleep(200 * time.Millisecond)
			if got := leases(); got != topology.Partitions {
				t.Errorf("%d tenants on one member have %d leases", i+1, got)
			}
			c.Expect("GET k", `"old"`)
		}
		for i, c := range readers {
			c.Expect("GET k", `"old"`)
			writers[i].Expect("SET k new", "+OK")
			c.Expect("GET k", `"new"`)
			if hits, dropped := infoField(c, "near_cache_hits"), infoField(c, "near_cache_invalidations"); hits != 1 || dropped != 1 {
				t.Errorf("tenant %d has %d hits and %d invalidations", i, hits, dropped)
			}
		}
	})
}

func TestAHitInTheNearCacheKeepsItsKeyFromEviction(t *testing.T) {
	withGrid(t, 2, "--requirepass p", func(t *testing.T, g *clustertest.Grid) {
		const hot = 50
		createTenant(t, g, "cache", "MAXMEMORY 1mb POLICY allkeys-lru NEARCACHE 1mb")
		writer, reader := login(g, 1, "cache"), login(g, 2, "cache")
		time.Sleep(200 * time.Millisecond)
		setMany(t, writer, "hot", hot)
		for round := range 16 {
			for i := range hot {
				reader.Do("GET", "hot"+strconv.Itoa(i))
			}
			time.Sleep(time.Second)
			setMany(t, writer, "cold"+strconv.Itoa(round)+":", 300)
		}
		if left, misses := countKeys(writer, "hot*"), infoField(reader, "near_cache_misses"); left != hot || misses != hot {
			t.Errorf("%d of the %d keys that were read are left, after %d misses", left, hot, misses)
		}
	})
}

func TestTheNearCacheCountsAgainstItsMember(t *testing.T) {
	withGrid(t, 1, "--maxmemory 4mb --near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		c, operators := g.Member(1).Connect(), g.Member(1).Engine.Tenants.Default()
		setMany(t, c, "k", 300)
		before := operators.Room()
		for i := range 300 {
			c.Do("GET", "k"+strconv.Itoa(i))
		}
		time.Sleep(time.Second)
		if taken := before - operators.Room(); taken < 300_000 {
			t.Errorf("copies of 300 KB took %d bytes of the room", taken)
		}
	})
}

func TestTheNearCacheGivesALongValue(t *testing.T) {
	withGrid(t, 3, "--near-cache 16mb", func(t *testing.T, g *clustertest.Grid) {
		c, value := g.Member(2).Connect(), strings.Repeat("v", 600<<10)
		mustDo(t, c, "SET", "k", value)
		for try := 1; infoField(c, "near_cache_hits") == 0; try++ {
			if got := mustDo(t, c, "GET", "k").Text; string(got) != value || try == 100 {
				t.Fatalf("read %d has %d bytes, and none was a hit", try, len(got))
			}
			time.Sleep(50 * time.Millisecond)
		}
	})
}

func TestNoWriteWaitsForALeaseThatItsHolderHasGivenUp(t *testing.T) {
	withGrid(t, 3, "--near-cache 1mb", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		if g.Member(1).Node.Leases() == 0 {
			t.Fatal("there is no lease")
		}
		for idle := time.Now(); time.Since(idle) < 11*time.Second; time.Sleep(50 * time.Millisecond) {
			began := time.Now()
			c.Expect("SET k v", "+OK")
			if took := time.Since(began); took > 0 {
				t.Fatalf("after %v without a read, a write took %v", began.Sub(idle), took)
			}
		}
		if left := g.Member(1).Node.Leases(); left != 0 {
			t.Errorf("%d leases are left", left)
		}
	})
}
