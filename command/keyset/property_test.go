package keyset_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"gridis/command/commandtest"
)

var seeds = flag.Int("seeds", 4, "how many runs the property tests make")

const modelPattern = "e:<group>:<id:int>"

func TestIndexesScansAndTheModelAgree(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			commandtest.WithFakeClock(t, func(t *testing.T) { checkAgreement(t, generator{rand.New(rand.NewPCG(seed, 1))}) })
		})
	}
}

func checkAgreement(t *testing.T, g generator) {
	s, f := commandtest.StartWithFollower(t, tableWith())
	primary, replica := connect(t, s), connect(t, f.Server)
	primary.do("KEYSET.CREATE", "indexed", modelPattern, "INDEX", "a", "INDEX", "o.x", "COMPOUND", "2", "group", "a")
	primary.do("KEYSET.CREATE", "overlapping", "e:a:*", "INDEX", "b")
	methods := map[string]int{}
	for range 60 {
		for range 20 {
			primary.Do(pick(g, g.write(), g.write(), append([]string{"BATCH"}, g.batch(0)...))...)
		}
		primary.Do("KEYSET.ALTER", "indexed", pick(g, "INDEX", "INDEX", "DROPINDEX"), pick(g, someNames...))
		primary.Do("KEYSET.ALTER", "indexed", pick(g, "COMPOUND", "DROPCOMPOUND"), "2", pick(g, "a", "b", "group"), pick(g, "a", "b", "o.x"))
		// A claim hides nothing from a query.
		primary.Do("KEYSET.CLAIM", "indexed", "ALL", "3", "LIMIT", "4")
		f.CatchUp()
		time.Sleep(time.Duration(g.IntN(5)) * time.Millisecond)

		// The model's reads expire what is due, so they come last.
		var trials []trial
		for range 8 {
			tr := trial{example: encode(g.example(0)), sortBy: pick(g, someNames...), direction: pick(g, "ASC", "DESC"), thenBy: pick(g, someNames...), limit: 1 + g.IntN(9)}
			if len(trials) == 0 {
				tr.example = encode(map[string]any{"$or": []any{map[string]any{"a": g.condition()}, map[string]any{"o.x": g.condition()}}})
			}
			for tr.thenBy == tr.sortBy {
				tr.thenBy = pick(g, someNames...)
			}
			tr.run(primary, "indexed")
			tr.run(replica, "indexed")
			tr.run(primary, modelPattern)
			methods[string(field(primary.do("KEYSET.EXPLAIN", "indexed", tr.example, "SORTBY", tr.sortBy, "LIMIT", "1"), "plan").Text)]++
			trials = append(trials, tr)
		}
		entries := load(primary)
		for _, tr := range trials {
			tr.check(t, entries)
		}
	}
	if len(methods) != 5 {
		t.Errorf("some plan was never tried: %v", methods)
	}
	for _, db := range []string{"0", "1"} {
		primary.do("SELECT", db)
		primary.do("KEYSET.DEL", "*", "ALL")
	}
	f.CatchUp()
	for _, c := range []client{primary, replica} {
		for _, status := range field(c.do("KEYSET.INFO", "indexed"), "index-status").Items {
			if field(status, "items").N != 0 {
				t.Errorf("with no entries, an index is left with %s", commandtest.Render(status))
			}
		}
	}
}

// trial asks one question in every way.
type trial struct {
	example, sortBy, thenBy, direction string
	limit                              int
	answers                            []answer
}

type answer struct {
	keyset                                                     string
	all, paged, some, ordered, top, orderPaged, skipped, twice []string
	count                                                      int64
	aggregate                                                  string
}

func (tr *trial) run(c client, keyset string) {
	plain, limit := []string{"KEYSET.QBE", keyset, tr.example}, strconv.Itoa(tr.limit)
	ordered := slices.Concat(plain, []string{"SORTBY", tr.sortBy, tr.direction})
	tr.answers = append(tr.answers, answer{
		keyset: keyset,
		top:    c.texts(slices.Concat(ordered, []string{"LIMIT", limit})...),
		all:    c.texts(plain...), paged: c.pages(plain, limit, func() {}), some: c.texts(slices.Concat(plain, []string{"LIMIT", limit})...),
		ordered: c.texts(ordered...), orderPaged: c.pages(ordered, limit, func() {}),
		skipped:   c.texts(slices.Concat(ordered, []string{"OFFSET", "2", "LIMIT", limit})...),
		twice:     c.texts(slices.Concat(ordered, []string{"SORTBY", tr.thenBy, tr.direction})...),
		count:     c.do("KEYSET.COUNT", keyset, tr.example).N,
		aggregate: commandtest.Render(c.do("KEYSET.AGGREGATE", keyset, tr.example, "GROUPBY", "b", "COUNT", "AVG", "a", "MIN", "a", "DISTINCT", "o.x")),
	})
}

func (tr *trial) check(t *testing.T, entries []entry) {
	want, twice := find(entries, tr.example, tr.sortBy), find(entries, tr.example, tr.sortBy, tr.thenBy)
	if tr.direction == "DESC" {
		slices.Reverse(want)
		slices.Reverse(twice)
	}
	top := want[:min(len(want), tr.limit)]
	for i, a := range tr.answers {
		what := fmt.Sprintf("answer %d, %s %.300s SORTBY %s %s LIMIT %d: ", i, a.keyset, tr.example, tr.sortBy, tr.direction, tr.limit)
		expectKeys(t, what+"all", sorted(a.all), sorted(want))
		expectKeys(t, what+"paged", sorted(a.paged), sorted(want))
		expectKeys(t, what+"sorted", a.ordered, want)
		expectKeys(t, what+"sorted and limited", a.top, top)
		expectKeys(t, what+"sorted and paged", a.orderPaged, want)
		expectKeys(t, what+"with an offset", a.skipped, want[min(len(want), 2):min(len(want), 2+tr.limit)])
		expectKeys(t, what+"then by "+tr.thenBy, a.twice, twice)
		if len(a.some) != len(top) || slices.ContainsFunc(a.some, func(key string) bool { return !slices.Contains(want, key) }) {
			t.Fatalf("%slimited: got %q of %q", what, a.some, want)
		}
		if a.count != int64(len(want)) || a.aggregate != tr.answers[0].aggregate {
			t.Fatalf("%scounted %d of %d, and summed up as\n%s\nand as\n%s", what, a.count, len(want), a.aggregate, tr.answers[0].aggregate)
		}
	}
}

func TestAFollowerTakesDeadlinesFromTheRecords(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		s, f := commandtest.StartWithFollower(t, tableWith())
		c := connect(t, s)
		c.do("KEYSET.CREATE", "s", "s:*", "EXPIRY", "TOUCHED", "1000", "REFERENCE", "up\xff", "s", "JOURNAL", "1kb")
		c.do("MSET", "s:1", "a", "s:2", "b")
		time.Sleep(300 * time.Millisecond)
		c.do("GET", "s:1")
		c.do("BATCH", "(", "SET", "s:2", "c", ")")
		time.Sleep(100 * time.Millisecond)
		f.CatchUp()
		for _, each := range []client{c, connect(t, f.Server)} {
			each.Expect("PTTL s:1", "900")
			each.Expect("PTTL s:2", "600")
			each.Expect("KEYSET.LIST", commandtest.Render(c.do("KEYSET.LIST")))
		}
	})
}
