package cluster_test

import (
	"fmt"
	"testing"

	"gridis/cluster/clustertest"
)

// In these tests all the entries are in one partition, of which one of the four members has no replica.

func TestEveryMemberPlansByTheLeadersEntries(t *testing.T) {
	withGrid(t, 4, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Expect("KEYSET.CREATE carts cart:* INDEX state INDEX total", "+OK")
		c.Expect("FT.CREATE found PREFIX 1 cart: SCHEMA state TAG total NUMERIC", "+OK")
		for i := range 100 {
			c.Expect(fmt.Sprintf("HSET cart:{a}%d state open total %d", i, i), "2")
		}
		for number := 1; number <= 4; number++ {
			c := g.Member(number).Connect()
			c.Expect(`KEYSET.EXPLAIN carts '{"state":"open","total":{"$gt":98}}'`, `["plan", "index", "index", "total", …]`)
			c.Expect(`KEYSET.EXPLAIN carts '{"state":"paid","total":{"$gt":0}}'`, `["plan", "index", "index", "state", …]`)
			c.Expect(`FT.EXPLAIN found "@state:{open} @total:[99 +inf]"`, `"plan: index\nindex: …total…"`)
		}
	})
}

func TestACursorUsesNoIndexThatALeaderIsBuilding(t *testing.T) {
	withGrid(t, 4, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		c, entries := g.Member(1).Connect(), []string{"MSET"}
		for i := range 5000 {
			entries = append(entries, fmt.Sprintf("cart:{a}%d", i), fmt.Sprintf(`{"total":%d}`, i))
		}
		mustDo(t, c, entries...)
		c.Expect("KEYSET.CREATE carts cart:* INDEX total", "+OK")
		for number := 1; number <= 4; number++ {
			g.Member(number).Connect().Expect(`KEYSET.QBE carts '{"total":7}' CURSOR 0`, `["0", ["cart:{a}7"]]`)
		}
		c.Expect("KEYSET.INFO carts", `[…"building"…]`)
	})
}
