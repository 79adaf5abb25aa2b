package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/resp"
)

var soakLength = flag.Duration("soak", 0, "run the soak test for this long, on Linux; give -timeout too")

// soak is a mixed load whose data stays bounded, so that whatever keeps growing is a leak.
type soak struct {
	*testing.T
	server                             *process
	operator, cache, shop, subscribers *commandtest.Conn
	luck                               *rand.Rand
	commands                           int
}

// run pipelines the lines, and fails at an error reply.
func (s *soak) run(c *commandtest.Conn, lines ...string) {
	s.Helper()
	s.send(c, lines...)
	for _, line := range lines {
		if reply := commandtest.Render(c.Receive()); strings.HasPrefix(reply, "-") {
			s.Fatalf("%.200s: %s", line, reply)
		}
	}
}

func (s *soak) send(c *commandtest.Conn, lines ...string) {
	var w resp.Writer
	for _, line := range lines {
		w.Strings(commandtest.Split(s, line)...)
	}
	if _, err := c.Write(w.Bytes()); err != nil {
		s.Fatal(err)
	}
	s.commands += len(lines)
}

func (s *soak) login(tenant string) *commandtest.Conn {
	c := s.server.Connect()
	s.run(c, "AUTH "+tenant+" secret")
	return c
}

var shopDefinitions = []string{
	"CONFIG SET notify-keyspace-events KEA",
	"KEYSET.CREATE orders order:<id> INDEX total INDEX city EXPIRY MODIFIED 5000 JOURNAL 256kb",
	`PROCESSOR.DEPLOY add "entry:set('total', (entry:get('total') or 0) + ARGV[1])"`,
	`FUNCTION LOAD "#!lua name=shop\nredis.register_function('ring', function(k) return redis.call('INCR', k[1]) end)"`,
	"TIMER.SET ring EVERY 50 DO FCALL ring 1 rings",
	`TIMER.SET sweep EVERY 1000 DO INVOKE.ALL add orders '{"total":{"$lt":5}}' 1`,
	"XGROUP CREATE log readers $ MKSTREAM",
}

// churnCache writes values whose size shifts every few seconds, past the tenant's limit.
func (s *soak) churnCache(round int) {
	var lines []string
	for range 30 {
		value := strings.Repeat("v", 1+s.luck.IntN(64<<(round/200%6)))
		lines = append(lines, fmt.Sprintf("SET k%d %s", s.luck.IntN(1e6), value), fmt.Sprint("GET k", s.luck.IntN(1e6)))
	}
	s.run(s.cache, lines...)
}

func (s *soak) trade(c *commandtest.Conn, round int) {
	id := s.luck.IntN(1e6)
	s.run(c,
		fmt.Sprintf("HSET order:%d city c%d total %d", id, id%50, id%100),
		fmt.Sprintf("INVOKE add order:%d 1", id),
		fmt.Sprintf(`KEYSET.QBE orders '{"city":"c%d"}' SORTBY total LIMIT 5`, id%50),
		fmt.Sprintf(`EVAL "return redis.call('SET', KEYS[1], cjson.encode{%d}, 'PX', 500)" 1 note:%d`, round, id),
		fmt.Sprintf("TIMER.SET once%d AFTER 300 DO DEL order:%d", round, id),
		"MULTI", fmt.Sprintf("ZADD top %d %d", round, id), "ZREMRANGEBYRANK top 0 -500", fmt.Sprintf("HSETEX seen PX 900 FIELDS 1 %d 1", id), "EXEC",
		"XADD log MAXLEN 500 * a b", "XREADGROUP GROUP readers me NOACK STREAMS log >",
		"EVENTS.READ __map__:orders 0 COUNT 5")
}

// vanish leaves a client in the middle of something.
func (s *soak) vanish(round int) {
	c := s.login("shop")
	defer c.Close()
	lastWords := [][]string{
		{fmt.Sprintf("BLPOP never%d 0", round)},
		{fmt.Sprintf("XREAD BLOCK 0 STREAMS never%d $", round)},
		{`KEYSET.TAKE orders '{"city":"none"}' BLOCK 0`},
		{"EVENTS.READ __timer__:none $ BLOCK 0"},
		{fmt.Sprintf("WATCH w%d", round), "MULTI", "INCR rings"},
		{"HELLO 3", fmt.Sprintf("CLIENT TRACKING ON BCAST PREFIX p%d", round)},
		{fmt.Sprintf(`SUBSCRIBE c%d '__map__:orders:{"total":%d}'`, round, round)},
		{"MONITOR"},
		{"KEYS *", "XRANGE log - +"},
	}
	s.send(c, lastWords[s.luck.IntN(len(lastWords))]...)
	_, _ = c.Write([]byte("*3\r\n$3\r\nSET\r\n$900\r\nhalf"))
	time.Sleep(time.Millisecond)
}

// visit makes a tenant, uses it, and drops it with its client connected and its timers set.
func (s *soak) visit(round int) {
	name := fmt.Sprint("guest", round)
	s.run(s.operator, "TENANT.CREATE "+name+" PASSWORD secret MAXMEMORY 4mb")
	c := s.login(name)
	defer c.Close()
	s.run(c, shopDefinitions...)
	s.trade(c, round)
	s.run(s.operator, "TENANT.DROP "+name)
}

func (s *soak) round(n int) {
	s.churnCache(n)
	s.trade(s.shop, n)
	if n%4 == 0 {
		s.vanish(n)
	}
	if n%40 == 0 {
		s.visit(n)
	}
	if n%1000 == 0 {
		s.operator.Do("BGSAVE") // refused if the log's growth has just started one
	}
	for err := error(nil); err == nil; {
		_, err = s.subscribers.ReceiveWithin(time.Millisecond)
	}
}

func (s *soak) figure(c *commandtest.Conn, name string) int {
	_, rest, _ := strings.Cut(commandtest.Render(c.Do("INFO")), `\n`+name+":")
	digits, _, _ := strings.Cut(rest, `\r`)
	n, err := strconv.Atoi(digits)
	if err != nil {
		s.Fatalf("%s in INFO: %v", name, err)
	}
	return n
}

func (s *soak) descriptors() int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.server.cmd.Process.Pid))
	if err != nil {
		s.Fatal(err)
	}
	return len(open)
}

func median(samples []int) int { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func TestNothingGrowsInASoak(t *testing.T) {
	if *soakLength == 0 {
		t.Skip("needs -soak")
	}
	s := &soak{T: t, server: start(t, "--requirepass", "secret"), luck: rand.New(rand.NewPCG(1, 1))}
	s.operator = s.login("default")
	s.run(s.operator, "TENANT.CREATE cache PASSWORD secret MAXMEMORY 16mb POLICY allkeys-lru", "TENANT.CREATE shop PASSWORD secret")
	s.cache, s.shop, s.subscribers = s.login("cache"), s.login("shop"), s.login("shop")
	s.run(s.shop, shopDefinitions...)
	s.run(s.subscribers, "PSUBSCRIBE __*")

	gauges := []struct {
		name    string
		read    func() int
		slack   int // beyond a twentieth
		samples []int
	}{
		{name: "resident kB", read: func() int { return s.figure(s.operator, "used_memory_rss") >> 10 }, slack: 1024},
		{name: "goroutines", read: func() int { return s.figure(s.operator, "goroutines") }, slack: 2},
		{name: "file descriptors", read: s.descriptors, slack: 1},
	}
	pace := time.NewTicker(20 * time.Millisecond)
	defer pace.Stop()
	rounds := 0
	for end := time.Now().Add(*soakLength); time.Now().Before(end); <-pace.C {
		s.round(rounds)
		rounds++
		if rounds%50 == 0 {
			for i := range gauges {
				gauges[i].samples = append(gauges[i].samples, gauges[i].read())
			}
		}
	}

	evicted, expired := s.figure(s.cache, "evicted_keys"), s.figure(s.shop, "expired_keys")
	t.Logf("%d rounds, %d commands, %d keys evicted, %d expired", rounds, s.commands, evicted, expired)
	if evicted == 0 || expired == 0 {
		t.Error("the run was too short to evict and expire keys")
	}
	for _, g := range gauges {
		third := len(g.samples) / 3
		first, middle, last := median(g.samples[:third]), median(g.samples[third:2*third]), median(g.samples[2*third:])
		t.Logf("%s: medians of the thirds %d, %d, %d; most %d", g.name, first, middle, last, slices.Max(g.samples))
		if last > middle+middle/20+g.slack {
			t.Errorf("%s grew from %d to %d", g.name, middle, last)
		}
	}
}
