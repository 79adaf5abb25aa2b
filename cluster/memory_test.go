package cluster_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/store"
)

func createTenant(t *testing.T, g *clustertest.Grid, name, options string) {
	t.Helper()
	mustDo(t, login(g, 1, "default"), strings.Fields("TENANT.CREATE "+name+" PASSWORD p "+options)...)
	time.Sleep(10 * time.Millisecond) // for the members that lead none of it
}

func login(g *clustertest.Grid, member int, name string) *commandtest.Conn {
	c := g.Member(member).Connect()
	c.Expect("AUTH "+name+" p", "+OK")
	return c
}

// setMany writes keys of a kilobyte in short pipelines, and counts those that are refused for want of memory.
func setMany(t *testing.T, c *commandtest.Conn, prefix string, keys int) (refused int) {
	t.Helper()
	const pipeline = 50
	for first := 0; first < keys; first += pipeline {
		var w resp.Writer
		count := min(pipeline, keys-first)
		for i := range count {
			w.Strings("SET", prefix+strconv.Itoa(first+i), strings.Repeat("v", 1000))
		}
		go func() { _, _ = c.Write(w.Bytes()) }()
		for range count {
			if v := c.Receive(); strings.HasPrefix(string(v.Text), "OOM") {
				refused++
			} else if v.Type == resp.TypeError {
				t.Fatal(string(v.Text))
			}
		}
	}
	return refused
}

func countKeys(c *commandtest.Conn, pattern string) int {
	return strings.Count(commandtest.Render(c.Do("KEYS", pattern)), `"`) / 2
}

func TestAPartitionsWritesRespectItsFullestReplica(t *testing.T) {
	withGrid(t, 6, "--requirepass p --maxmemory 2mb", func(t *testing.T, g *clustertest.Grid) {
		const limit = 2 << 20
		for i, policy := range []string{"noeviction", "allkeys-lru", "noeviction", "allkeys-lru", "noeviction", "allkeys-lru"} {
			name := "t" + strconv.Itoa(i)
			createTenant(t, g, name, "PLACEMENT WHOLE POLICY "+policy)
			setMany(t, login(g, i+1, name), "k", 1200)
		}
		time.Sleep(time.Second)
		var fullest int64
		for number := 1; number <= 6; number++ {
			used := g.Member(number).Engine.Tenants.UsedMemory()
			fullest = max(fullest, used)
			room, known := g.Member(1).Node.Room(uint64(number))
			if !known || max(room+used-limit, limit-used-room) > limit/8 {
				t.Errorf("member %d uses %d bytes, and is thought to have room for %d", number, used, room)
			}
		}
		if fullest > limit+limit/10 || fullest < limit-limit/10 {
			t.Errorf("the fullest member holds %d bytes", fullest)
		}
	})
}

func TestMaxMemoryIsOneCopyOverTheWholeCluster(t *testing.T) {
	withGrid(t, 6, "--requirepass p --maxmemory 4mb", func(t *testing.T, g *clustertest.Grid) {
		const quota = 1 << 20
		operator := login(g, 1, "default")
		createTenant(t, g, "a", "PLACEMENT SPREAD MAXMEMORY 1mb")
		createTenant(t, g, "b", "PLACEMENT SPREAD MAXMEMORY 6mb")
		operator.Expect("TENANT.CREATE c PASSWORD p MAXMEMORY 2mb", "-ERR the tenants' MAXMEMORY would add up to…")
		operator.Expect("CONFIG SET maxmemory 3mb", "-ERR…")

		c := login(g, 2, "a")
		stored := 2000 - setMany(t, c, "k", 2000)
		if stored < 750 || stored > 1100 {
			t.Errorf("%d keys of a kilobyte fit in a megabyte", stored)
		}
		time.Sleep(time.Second)
		var size int64
		for number := 1; number <= 6; number++ {
			member := g.Member(number).Engine.Tenants.Find("a").Store
			size += member.Account().UsedBy(member.Led())
		}
		for number := 1; number <= 6; number++ {
			if got := g.Member(number).Engine.Tenants.Find("a").SizeOf(store.AllShards); got != size || size > quota+quota/10 {
				t.Errorf("member %d makes the size %d, and the leaders have %d", number, got, size)
			}
		}
		// What other members have freed counts at once.
		c.Expect("SET one more", "-OOM…")
		for i := range 500 {
			if key := "k" + strconv.Itoa(i); store.ShardOf([]byte(key)) != store.ShardOf([]byte("one")) {
				c.Do("DEL", key)
			}
		}
		c.Expect("SET one more", "+OK")
		if refused := setMany(t, login(g, 3, "b"), "k", 4500); refused > 0 {
			t.Errorf("%d writes were refused, of more than one member holds", refused)
		}
	})
}

func TestASpreadCacheEvictsAcrossItsMembers(t *testing.T) {
	for name, setup := range map[string]struct {
		flags, options string
		keptPercent    int
	}{
		"its own limit": {"", "MAXMEMORY 2mb POLICY allkeys-lru", 85},
		"the members'":  {"--maxmemory 2mb", "POLICY allkeys-lru", 85},
		// Old and new keys have all been used once, so this policy has little to tell them apart by.
		"by frequency": {"", "MAXMEMORY 2mb POLICY allkeys-lfu", 60},
	} {
		t.Run(name, func(t *testing.T) {
			withGrid(t, 3, "--requirepass p "+setup.flags, func(t *testing.T, g *clustertest.Grid) {
				const fresh = 600
				createTenant(t, g, "cache", "PLACEMENT SPREAD "+setup.options)
				c := login(g, 1, "cache")
				refused := setMany(t, c, "{big}", 2500)
				time.Sleep(5 * time.Second)
				refused += setMany(t, c, "new", fresh)
				if left, all := countKeys(c, "new*"), countKeys(c, "*"); refused > 0 || left < fresh*setup.keptPercent/100 || all < 1600 || all > 2100 {
					t.Errorf("%d writes were refused, and %d of the %d newest keys are left, among %d", refused, left, fresh, all)
				}
			})
		})
	}
}

func TestLoweringASpreadTenantsMaxMemoryEvictsNoMoreThanItMust(t *testing.T) {
	withGrid(t, 3, "--requirepass p", func(t *testing.T, g *clustertest.Grid) {
		createTenant(t, g, "cache", "PLACEMENT SPREAD POLICY allkeys-random MAXMEMORY 4mb")
		c := login(g, 2, "cache")
		setMany(t, c, "k", 2000)
		login(g, 1, "default").Expect("TENANT.SET cache MAXMEMORY 1mb", "+OK")
		time.Sleep(2 * time.Second)
		if left := countKeys(c, "*"); left < 750 || left > 1050 {
			t.Errorf("%d keys of a kilobyte are left in a megabyte", left)
		}
	})
}

func TestALargeValueReachesEveryReplicaThroughAnyMember(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c, value := g.Member(other).Connect(), strings.Repeat("0123456", 500_000)
		mustDo(t, c, "SET", "k", value)
		g.Stop(leader)
		if got := mustDo(t, c, "GET", "k").Text; string(got) != value {
			t.Errorf("got %d other bytes", len(got))
		}
	})
}

func TestWritesWaitForASnapshotThatLags(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		leader, follower := leaderOf(g, 1)
		c, value := g.Member(leader).Connect(), strings.Repeat("v", 200_000)
		mustDo(t, c, "SET", "k", value)
		for _, number := range []int{leader, follower} {
			release, largest := g.Member(number).Node.StallSnapshot(0), make(chan int)
			time.AfterFunc(300*time.Millisecond, func() { largest <- release() })
			for range 30 {
				mustDo(t, c, "SET", "k", value)
			}
			if bytes := <-largest; bytes < 1<<20 || bytes > 3<<20 {
				t.Errorf("member %d held %d bytes for its snapshot", number, bytes)
			}
		}
	})
}

func TestTheLogThatIsKeptForAnAbsentMemberCountsAgainstMaxMemory(t *testing.T) {
	withGrid(t, 3, "--maxmemory 2mb", func(t *testing.T, g *clustertest.Grid) {
		leader, other := leaderOf(g, 1)
		c := g.Member(leader).Connect()
		g.Stop(other)
		time.Sleep(time.Second)
		for range 10 {
			setMany(t, c, "k", 100)
		}
		time.Sleep(time.Second)
		kept := infoField(c, "grid_kept_log_bytes")
		if room := g.Member(leader).Engine.Tenants.Default().Room(); kept < 128<<10 || kept > 256<<10 || room > int64(2<<20-kept) {
			t.Errorf("the member keeps %d bytes of log, and has room for %d", kept, room)
		}
		g.Start(other)
		g.Settle()
		if kept := infoField(c, "grid_kept_log_bytes"); kept != 0 {
			t.Errorf("it still keeps %d bytes", kept)
		}
	})
}
