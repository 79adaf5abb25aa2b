package cluster_test

import (
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
)

func TestACommandThatWaitsForALeaderIsNotTakenForAnEarlierBlockedOne(t *testing.T) {
	withGrid(t, 3, "", func(_ *testing.T, g *clustertest.Grid) {
		c := g.Member(2).Connect()
		c.Expect("XREAD BLOCK 10 STREAMS s $", "nil[]")
		g.Stop(1)
		time.Sleep(time.Millisecond)
		c.Expect("SET k v", "+OK")
		c.Expect("GET k", `"v"`)
	})
}

func TestAForwardedTransactionMaySelectADatabase(t *testing.T) {
	withGrid(t, 2, "", func(_ *testing.T, g *clustertest.Grid) {
		c := g.Member(2).Connect()
		selectInTransaction := func() {
			c.Expect("MULTI", "+OK")
			c.Expect("SELECT 3", "+QUEUED")
			c.Expect("SET k three", "+QUEUED")
			c.Expect("EXEC", "[+OK, +OK]")
		}
		selectInTransaction()
		c.Expect("SELECT 0", "+OK")
		c.Expect("GET k", "nil")
		selectInTransaction()
		c.Expect("GET k", `"three"`)
	})
}

func TestAWriteWhoseClientIsCutOffByTheLeaderRunsOnce(t *testing.T) {
	withGrid(t, 2, "", func(t *testing.T, g *clustertest.Grid) {
		c, other := g.Member(2).Connect(), g.Member(1).Connect()
		other.Expect(`CONFIG SET client-output-buffer-limit "pubsub 1kb 0 0"`, "+OK")
		c.Do("HELLO", "3")
		c.Do("SUBSCRIBE", "news")
		c.Send("EVAL", "redis.call('incr', 'n') redis.call('publish', 'news', ARGV[1])", "0", strings.Repeat("x", 2000))
		time.Sleep(time.Second)
		other.Expect("GET n", `"1"`)
		expectClosed(t, c)
	})
}

func TestASubscriberThatIsCutOffByAnotherMemberIsDisconnected(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		publisher, listener := g.Member(1).Connect(), g.Member(3).Connect()
		publisher.Expect(`CONFIG SET client-output-buffer-limit "pubsub 1mb 0 0"`, "+OK")
		listener.Do("SUBSCRIBE", "news")
		g.Stall(3)
		defer g.Stall(0)
		message, heard := strings.Repeat("x", 256<<10), int64(1)
		for sent := 0; heard > 0; sent++ {
			heard = mustDo(t, publisher, "PUBLISH", "news", message).N
			if sent > 100 {
				t.Fatal("the messages pile up on their way")
			}
			time.Sleep(time.Millisecond)
		}
		g.Stall(0)
		expectClosed(t, listener)
	})
}

func TestBlockingOnEveryPartitionOutlivesATransfer(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		c, taker, reader := g.Member(2).Connect(), g.Member(2).Connect(), g.Member(2).Connect()
		c.Expect("KEYSET.CREATE jobs job:* JOURNAL 1mb", "+OK")
		taker.Send("KEYSET.TAKE", "jobs", "ALL", "BLOCK", "0")
		reader.Send("EVENTS.READ", "__map__:jobs", "0", "COUNT", "1", "BLOCK", "0")
		time.Sleep(time.Millisecond)
		g.Member(1).Node.Leave()
		g.Stop(1)
		expectSilence(t, taker)
		expectSilence(t, reader)
		c.Expect("SET job:1 v", "+OK")
		expectPush(t, taker, `[["job:1", ["$value", "v"]]]`)
		expectPush(t, reader, `[…"type":"inserted"…`)
	})
}
