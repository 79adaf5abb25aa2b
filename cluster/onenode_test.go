package cluster_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/store"
)

// These tests hold a cluster to what one node does, where two members each have a part in it.

// keyLedBy returns a key of the default tenant whose partition a member leads.
func keyLedBy(m *clustertest.Member, prefix string) string {
	for n := 0; ; n++ {
		if key := prefix + strconv.Itoa(n); m.Engine.Tenants.Default().Store.Led().Covers(store.ShardOf([]byte(key))) {
			return key
		}
	}
}

func TestATimersCommandOnSeveralPartitionsDoesWhatAClientsDoes(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		c := g.Member(2).Connect()
		run := func(command, result string) {
			c.Do(commandtest.Split(t, "TIMER.SET t EVERY 1000000 DO "+command)...)
			c.Expect("TIMER.RUN t", `[…"status", "completed"…"result", `+result+`…]`)
		}
		run("MSET m1 a m2 b m3 c", `'"OK"'`)
		c.Expect("MGET m1 m2 m3", `["a", "b", "c"]`)
		run("MGET m3 none m1", `'["c",null,"a"]'`)
		run("EXISTS m1 m2 m3", `"3"`)
		run("DBSIZE", `"3"`)
		run("DEL m1 m2 none", `"2"`)
		c.Expect("MGET m1 m2 m3", `[nil, nil, "c"]`)
		run("FLUSHALL", `'"OK"'`)
		c.Expect("DBSIZE", "0")

		c.Do("TIMER.SET", "t", "EVERY", "1000", "DO", "MSET", "m1", "x", "m2", "y", "m3", "z")
		time.Sleep(1500 * time.Millisecond)
		c.Expect("MGET m1 m2 m3", `["x", "y", "z"]`)
	})
}

func TestATransactionCannotDeleteAProcessorThatATimerUses(t *testing.T) {
	withGrid(t, 4, "--placement spread", func(_ *testing.T, g *clustertest.Grid) {
		c := g.Member(2).Connect()
		c.Expect(`PROCESSOR.DEPLOY p "return 1"`, "1")
		deleteInTransaction := func(want string) {
			c.Expect("MULTI", "+OK")
			c.Expect("PROCESSOR.DELETE p", "+QUEUED")
			c.Expect("PING", "+QUEUED")
			c.Expect("EXEC", want)
		}
		// Some of these timers are in partitions of which the member that changes definitions has no replica.
		for n := range 40 {
			c.Do("TIMER.SET", "t", "EVERY", "1000000", "DO", "INVOKE", "p", strconv.Itoa(n))
			deleteInTransaction("[-ERR timer 't' uses this processor…, +PONG]")
		}
		c.Expect("TIMER.DEL t", "1")
		deleteInTransaction("[+OK, +PONG]")
		c.Expect("PROCESSOR.LIST", "[]")
	})
}

func TestAClientsMessagesArriveInOrderWhereverTheyArise(t *testing.T) {
	withGrid(t, 5, "", func(t *testing.T, g *clustertest.Grid) {
		leader, entry := leaderOf(g, 1)
		far := 5
		if leader == far || entry == far {
			t.Fatalf("members %d and %d leave none to listen on", leader, entry)
		}
		c, listener := g.Member(entry).Connect(), g.Member(far).Connect()
		c.Expect("CONFIG SET notify-keyspace-events K$", "+OK")
		listener.Do("SUBSCRIBE", "ch")
		listener.Do("SUBSCRIBE", "__keyspace@0__:watched")
		expect := func(messages ...string) {
			for _, message := range messages {
				expectPush(t, listener, `["message", "…", "`+message+`"]`)
			}
		}

		g.Delay(leader, far, 20*time.Millisecond)
		for _, line := range []string{"MULTI", "SET k v", "PUBLISH ch 1", "EXEC", "PUBLISH ch 2", "SET watched v", "PUBLISH ch 3"} {
			mustDo(t, c, strings.Fields(line)...)
		}
		expect("1", "2", "set", "3")

		g.Delay(entry, far, 20*time.Millisecond)
		for _, line := range []string{"PUBLISH ch 4", "SET watched v", "PUBLISH ch 5"} {
			mustDo(t, c, strings.Fields(line)...)
		}
		mustDo(t, c, "EVAL", "redis.call('publish', 'ch', 6)", "0")
		expect("4", "set", "5", "6")
	})
}

func TestABlockedCommandFollowsAChangeOfPlacement(t *testing.T) {
	withGrid(t, 3, "", func(t *testing.T, g *clustertest.Grid) {
		operator := g.Member(1).Connect()
		operator.Expect("CONFIG SET requirepass secret", "+OK")
		operator.Expect("TENANT.CREATE acme PASSWORD p", "+OK")
		login := func(member int) *commandtest.Conn {
			c := g.Member(member).Connect()
			c.Expect("AUTH acme p", "+OK")
			return c
		}
		for _, placement := range []string{"SPREAD", "WHOLE"} {
			var waiters []*commandtest.Conn
			for n := range 9 {
				waiters = append(waiters, login(1+n%3))
				waiters[n].Send("BLPOP", "q"+strconv.Itoa(n), "0")
			}
			time.Sleep(100 * time.Millisecond)
			operator.Expect("TENANT.SET acme PLACEMENT "+placement, "+OK")
			pusher := login(2)
			for n, waiter := range waiters {
				pusher.Expect("RPUSH q"+strconv.Itoa(n)+" job", "1")
				expectPush(t, waiter, `["q`+strconv.Itoa(n)+`", "job"]`)
			}
		}
	})
}

func TestAFlushAcrossPartitionsInvalidatesOnce(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		own, far := keyLedBy(g.Member(1), "k"), keyLedBy(g.Member(2), "k")
		c, writer := tracks(t, g, 1, "", own, far), g.Member(3).Connect()
		for _, flush := range []string{"FLUSHALL", "SWAPDB 0 1", "FLUSHDB"} {
			writer.Expect(flush, "+OK")
			expectPush(t, c, `>["invalidate", nil]`)
			c.Expect("GET "+far, "nil")
			writer.Expect("MSET "+own+" 1 "+far+" 1", "+OK")
			expectInvalidation(t, c, far)
			expectSilence(t, c)
		}
	})
}

func TestNoLoopCoversACommandThatIsSplit(t *testing.T) {
	for _, mode := range []string{"", " BCAST"} {
		t.Run("NOLOOP"+mode, func(t *testing.T) {
			withGrid(t, 2, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
				c, other := g.Member(1).Connect(), g.Member(2).Connect()
				own, far := keyLedBy(g.Member(1), "k"), keyLedBy(g.Member(2), "k")
				c.Do("HELLO", "3")
				c.Expect("CLIENT TRACKING ON NOLOOP"+mode, "+OK")
				c.Do("GET", own)
				c.Do("GET", far)
				c.Expect("MSET "+own+" 1 "+far+" 2", "+OK")
				expectSilence(t, c)
				c.Expect("MGET "+own+" "+far, `["1", "2"]`)
				c.Expect("SET "+own+" 3", "+OK")
				c.Expect("SET "+far+" 4", "+OK")
				expectSilence(t, c)

				c.Expect("MGET "+own+" "+far, `["3", "4"]`)
				c.Expect("GET "+own, `"3"`)
				other.Expect("SET "+own+" 5", "+OK")
				expectPush(t, c, `>["invalidate", ["`+own+`"]]`)
				expectSilence(t, c)
			})
		})
	}
}

func TestADenialIsLoggedByTheMemberThatWasAsked(t *testing.T) {
	withGrid(t, 2, "", func(_ *testing.T, g *clustertest.Grid) {
		leader, entry := leaderOf(g, 1)
		operator, c := g.Member(entry).Connect(), g.Member(entry).Connect()
		operator.Expect("ACL SETUSER clerk on nopass +@all ~open:*", "+OK")
		c.Expect("AUTH clerk x", "+OK")
		c.Expect("CLIENT SETNAME till", "+OK")
		c.Expect(`EVAL "return redis.call('get', 'closed')" 0`, "-ERR ACL failure in script…")
		operator.Expect("ACL LOG", `[["count", 1, "reason", "key", "context", "lua", "object", "closed", "username", "clerk"…name=till …]]`)
		g.Member(leader).Connect().Expect("ACL LOG", "[]")
	})
}

func TestHitsAndMissesAreThoseOfTheMemberThatRanTheRead(t *testing.T) {
	withGrid(t, 2, "--near-cache 1mb", func(_ *testing.T, g *clustertest.Grid) {
		leaderNumber, entryNumber := leaderOf(g, 1)
		leader, entry := g.Member(leaderNumber).Connect(), g.Member(entryNumber).Connect()
		entry.Expect("SET k v", "+OK")
		time.Sleep(time.Second)
		entry.Expect("GET none", "nil")
		for range 3 { // the first fills the near cache
			entry.Expect("GET k", `"v"`)
		}
		leader.Expect("INFO stats", `"…keyspace_hits:1\r\nkeyspace_misses:1\r\n…"`)
		entry.Expect("INFO stats", `"…keyspace_hits:2\r\nkeyspace_misses:0\r\n…"`)
		entry.Expect("CONFIG RESETSTAT", "+OK")
		entry.Expect("INFO stats", `"…keyspace_hits:0\r\nkeyspace_misses:0\r\n…"`)
		entry.Expect("INFO keyspace", `"…db0:keys=1,…"`)
	})
}
