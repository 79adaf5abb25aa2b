package keyset_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/store"
	"gridis/tenant"
)

// fill adds the entries n:<id> with the attributes rare, which few share, and common.
func fill(c client, entries int) {
	for first := 0; first < entries; first += 1000 {
		words := []string{"KEYSET.ADD", "n:<id>"}
		for i := first; i < min(first+1000, entries); i++ {
			words = append(words, fmt.Sprintf(`{"id":%d,"rare":%d,"common":%d}`, i, i%1000, i%2))
		}
		c.do(words...)
	}
}

func TestAnIndexBuildsWhileWritesGoOn(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		s := commandtest.Start(t)
		c := connect(t, s)
		fill(c, 20_000)
		c.do("KEYSET.CREATE", "ns", "n:<id>", "INDEX", "rare")

		// The clock stands still, so the build goes only as far as it is taken here.
		owner := s.Engine.Tenants.Default()
		tx, progress := owner.NewTx(tenant.Background{}), int64(-1)
		for shard := range store.ShardCount / 2 {
			status := field(c.do("KEYSET.INFO", "ns"), "index-status").Items[0]
			if string(field(status, "state").Text) != "building" || field(status, "progress").N < progress {
				t.Fatalf("after %d%%: %s", progress, commandtest.Render(status))
			}
			progress = field(status, "progress").N
			for range 3 { // the index of members comes first
				_ = tx.Run(1<<shard, func() { owner.Keysets.BuildSome(tx.Tx, shard) })
			}
			for i := range 50 {
				c.do("HSET", fmt.Sprint("n:", 100*shard+i), "rare", "moved")
				c.do("DEL", fmt.Sprint("n:", 100*shard+50+i))
			}
		}
		if progress < 20 {
			t.Errorf("progress came only to %d%%", progress)
		}
		c.Expect(`KEYSET.EXPLAIN ns '{"rare":7}'`, `["plan", "scan", …]`)
		c.do("SWAPDB", "0", "1")
		c.do("SELECT", "1")

		time.Sleep(time.Second)
		c.Expect(`KEYSET.EXPLAIN ns '{"rare":7}'`, `["plan", "index", …]`)
		c.Expect(`KEYSET.INFO ns`, `[…"state", "ready", "progress", 100, "items", 19200, …]`)
		c.Expect(`KEYSET.COUNT ns '{"rare":"moved"}'`, "800")
		c.Expect(`KEYSET.COUNT ns '{"rare":{"$gte":0}}'`, "18400")
	})
}

func TestThePlannerPicksTheNarrowestWay(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	c.do("KEYSET.CREATE", "ns", "n:<id>", "INDEX", "rare", "INDEX", "common", "INDEX", "id")
	fill(c, 20_000)
	for query, want := range map[string]string{
		`'{"common":1,"rare":7}'`:                           `"index", "index", "rare"`,
		`'{"common":1,"rare":{"$gt":100}}'`:                 `"index", "index", "common"`,
		`'{"common":1,"rare":{"$in":[1,2,3]}}'`:             `"index", "index", "rare"`,
		`'{"common":{"$prefix":"x"},"rare":{"$lt":300}}'`:   `"index", "index", "common"`,
		`'{"rare":7}' SORTBY id LIMIT 10`:                   `"index", "index", "rare"`,
		`'{"common":1}' SORTBY id LIMIT 10`:                 `"sorted-index", "index", "id"`,
		`'{"common":1}' SORTBY id`:                          `"index", "index", "common"`,
		`'{"$or":[{"rare":7},{"id":"9"}]}'`:                 `"union"`,
		`'{"id":"7","rare":7}'`:                             `"lookup", "index", nil`,
		`'{"$or":[{"rare":7},{"other":1}],"id":{"$ne":1}}'`: `"scan", "index", nil`,
	} {
		c.Expect("KEYSET.EXPLAIN ns "+query, `["plan", `+want+`, …]`)
	}
}

func TestIndexesCountAsTheTenantsMemory(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	used := func() int64 {
		_, after, _ := strings.Cut(string(c.do("INFO", "memory").Text), "used_memory_dataset:")
		n, err := strconv.ParseInt(strings.Fields(after)[0], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	empty := used()
	c.do("KEYSET.CREATE", "ns", "n:<id>", "INDEX", "rare")
	for _, remove := range []string{"KEYSET.ALTER ns DROPINDEX rare", "KEYSET.DROP ns", "FLUSHALL"} {
		fill(c, 5000)
		with, reported := used(), field(field(c.do("KEYSET.INFO", "ns"), "index-status").Items[0], "memory").N
		c.Expect(remove, "+OK")
		if freed := with - used(); reported < 5000*16 || freed < reported || strings.HasSuffix(remove, "rare") && freed != reported {
			t.Errorf("an index of %d bytes freed %d", reported, freed)
		}
		c.do("FLUSHALL")
		if left := used() - empty; left != 0 {
			t.Errorf("%s leaves %d bytes", remove, left)
		}
		c.Do("KEYSET.DROP", "ns")
		c.do("KEYSET.CREATE", "ns", "n:<id>", "INDEX", "rare")
	}
}

func TestADeeplyNestedValueHasNoPaths(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	c.do("KEYSET.CREATE", "ds", "d:<id>", "INDEX", "a")
	for _, levels := range []int{128, 129, 5_000_000} {
		c.do("SET", fmt.Sprint("d:", levels), `{"a":1,"b":`+strings.Repeat("[", levels-1)+strings.Repeat("]", levels-1)+"}")
	}
	c.Expect(`KEYSET.QBE ds '{"a":1}'`, `["d:128"]`)
}

func TestACompoundIndexFiltersAndSorts(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	c.do("KEYSET.CREATE", "ns", "n:<id>", "INDEX", "common", "COMPOUND", "2", "common", "rare")
	fill(c, 5000)
	c.Expect(`KEYSET.EXPLAIN ns '{"common":1}' SORTBY rare DESC LIMIT 2`, `["plan", "sorted-index", "index", "common…rare", …]`)
	c.Expect(`KEYSET.QBE ns '{"common":0}' SORTBY rare DESC LIMIT 2`, `["n:998", "n:4998"]`)
	c.Expect(`KEYSET.EXPLAIN ns '{"common":1,"rare":{"$lt":4}}'`, `["plan", "index", "index", "common…rare", …]`)
	c.Expect(`KEYSET.COUNT ns '{"common":1,"rare":{"$lt":4}}'`, "10")
}
