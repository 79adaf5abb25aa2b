package keyset_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/resp"
)

// These tests are of the fields of a schema, through both FT.SEARCH and KEYSET.QBE.

var vocabulary = strings.Fields("run runs running jump jumped the cat cats über 12 1.5 x")

const documentSchema = "PREFIX 2 d:a d:b SCHEMA title TEXT WEIGHT 2 body TEXT tags TAG INDEXMISSING n NUMERIC at GEO " +
	"v VECTOR HNSW 8 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2 EF_RUNTIME 64"

func blob(components ...float32) string {
	var b []byte
	for _, c := range components {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(c))
	}
	return string(b)
}

func (g generator) sentence(separator string) string {
	words := make([]string, g.IntN(5))
	for i := range words {
		words[i] = pick(g, vocabulary...)
	}
	return strings.Join(words, separator)
}

func (g generator) documentWrite() []string {
	key := func() string { return fmt.Sprintf("d:%s{%d}%d", pick(g, "a", "b", "c"), g.IntN(3), g.IntN(20)) }
	values := map[string]string{
		"title": g.sentence(" "), "body": g.sentence(", "), "tags": g.sentence(","), "n": pick(g, "1", "2", "2.0", "+3", "-inf", "4", "5", "bad"),
		"at": fmt.Sprintf("%g,%g", g.Float64(), g.Float64()), "v": blob(float32(g.IntN(9)), float32(g.IntN(9))),
	}
	name := pick(g, "title", "body", "tags", "n", "at", "v")
	whole := []string{"HSET", key()}
	for _, name := range []string{"title", "body", "tags", "n", "at", "v"} {
		whole = append(whole, name, values[name])
	}
	return pick(g, whole, whole, whole, []string{"HSET", key(), name, values[name]}, []string{"HDEL", key(), name}, []string{"DEL", key()},
		[]string{"RENAME", key(), key()}, []string{"SET", key(), "text"}, []string{"PEXPIRE", key(), "6"}, []string{"HPEXPIRE", key(), "6", "FIELDS", "1", name})
}

func (g generator) searchQuery(depth int) string {
	word := func() string { return pick(g, "run", "running", "jumps", "cat", "über", "12", "x") }
	if depth < 2 && g.IntN(2) == 0 {
		return fmt.Sprintf(pick(g, "(%s %s)", "(%s %s)", "(%s | %s)", "(%s -%s)", "(%s ~%s)"), g.searchQuery(depth+1), g.searchQuery(depth+1))
	}
	return pick(g, word(), "@title:"+word(), fmt.Sprintf(`"%s %s"`, word(), word()), "ru*", "*ump*", "(*)", "ismissing(@tags)",
		"@tags:{"+word()+"}", fmt.Sprintf("@tags:{%s|%s|1*}", word(), word()), "@n:[2 2]", fmt.Sprintf("@n:[(%d +inf]", g.IntN(5)),
		fmt.Sprintf("@at:[0.5 0.5 %d km]", g.IntN(60)), fmt.Sprintf("@v:[VECTOR_RANGE %d $v]", g.IntN(20)))
}

func (c client) search(query string, options ...string) string {
	c.t.Helper()
	return commandtest.Render(c.do(slices.Concat([]string{"FT.SEARCH", "docs", query, "NOCONTENT", "DIALECT", "2", "PARAMS", "2", "v", blob(4, 4)}, options)...))
}

func TestSearchesByIndexesAgreeWithScans(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			commandtest.WithFakeClock(t, func(t *testing.T) { checkSearches(t, generator{rand.New(rand.NewPCG(seed, 2))}) })
		})
	}
}

func checkSearches(t *testing.T, g generator) {
	s, f := commandtest.StartWithFollower(t, tableWith())
	primary, replica, scanner := connect(t, s), connect(t, f.Server), connect(t, s)
	primary.do(strings.Fields("FT.CREATE docs " + documentSchema)...)
	// This user's scores are worked out by a scan, since some keys might be hidden from it.
	primary.do("ACL", "SETUSER", "narrow", "on", "nopass", "+@all", "~d:a*", "~d:b*")
	scanner.do("AUTH", "narrow", "any")
	plans := map[string]int{}
	for round := range 25 {
		for range 25 {
			undone := slices.Concat([]string{"BATCH"}, g.documentWrite(), []string{"("}, g.documentWrite(), strings.Fields("; FT.SEARCH docs x ;"), g.documentWrite(), []string{")"})
			primary.Do(pick(g, g.documentWrite(), undone)...)
		}
		if round == 12 {
			primary.do("FT.ALTER", "docs", "SCHEMA", "ADD", "more", "NUMERIC")
		}
		f.CatchUp() // before it can expire a key that has been renamed
		time.Sleep(time.Duration(g.IntN(4)) * time.Millisecond)
		primary.search("-nothing") // which expires what is due
		f.CatchUp()
		for range 6 {
			// No index helps with a negation.
			query, limit := g.searchQuery(0), strconv.Itoa(g.IntN(6))
			scanned := "-(-(" + query + "))"
			for _, order := range [][]string{{"SORTBY", "n"}, {"SORTBY", "n", "DESC"}, {"SORTBY", "title", "DESC"}, {"SORTBY", "__key"}, {"SCORER", "DOCSCORE"}} {
				want := scanner.search(scanned+" -nothing", append(order, "LIMIT", "0", limit)...)
				for _, c := range []client{primary, replica} {
					if got := c.search(query, append(order, "LIMIT", "0", limit)...); got != want {
						t.Fatalf("%s %q LIMIT %s\n got %s\nwant %s", query, order, limit, got, want)
					}
				}
			}
			nearest := "=>[KNN 4 @v $v]"
			if got, want := primary.search("("+query+")"+nearest), primary.search(scanned+"=>[KNN 1000 @v $v HYBRID_POLICY ADHOC_BF]", "LIMIT", "0", "4"); keysIn(got) != keysIn(want) {
				t.Fatalf("%s%s\n got %s\nwant %s", query, nearest, got, want)
			}
			if got, want := primary.search(query, "WITHSCORES"), scanner.search(query, "WITHSCORES"); got != want {
				t.Fatalf("the scores of %s\n got %s\nwant %s", query, got, want)
			}
			plan, _, _ := strings.Cut(string(primary.do("FT.EXPLAIN", "docs", query, "DIALECT", "2", "PARAMS", "2", "v", blob(4, 4), "SORTBY", "n").Text), "\n")
			plans[plan]++
		}
	}
	if len(plans) < 3 {
		t.Errorf("few plans were tried: %v", plans)
	}
	primary.do("KEYSET.DEL", "*", "ALL")
	f.CatchUp()
	for _, c := range []client{primary, replica} {
		for _, status := range field(c.do("KEYSET.INFO", "docs"), "index-status").Items {
			if field(status, "items").N != 0 {
				t.Errorf("with no entries, an index is left with %s", commandtest.Render(status))
			}
		}
	}
}

// keysIn is a rendered reply without its count.
func keysIn(reply string) string { return strings.TrimLeft(reply, "[0123456789") }

func awaitIndexes(c client, keyset string) {
	for slices.ContainsFunc(field(c.do("KEYSET.INFO", keyset), "index-status").Items, func(s resp.Value) bool { return string(field(s, "state").Text) != "ready" }) {
		time.Sleep(time.Millisecond)
	}
}

func TestGraphsFindNearlyAllTheNearest(t *testing.T) {
	const dim, entries, k, queries = 8, 3000, 10, 20
	g, c := rand.New(rand.NewPCG(1, 3)), connect(t, commandtest.StartWith(t, engine.Options{Table: tableWith()}))
	random := func() []float32 {
		v := make([]float32, dim)
		for i := range v {
			v[i] = float32(g.IntN(1000))
		}
		return v
	}
	vectors := make([][]float32, entries)
	for i := range vectors {
		vectors[i] = random()
		c.do("HSET", fmt.Sprint("p:", i), "v", blob(vectors[i]...), "third", strconv.Itoa(i%3), "hundredth", strconv.Itoa(i%100))
	}
	c.do(strings.Fields("KEYSET.CREATE points p:<id:int> INDEX hundredth FIELD v VECTOR HNSW 10 TYPE FLOAT32 DIM 8 DISTANCE_METRIC L2 M 8 EF_CONSTRUCTION 40")...)
	awaitIndexes(c, "points")
	for _, filter := range []struct {
		example, plan string
		stride        int
	}{{"", "nearest", 1}, {`"third":0,`, "nearest", 3}, {`"hundredth":0,`, "index", 100}} {
		found := 0
		for range queries {
			target := random()
			distance := func(i int) (sum float32) {
				for d := range dim {
					sum += (vectors[i][d] - target[d]) * (vectors[i][d] - target[d])
				}
				return sum
			}
			var ids []int
			for i := 0; i < entries; i += filter.stride {
				ids = append(ids, i)
			}
			slices.SortFunc(ids, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
			query := []string{"points", fmt.Sprintf(`{%s"v":{"$near":%s}}`, filter.example, encode(target)), "SORTBY", "$distance", "LIMIT", strconv.Itoa(k)}
			if plan := field(c.do(append([]string{"KEYSET.EXPLAIN"}, query...)...), "plan").Text; string(plan) != filter.plan {
				t.Fatalf("%s has the plan %s", query[1], plan)
			}
			keys := c.texts(append([]string{"KEYSET.QBE"}, query...)...)
			for _, i := range ids[:k] {
				if slices.Contains(keys, fmt.Sprint("p:", i)) {
					found++
				}
			}
		}
		if found < k*queries*95/100 {
			t.Errorf("with {%s}, %d of the %d nearest were found", filter.example, found, k*queries)
		}
	}
}
