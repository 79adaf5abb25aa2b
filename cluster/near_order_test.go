package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
)

// A staleCopy is a key that member 1 leads, and member 3 has in its near cache. Its invalidations are slow to arrive.
type staleCopy struct {
	key    string
	reader *commandtest.Conn
}

// withStaleCopy gives only member 3 a near cache, or with everywhere all three.
func withStaleCopy(t *testing.T, everywhere bool, test func(*testing.T, *clustertest.Grid, staleCopy)) {
	withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		for number := 1; number <= 3; number++ {
			g.Launch(number, func(o *cluster.Options) {
				if everywhere || number == 3 {
					o.NearCacheBytes = 1 << 20
				}
			}).Wait()
		}
		g.Settle()
		stale := staleCopy{keyLedBy(g.Member(1), "k"), g.Member(3).Connect()}
		stale.reader.Expect("SET "+stale.key+" old", "+OK")
		for try := 1; infoField(stale.reader, "near_cache_hits") == 0; try++ {
			if try == 100 {
				t.Fatal("the key is not cached")
			}
			time.Sleep(50 * time.Millisecond)
			stale.reader.Expect("GET "+stale.key, `"old"`)
		}
		g.Delay(1, 3, 50*time.Millisecond)
		test(t, g, stale)
	})
}

// The requests write the cached key k, or see a write to it, and then find y unchanged. Whoever changes y comes after that.
func TestNoNearCacheShowsAKeyAsItWasBeforeWhatAnotherPartitionHasBuiltOn(t *testing.T) {
	const setK = "redis.call('SET', ARGV[1], 'new')"
	for _, test := range []struct {
		name, meanwhile string
		requests        []string
	}{
		{"a script reads", "", []string{`EVAL "` + setK + ` return redis.call('GET', ARGV[2])" 0 $k $y`}},
		{"a transaction reads", "", []string{"MULTI", "SET $k new", "GET $y", "EXEC"}},
		{"a transaction writes a third key", "", []string{"MULTI", "SET $z z", "SET $k new", "GET $y", "EXEC"}},
		{"a transaction only reads", "SET $k new", []string{"MGET $k $y"}},
		{"a transaction reads another key of the write", "MSET $k new {$k}2 new", []string{"MGET {$k}2 $y"}},
		{"a script flushes", "", []string{`EVAL "local y = redis.call('GET', ARGV[1]) redis.call('FLUSHDB') return y" 0 $y`}},
		{"a pipeline reads", "", []string{"SET $k new", "GET $y"}},
		{"a pipeline writes", "", []string{"SET $k new", "GETSET $y mine"}},
		{"a pipeline only reads", "SET $k new", []string{"GET $k", "GET $y"}},
		{"a pipeline begins with a script", "", []string{`EVAL "` + setK + `" 0 $k`, "GETSET $y mine"}},
	} {
		for variant := range 4 {
			asked, everywhere := 1+variant%2, variant >= 2
			t.Run(fmt.Sprintf("%s, member %d, caches everywhere %t", test.name, asked, everywhere), func(t *testing.T) {
				withStaleCopy(t, everywhere, func(t *testing.T, g *clustertest.Grid, stale staleCopy) {
					c, writer, next := g.Member(asked).Connect(), g.Member(1).Connect(), g.Member(2).Connect()
					y := keyLedBy(g.Member(2), "y")
					keys := strings.NewReplacer("$k", stale.key, "$y", y, "$z", keyLedBy(g.Member(2), "z"))
					next.Expect("SET "+y+" old", "+OK")
					if test.meanwhile != "" {
						writer.Send(commandtest.Split(t, keys.Replace(test.meanwhile))...)
						time.Sleep(time.Millisecond)
					}
					go func() { _, _ = c.Write([]byte(keys.Replace(strings.Join(test.requests, "\r\n") + "\r\n"))) }()
					time.Sleep(5 * time.Millisecond)
					next.Expect("SET "+y+" new", "+OK")
					cached, last := commandtest.Render(stale.reader.Do("GET", stale.key)), ""
					for range test.requests {
						last = commandtest.Render(c.Receive())
					}
					switch {
					case !strings.Contains(last, `"old"`) && !strings.HasSuffix(strings.TrimSuffix(last, "]"), `"new"`):
						t.Errorf("the last reply was %s", last)
					case strings.Contains(last, `"old"`) && cached == `"old"`:
						t.Errorf("the last reply was %s, and yet after y had changed, k was %s", last, cached)
					}
				})
			})
		}
	}
}

func TestAMessageDoesNotGetAheadOfTheInvalidationOfTheWriteBeforeIt(t *testing.T) {
	withStaleCopy(t, false, func(t *testing.T, g *clustertest.Grid, stale staleCopy) {
		c, subscriber := g.Member(1).Connect(), g.Member(2).Connect()
		subscriber.Expect("SUBSCRIBE news", `["subscribe", "news", 1]`)
		go func() { _, _ = c.Write([]byte("SET " + stale.key + " new\r\nPUBLISH news changed\r\n")) }()
		expectPush(t, subscriber, `["message", "news", "changed"]`)
		stale.reader.Expect("GET "+stale.key, `"new"`)
	})
}
