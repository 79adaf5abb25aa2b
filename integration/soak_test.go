package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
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
	server                             *process // that the clients use
	operator, cache, shop, subscribers *commandtest.Conn
	luck                               *rand.Rand
	commands                           int
	backupFile                         string
}

// run pipelines the lines, and fails at an error reply.
func (s *soak) run(c *commandtest.Conn, lines ...string) {
	s.Helper()
	s.send(c, lines...)
	for _, line := range lines {
		if reply := c.Receive(); reply.Type == resp.TypeError {
			s.Fatalf("%.200s: %s", line, reply.Text)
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
	"FT.CREATE items ON JSON PREFIX 1 item: SCHEMA $.name AS name TEXT $.kind AS kind TAG $.v AS v VECTOR HNSW 6 TYPE INT8 DIM 2 DISTANCE_METRIC L2",
	"KEYSET.CREATE buyers buyer:<id> UNIQUE email",
	"KEYSET.CREATE parcels parcel:<id> COMPOUND 2 buyer at REFERENCE buyer buyers REQUIRED ONDELETE CASCADE",
	`PROCESSOR.DEPLOY move "redis.call('DECR', KEYS[1]) return redis.call('INCR', KEYS[2])"`,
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

// catalogue replaces one of a few hundred documents, vectors and constrained entries, and queries them.
func (s *soak) catalogue(c *commandtest.Conn, round int) {
	id, x, y := round%300, s.luck.IntN(100), s.luck.IntN(100)
	s.run(c,
		fmt.Sprintf(`JSON.SET item:%d $ '{"name":"walking w%d","kind":"k%d","v":[%d,%d],"sold":[]}'`, id, round, round%9, x, y),
		fmt.Sprintf("JSON.ARRAPPEND item:%d $.sold %d", id, round),
		fmt.Sprintf(`FT.SEARCH items "w%d @kind:{k%d}"`, round, round%9),
		`FT.SEARCH items "*=>[KNN 3 @v $v]" PARAMS 2 v ab DIALECT 2`,
		fmt.Sprintf("FT.AGGREGATE items w%d* GROUPBY 1 @kind REDUCE COUNT 0", round/10),
		fmt.Sprintf("VREM similar %d", id), fmt.Sprintf("VADD similar VALUES 2 %d %d %d", 1+x, y, id), "VSIM similar VALUES 2 1 1",
		fmt.Sprint("ARRING latest 100 ", round),
		fmt.Sprint("DEL buyer:", id), fmt.Sprintf("HSET buyer:%d email e%d", id, round), fmt.Sprintf("HSET parcel:%d buyer %d at %[1]d", round, id),
		"KEYSET.CLAIM parcels ALL 200",
		fmt.Sprintf("ONCE t%d PX 1000 INVOKE.TX move 2 account:%d account:%d", round, x, y), fmt.Sprint("GET account:", x))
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
	s.catalogue(c, round)
	s.run(s.operator, "TENANT.DROP "+name)
}

// operate does what an operator does now and then. In a cluster, the shop's shards move each time.
func (s *soak) operate(turn int) {
	s.operator.Do("BGSAVE") // refused if the log's growth has just started one
	s.run(s.cache, "HOTKEYS START METRICS 1 CPU DURATION 1")
	backup := exec.CommandContext(s.Context(), binary, "backup", "redis://default:secret@"+s.server.address, s.backupFile)
	if output, err := backup.CombinedOutput(); err != nil {
		s.Fatalf("backup: %v: %s", err, output)
	}
	s.run(s.operator, "TENANT.SET shop PLACEMENT "+[]string{"SPREAD", "WHOLE"}[turn%2])
}

func (s *soak) round(n int) {
	s.churnCache(n)
	s.trade(s.shop, n)
	s.catalogue(s.shop, n)
	if n%4 == 0 {
		s.vanish(n)
	}
	if n%40 == 0 {
		s.visit(n)
	}
	if n%1000 == 0 {
		s.operate(n / 1000)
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

// A gauge is something of one process that must not keep growing.
type gauge struct {
	name    string
	read    func() int
	slack   int // beyond a twentieth
	samples []int
}

func (s *soak) gaugesOf(name string, p *process) []*gauge {
	c := p.Connect()
	s.run(c, "AUTH secret")
	descriptors := func() int {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid))
		if err != nil {
			s.Fatal(err)
		}
		return len(open)
	}
	return []*gauge{
		{name: name + "'s resident kB", read: func() int { return s.figure(c, "used_memory_rss") >> 10 }, slack: 1024},
		{name: name + "'s goroutines", read: func() int { return s.figure(c, "goroutines") }, slack: 2},
		{name: name + "'s file descriptors", read: descriptors, slack: 1},
	}
}

func median(samples []int) int { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func TestNothingGrowsInASoak(t *testing.T) {
	if *soakLength == 0 {
		t.Skip("needs -soak")
	}
	t.Run("one node", func(t *testing.T) {
		t.Parallel()
		runSoak(t, start(t, "--requirepass", "secret"))
	})
	t.Run("three members", func(t *testing.T) {
		t.Parallel()
		var members []*process
		for _, n := range startGrid(t, 3, "--maxmemory", "128mb").all() {
			members = append(members, n.running.Load())
		}
		runSoak(t, members...)
	})
}

// runSoak loads the first of some servers, and has one more follow its cache.
func runSoak(t *testing.T, servers ...*process) {
	s := &soak{T: t, server: servers[0], luck: rand.New(rand.NewPCG(1, 1)), backupFile: filepath.Join(t.TempDir(), "backup")}
	s.operator = s.login("default")
	s.run(s.operator, "TENANT.CREATE cache PASSWORD secret MAXMEMORY 16mb POLICY allkeys-lru", "TENANT.CREATE shop PASSWORD secret NEARCACHE 1mb")
	s.cache, s.shop, s.subscribers = s.login("cache"), s.login("shop"), s.login("shop")
	s.run(s.shop, shopDefinitions...)
	s.run(s.subscribers, "PSUBSCRIBE __*")
	follower := start(t, "--requirepass", "secret")
	following := follower.Connect()
	s.run(following, "AUTH secret", "TENANT.SET default FOLLOW redis://cache:secret@"+s.server.address)

	gauges := s.gaugesOf("the follower", follower)
	for i, p := range servers {
		gauges = append(gauges, s.gaugesOf(fmt.Sprint("server ", i+1), p)...)
	}
	pace := time.NewTicker(20 * time.Millisecond)
	defer pace.Stop()
	rounds := 0
	for end := time.Now().Add(*soakLength); time.Now().Before(end); <-pace.C {
		s.round(rounds)
		rounds++
		if rounds%50 == 0 {
			for _, g := range gauges {
				g.samples = append(g.samples, g.read())
			}
		}
	}

	evicted, expired := 0, 0
	for _, s.server = range servers {
		evicted, expired = evicted+s.figure(s.login("cache"), "evicted_keys"), expired+s.figure(s.login("shop"), "expired_keys")
	}
	t.Logf("%d rounds, %d commands, %d keys evicted, %d expired", rounds, s.commands, evicted, expired)
	if evicted == 0 || expired == 0 || following.Do("DBSIZE").N == 0 {
		t.Error("the run was too short to evict, expire and replicate keys")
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
