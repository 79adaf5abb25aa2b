package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gridis/command/commandtest"
)

func TestAScriptLocksOnlyTheShardsThatItUses(t *testing.T) {
	withProbes(t, func(t *testing.T, s probed) {
		c, k := s.Connect(), apart(3)
		defer s.hold(t, `EVAL "return redis.call('HOLD', KEYS[1])" 1 `+k[0])()
		c.Expect(`EVAL "return redis.call('INCR', KEYS[1]) + redis.call('INCR', ARGV[1])" 1 `+k[1]+" "+k[2], "2")
	})
}

func TestServingABlockedClientLocksOnlyItsShards(t *testing.T) {
	withProbes(t, func(t *testing.T, s probed) {
		c, waiter, k := s.Connect(), s.Connect(), apart(3)
		waiter.Send("BLMOVE", k[1], k[2], "LEFT", "LEFT", "0")
		defer s.hold(t, "HOLD "+k[0])()
		c.Expect("RPUSH "+k[1]+" job", "1")
		if got := commandtest.Render(waiter.Receive()); got != `"job"` {
			t.Errorf("the waiter got %s", got)
		}
		c.Expect("LLEN "+k[2], "1")
	})
}

func TestNobodySeesATryThatWasUndone(t *testing.T) {
	const source = `
		redis.call('INCR', KEYS[1]) redis.call('GET', KEYS[1]) redis.call('PUBLISH', 'ch', 'once')
		redis.pcall('LPUSH', KEYS[1], 'a string is no list')
		local caught = not pcall(redis.call, 'INCR', ARGV[1])
		redis.log(redis.LOG_WARNING, 'a line from the script')
		return {redis.call('GET', KEYS[1]), redis.call('GET', ARGV[1]), tostring(caught)}`
	for _, inMulti := range []bool{false, true} {
		withProbes(t, func(t *testing.T, s probed) {
			c, runner, listener, watcher, k := s.Connect(), s.Connect(), s.Connect(), s.Connect(), apart(2)
			listener.Expect("SUBSCRIBE ch", "…")
			watcher.Expect("WATCH "+k[0], "+OK")
			release, want := s.hold(t, "HOLD "+k[1]), `["1", "1", "false"]`
			if inMulti {
				runner.Expect("MULTI", "+OK")
				runner.Do("EVAL", source, "1", k[0], k[1])
				runner.Send("EXEC")
				want = "[" + want + "]"
			} else {
				runner.Send("EVAL", source, "1", k[0], k[1])
			}
			synctest.Wait()
			if _, err := listener.ReceiveWithin(time.Millisecond); err == nil {
				t.Error("a message left before the commit")
			}
			release()
			if got := commandtest.Render(runner.Receive()); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			listener.Receive()
			listener.Expect("PING", `["pong", ""]`)
			expectInfo(t, c, "cmdstat_eval:calls=1,", "cmdstat_incr:calls=2,", "cmdstat_get:calls=3,", "cmdstat_publish:calls=1,",
				"keyspace_hits:3\r", "errorstat_WRONGTYPE:count=1\r", "total_error_replies:1\r")
			if lines := s.log.count("a line from the script"); lines != 1 {
				t.Errorf("the script logged %d lines", lines)
			}
		})
	}
}

func TestScriptsThatStrayStayAtomic(t *testing.T) {
	const (
		transfer = `redis.call('DECRBY', KEYS[1], 3) redis.call('INCRBY', ARGV[1], 1) redis.call('INCRBY', ARGV[2], 2)`
		total    = `local sum = 0 for _, key in ipairs(ARGV) do sum = sum + (redis.call('GET', key) or 0) end return sum`
		clients  = 4
		rounds   = 300
	)
	s, k := commandtest.Start(t), apart(6)
	var running sync.WaitGroup
	for client := range clients {
		c, chance := s.Connect(), rand.New(rand.NewPCG(uint64(client), 0))
		running.Go(func() {
			for round := range rounds {
				// A new source each time, since one that is known to stray locks every shard at once.
				fresh := fmt.Sprintf(" -- %d %d", client, round)
				c.Do("EVAL", transfer+fresh, "1", k[chance.IntN(6)], k[chance.IntN(6)], k[chance.IntN(6)])
				if sum := commandtest.Render(c.Do(append([]string{"EVAL", total + fresh, "0"}, k...)...)); sum != "0" {
					t.Errorf("the accounts add up to %s", sum)
					return
				}
			}
		})
	}
	running.Wait()
	expectInfo(t, s.Connect(), "cmdstat_decrby:calls="+strconv.Itoa(clients*rounds)+",")
}

func TestScriptKillStopsEveryBusyScriptThatHasNotWritten(t *testing.T) {
	s, k := commandtest.Start(t, "--busy-reply-threshold", "1000"), apart(2)
	c, runners := s.Connect(), []*commandtest.Conn{s.Connect(), s.Connect()}
	for i, runner := range runners {
		runner.Send("EVAL", "while true do end", "1", k[i])
	}
	for lua := s.Engine.Tenants.Default().Lua; len(lua.Busy()) < len(runners); {
		time.Sleep(time.Millisecond)
	}
	c.Expect("SCRIPT KILL", "+OK")
	for _, runner := range runners {
		if got := commandtest.Render(runner.Receive()); !commandtest.Matches("-ERR Script killed by user…", got) {
			t.Errorf("got %s", got)
		}
	}
	c.Expect("SCRIPT KILL", "-NOTBUSY …")
}

func TestAShardThatAScriptAddsDoesNotCountAsItsGrowth(t *testing.T) {
	c, k := commandtest.Start(t, "--script-max-memory", "1mb").Connect(), apart(2)
	c.Do("SETRANGE", k[1], "3000000", "x")
	c.Expect(`EVAL "for i = 1, 9 do redis.call('INCR', KEYS[1]) end redis.call('STRLEN', ARGV[1]) return redis.call('INCR', KEYS[1])" 1 `+k[0]+" "+k[1], "10")
}

func TestAScriptSeesNoWriteFromAfterItsClock(t *testing.T) {
	withProbes(t, func(t *testing.T, s probed) {
		runner, k := s.Connect(), apart(2)
		runner.Send("EVAL", "redis.call('HOLD', KEYS[1]) return redis.call('PTTL', ARGV[1])", "1", k[0], k[1])
		time.Sleep(400 * time.Millisecond)
		s.Connect().Expect("SET "+k[1]+" v PX 10000", "+OK")
		s.released <- struct{}{}
		s.released <- struct{}{} // the second try
		if got := commandtest.Render(runner.Receive()); got != "10000" {
			t.Errorf("the TTL is %s", got)
		}
	})
}

func TestAScriptsTimeLimitSpansItsOwnTriesOnly(t *testing.T) {
	const nap = "redis.call('NAP', KEYS[1]) "
	for name, c := range map[string]struct{ script, want string }{
		"the others":    {"redis.call('INCR', ARGV[1])", "[1, 2, 1]"},
		"its own tries": {nap + "redis.call('INCR', ARGV[1])", "[1, 2, -ERR script exceeded the time limit…]"},
	} {
		t.Run(name, func(t *testing.T) {
			withProbes(t, func(t *testing.T, s probed) {
				runner, k := s.Connect(), apart(2)
				runner.Expect("CONFIG SET script-max-time 500 slowlog-log-slower-than 10000", "+OK")
				release := s.hold(t, "HOLD "+k[1])
				runner.Expect("MULTI", "+OK")
				runner.Do("EVAL", nap+"return redis.call('INCR', KEYS[1])", "1", k[0])
				runner.Do("EVAL", nap+"return redis.call('INCR', KEYS[1])", "1", k[0])
				runner.Do("EVAL", c.script+" return 1", "1", k[0], k[1])
				runner.Send("EXEC")
				time.Sleep(time.Second)
				release()
				if got := commandtest.Render(runner.Receive()); !commandtest.Matches(c.want, got) {
					t.Errorf("got %s, want %s", got, c.want)
				}
				if naps := strings.Count(commandtest.Render(runner.Do("SLOWLOG", "GET")), `["NAP"`); naps != 2+strings.Count(c.script, nap) {
					t.Errorf("the slow log has %d naps", naps)
				}
			})
		})
	}
}

func TestABlockedCommandDoesNotTimeOutOnceItsKeyHasBeenWritten(t *testing.T) {
	withProbes(t, func(t *testing.T, s probed) {
		pusher, waiter, neighbour, k := s.Connect(), s.Connect(), s.Connect(), apart(2)
		neighbour.Send("BLPOP", "{"+k[0]+"}other", "1")
		waiter.Send("BLPOP", k[0], k[1], "1")
		synctest.Wait()
		release := s.hold(t, "HOLD "+k[1])
		pusher.Send("RPUSH", k[0], "job")
		time.Sleep(2 * time.Second)
		if got, err := neighbour.ReceiveWithin(time.Millisecond); err != nil || !got.IsNull() {
			t.Errorf("a waiter on another key of the shard has not timed out: %v", err)
		}
		release()
		if got := commandtest.Render(waiter.Receive()); got != `["`+k[0]+`", "job"]` {
			t.Errorf("the waiter got %s", got)
		}
	})
}
