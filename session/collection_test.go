package session_test

import (
	"bytes"
	"strconv"
	"testing"

	"gridis/command/commandtest"
)

func TestHotCollectionCommandsAllocateNothing(t *testing.T) {
	for _, size := range []int{20, 3000} {
		server, out := commandtest.Start(t), new(sink)
		feed := connect(t, server, out)
		for i := range size {
			n := strconv.Itoa(i)
			feed(encode("ZADD z "+n+" m"+n, "HSET h f"+n+" v", "SADD s m"+n, "SADD integers "+n))
		}
		for _, lines := range [][]string{
			{"ZADD z 1.5 new", "ZADD z 7 new", "ZINCRBY z 0.25 new", "ZSCORE z new", "ZRANK z new", "ZREM z new"},
			{"ZRANGE z 0 9", "ZRANGE z 0 9 REV WITHSCORES", "ZRANGEBYSCORE z (2.5 +inf LIMIT 1 5", "ZCOUNT z -inf 5"},
			{"ZADD z -1 lowest", "ZPOPMIN z"},
			{"HSET h new 1", "HGET h new", "HINCRBY h new 1", "HMGET h f1 missing", "HDEL h new", "HLEN h"},
			{"HGETALL h", "HVALS h", "HRANDFIELD h"},
			{"HSETEX h EX 100 FIELDS 1 f1 v", "HGETEX h PERSIST FIELDS 1 f1"},
			{"SMEMBERS s", "SCARD s", "SRANDMEMBER s"},
			{"SADD s new", "SISMEMBER s new", "SREM s new", "SADD integers -1", "SREM integers -1"},
		} {
			requests := encode(lines...)
			if allocations := allocationsOf(feed, requests); allocations != 0 {
				t.Errorf("%v allocations for %q, with %d elements", allocations, lines, size)
			}
		}
		if stats := server.Connect().Do("INFO", "errorstats"); bytes.Contains(stats.Text, []byte("errorstat_")) {
			t.Errorf("some commands failed: %s", stats.Text)
		}
	}
}
