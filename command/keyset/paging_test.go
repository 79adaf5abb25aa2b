package keyset_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/command/commandtest"
)

// The keys that stay as they are must come once each, and in order, while others
// come and go around them: between pages, and on another connection during them.
func TestPagingKeepsItsPromiseUnderWrites(t *testing.T) {
	const stable = 1500
	queries := map[string]string{
		"scan":           `p:<kind>:<id> '{"n":{"$gte":0}}'`,
		"index":          `ps '{"n":{"$gte":0}}'`,
		"sorted scan":    `p:<kind>:<id> '{"n":{"$gte":0}}' SORTBY n`,
		"sorted index":   `ps ALL SORTBY n`,
		"backward index": `ps '{"n":{"$gte":0}}' SORTBY n DESC`,
	}
	for name, query := range queries {
		t.Run(name, func(t *testing.T) {
			s := commandtest.Start(t)
			c, writer := connect(t, s), connect(t, s)
			c.do("KEYSET.CREATE", "ps", "p:<kind>:<id>", "INDEX", "n")
			var want []string
			for i := range stable {
				want = append(want, fmt.Sprintf("p:stable:%04d", i))
				c.do("HSET", want[i], "n", strconv.Itoa(i/10))
			}
			turns, done := make(chan struct{}), make(chan struct{})
			go func() {
				defer close(done)
				random := rand.New(rand.NewPCG(1, 2))
				for range turns {
					for range 100 {
						key := fmt.Sprint("p:moving:", random.IntN(stable))
						writer.Do([][]string{{"DEL", key}, {"HSET", key, "n", strconv.Itoa(random.IntN(stable / 10))}}[min(random.IntN(3), 1)]...)
					}
				}
			}()
			got := c.pages(commandtest.Split(t, "KEYSET.QBE "+query), "47", func() { turns <- struct{}{} })
			close(turns)
			<-done

			got = slices.DeleteFunc(got, func(key string) bool { return strings.Contains(key, "moving") })
			if !strings.Contains(query, "SORTBY") {
				slices.Sort(got)
			} else if strings.Contains(query, "DESC") {
				slices.Reverse(got)
			}
			expectKeys(t, query, got, want)
		})
	}
}

func TestACursorKeepsItsPlan(t *testing.T) {
	s := commandtest.Start(t)
	c := connect(t, s)
	c.do("KEYSET.CREATE", "ps", "p:<id>")
	var want []string
	for i := range 100 {
		want = append(want, fmt.Sprint("p:", i))
		c.do("HSET", want[i], "n", "1")
	}
	query := []string{"KEYSET.QBE", "ps", `{"n":1}`}
	got := c.pages(query, "10", func() { c.do("KEYSET.ALTER", "ps", "INDEX", "n") })
	expectKeys(t, "a scan during which an index came", sorted(got), sorted(want))

	next := `KEYSET.QBE ps '{"n":1}' COUNT 10 CURSOR ` + string(c.do(append(query, "CURSOR", "0", "COUNT", "10")...).Items[0].Text)
	connect(t, s).Expect(next, commandtest.Render(c.do(commandtest.Split(t, next)...)))
	c.Expect(next+" SORTBY n", "-ERR invalid cursor…")
	c.do("KEYSET.ALTER", "ps", "DROPINDEX", "n")
	c.Expect(next, "-ERR the index that this cursor uses has gone…")
}
