package cluster_test

import (
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/resp"
)

var splitLine = commandtest.Split

func digest(script string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(script))) }

func TestSpreadTranscripts(t *testing.T) {
	text, err := os.ReadFile("testdata/spread.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, tr := range commandtest.ParseTranscripts(t, string(text))[1:] {
		t.Run(tr.Title, func(t *testing.T) {
			withGrid(t, 3, strings.Join(tr.Flags, " "), func(_ *testing.T, g *clustertest.Grid) { tr.Check(g.Member(2).Server) })
		})
	}
}

// pages follows a cursor to its end.
func pages(c *commandtest.Conn, before, after string) (items []resp.Value) {
	for cursor := "0"; ; {
		page := c.Do(slices.Concat(strings.Fields(before), []string{cursor}, strings.Fields(after))...)
		items, cursor = append(items, page.Items[1].Items...), string(page.Items[0].Text)
		if cursor == "0" {
			return items
		}
	}
}

func TestASpreadTenantAnswersAsASingleNodeDoes(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		random, single := rand.New(rand.NewPCG(1, 1)), commandtest.Start(t).Connect()
		members := []*commandtest.Conn{g.Member(1).Connect(), g.Member(2).Connect(), g.Member(3).Connect()}
		compare := func(line string, ask func(*commandtest.Conn) resp.Value) {
			t.Helper()
			got, want := commandtest.Render(ask(members[random.IntN(3)])), commandtest.Render(ask(single))
			if got != want || want[0] == '-' {
				t.Fatalf("%s\n%s", line, commandtest.Contrast(got, want))
			}
		}
		both := func(format string, args ...int) {
			t.Helper()
			words := strings.Fields(format)
			for _, n := range args {
				at := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "#") })
				words[at] = strings.Replace(words[at], "#", strconv.Itoa(n), 1)
			}
			compare(strings.Join(words, " "), func(c *commandtest.Conn) resp.Value {
				v := c.Do(words...)
				if words[0] != "KEYS" && (words[0] != "KEYSET.QBE" || slices.Contains(words, "SORTBY")) {
					return v
				}
				return commandtest.Sorted(v)
			})
		}
		both("KEYSET.CREATE orders o:<id:int> INDEX n")
		both("KEYSET.CREATE lines l:<id:int> REFERENCE order orders")
		both("PROCESSOR.DEPLOY bump entry:set('n',entry:get('n')+1)")
		n := random.IntN
		for step := range 150 {
			both("HSET o:# n # price #.25 region r#", n(60), n(20), n(99), n(3))
			both("HSET l:# order # sku #", n(100), n(60), n(4))
			both("MSET s:# # s:# # s:# #", n(30), step, n(30), step+1, n(30), step+2)
			switch step % 10 {
			case 0:
				both(`KEYSET.QBE orders {"n":{"$gte":#}} WITHVALUES SORTBY price DESC LIMIT #`, n(20), 1+n(9))
				both(`KEYSET.QBE orders {"region":"r#"} RETURN 1 n`, n(3))
			case 1:
				both(`KEYSET.QBE orders {"$has":[{"lines":{"sku":#}},{"lines":{"sku":#}}]}`, n(4), n(4))
				both(`KEYSET.COUNT orders {"$has":[{"lines":{"sku":#}}]}`, n(4))
			case 2:
				both("KEYSET.AGGREGATE orders ALL GROUPBY region COUNT SUM price AVG n MIN n MAX nothing DISTINCT n")
			case 3:
				both("MGET s:# o:# s:# s:#", n(30), n(60), n(30), n(30))
				both("KEYSET.MGET orders o:# o:# o:#", n(60), n(60), n(60))
				both("EXISTS s:# s:# s:1 s:1", n(30), n(30))
			case 4:
				both("DEL s:# l:# s:#", n(30), n(100), n(30))
				both(`KEYSET.DEL lines {"sku":#,"order":{"$lt":9}}`, n(4))
			case 5:
				both(`INVOKE.ALL bump orders {"region":"r#"}`, n(3))
			case 6:
				both(`KEYSET.TAKE orders {"n":{"$lt":#}} SORTBY n`, n(20))
			case 7:
				both("DBSIZE")
				both("KEYS l:1*")
			case 8:
				for _, walk := range [][2]string{{"SCAN", "COUNT 7"}, {"KEYSET.QBE lines ALL CURSOR", "COUNT 7"}} {
					compare(walk[0], func(c *commandtest.Conn) resp.Value {
						return commandtest.Sorted(resp.Value{Token: resp.Token{Type: resp.TypeArray}, Items: pages(c, walk[0], walk[1])})
					})
				}
			case 9:
				compare("sorted pages", func(c *commandtest.Conn) resp.Value {
					return resp.Value{Token: resp.Token{Type: resp.TypeArray}, Items: pages(c, "KEYSET.QBE orders ALL SORTBY n DESC CURSOR", "COUNT 5")}
				})
			}
		}
	})
}

func TestPublishingReachesEveryMember(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		var listeners []*commandtest.Conn
		for number := 1; number <= 3; number++ {
			listeners = append(listeners, g.Member(number).Connect())
			listeners[number-1].Do("PSUBSCRIBE", "n*")
		}
		late := g.Start(4).Connect()
		g.Settle()
		late.Expect("PUBLISH news hello", "3")
		for _, c := range listeners {
			expectPush(t, c, `["pmessage", "n*", "news", "hello"]`)
		}
		listeners[0].Do("PUNSUBSCRIBE")
		_ = listeners[1].Close()
		expectSilence(t, listeners[2])
		late.Expect("PUBLISH news again", "1")
		expectSilence(t, listeners[0])
	})
}

func TestABadTimerSetMovesNothing(t *testing.T) {
	withGrid(t, 1, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Expect("TIMER.SET t EVERY 9999 DO INCR a", "…")
		c.Expect("TIMER.SET t EVERY 0 DO INCR b", "-ERR …")
		c.Expect("TIMER.NEXT t", "[…]")
	})
}

func TestATimerThatMovesRunsOnlyInItsNewPartition(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		c, from, to := g.Member(1).Connect(), keyLedBy(g.Member(2), "n"), keyLedBy(g.Member(3), "n")
		c.Expect("TIMER.SET t EVERY 1000 DO INCR "+from, "…")
		c.Expect("TIMER.PAUSE t", "+OK")
		c.Expect("TIMER.SET t EVERY 1000 DO INCR "+to, "…")
		time.Sleep(1500 * time.Millisecond)
		c.Expect("TIMER.RESUME t", "+OK")
		time.Sleep(time.Second)
		c.Expect("MGET "+from+" "+to, `[nil, "1"]`)
	})
}
