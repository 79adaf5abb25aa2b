package catalog_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
)

// withCounters runs a test under a fake clock, with a way to check a field of INFO.
func withCounters(t *testing.T, flags string, test func(s *commandtest.Server, c *commandtest.Conn, expect func(field string, least, most int))) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		s := commandtest.Start(t, strings.Fields(flags)...)
		c := s.Connect()
		test(s, c, func(field string, least, most int) {
			t.Helper()
			_, rest, _ := strings.Cut(string(c.Do("INFO").Text), "\n"+field+":")
			text, _, _ := strings.Cut(rest, "\r")
			if n, err := strconv.Atoi(text); err != nil || n < least || n > most {
				t.Errorf("%s is %q, want %d to %d", field, text, least, most)
			}
		})
	})
}

func TestInfoCountsWhatClientsDo(t *testing.T) {
	withCounters(t, "--client-query-buffer-limit 1mb", func(s *commandtest.Server, c *commandtest.Conn, expect func(string, int, int)) {
		s.Connect().Send("BLPOP", "q", "0")
		s.Connect().Send("BLPOP", "q", "5")
		time.Sleep(time.Second)
		expect("clients_in_timeout_table", 1, 1)
		time.Sleep(5 * time.Second)
		expect("clients_in_timeout_table", 0, 0)

		c.Expect("CONFIG RESETSTAT", "+OK")
		for range 10 {
			c.Expect("PING", "+PONG")
		}
		expect("total_reads_processed", 10, 11)
		expect("total_writes_processed", 10, 13)

		greedy := s.Connect()
		go func() {
			_, _ = greedy.Write([]byte("*2\r\n$4\r\nECHO\r\n$2000000\r\n" + strings.Repeat("x", 2000000) + "\r\n"))
		}()
		time.Sleep(time.Second)
		expect("client_query_buffer_limit_disconnections", 1, 1)
	})
}

func TestInfoTimesAnExcessOfMemoryAndCountsCompaction(t *testing.T) {
	withCounters(t, "", func(_ *commandtest.Server, c *commandtest.Conn, expect func(string, int, int)) {
		const keys = 20000
		c.Expect(`EVAL "for i = 1, ARGV[1] do redis.call('SET', '{t}' .. i, ('v'):rep(200)) end" 0 `+strconv.Itoa(keys), "nil")
		c.Expect("CONFIG SET maxmemory 2mb", "+OK")
		time.Sleep(time.Second)
		expect("current_eviction_exceeded_time", 950, 1000)
		c.Expect("CONFIG SET maxmemory 0", "+OK")
		expect("active_defrag_hits", 0, 0)

		c.Expect(`EVAL "for i = 1, ARGV[1] do if i % 10 > 0 then redis.call('DEL', '{t}' .. i) end end" 0 `+strconv.Itoa(keys), "nil")
		expect("active_defrag_running", 1, 1)
		time.Sleep(time.Second)
		expect("active_defrag_running", 0, 0)
		expect("active_defrag_hits", keys/100, keys/10)
		expect("current_eviction_exceeded_time", 0, 0)
		expect("total_eviction_exceeded_time", 950, 1000)
	})
}
