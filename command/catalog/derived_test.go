package catalog_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/command/catalog"
	"gridis/command/commandtest"
)

// These tests are of the memory that a write causes beyond its own data.

func indexIsReady(c *commandtest.Conn, keyset string) bool {
	return !strings.Contains(commandtest.Render(c.Do("KEYSET.EXPLAIN", keyset, `{"f":7}`)), `"scan"`)
}

func TestAnIndexWithNoRoomForAnEntryWaits(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 10mb")
	c.Expect("KEYSET.CREATE wide o:<id> INDEX f", "+OK")
	c.Expect(`SET o:small '{"f":1}'`, "+OK")
	key, value := "o:"+strings.Repeat("k", 4000), `{"f":[0`
	for i := range 5000 {
		value += fmt.Sprint(",", i)
	}
	value += "]}"
	awaitIndex := func() {
		for !indexIsReady(c, "wide") {
			time.Sleep(time.Millisecond)
		}
	}

	const undone = `redis.call('SET', KEYS[1], ARGV[1]) assert(redis.call('KEYSET.COUNT', 'wide', '{"f":7}') == 1) redis.call('SETBIT', 'huge', 4e9, 1)`
	expectError(t, c.Do("EVAL", undone, "1", key, value), "OOM")
	awaitIndex()

	c.Do("SET", key, value)
	c.Expect(`KEYSET.COUNT wide '{"f":7}'`, "1")
	c.Expect("KEYSET.CREATE later o:<id> INDEX f", "+OK")
	if used := infoField(c, "used_memory"); used > megabyte || indexIsReady(c, "wide") || indexIsReady(c, "later") {
		t.Errorf("%d bytes are in use, or an index is that lacks an entry", used)
	}
	c.Do("SET", key, `{"f":7}`)
	awaitIndex()
	c.Expect(`KEYSET.COUNT wide '{"f":7}'`, "1")
}

func TestATransactionsEventsGiveWay(t *testing.T) {
	q, c := withQuota(t, "MAXMEMORY 32mb")
	c.Expect("KEYSET.CREATE orders o:<id> JOURNAL 16mb", "+OK")
	count := func(text string) int {
		return strings.Count(commandtest.Render(c.Do("EVENTS.READ", "__map__:orders", "0", "COUNT", "100000")), text)
	}
	c.Expect(`EVAL "for i = 1, 100 do redis.call('HSET', 'o:' .. i, 'f', string.rep('v', 60000)) end" 0`, "nil")
	if cut, all := count("truncated"), count("inserted"); all != 100 || cut < 30 || cut > 90 {
		t.Errorf("of %d events, %d have no value", all, cut)
	}

	subscriber := q.logIn()
	subscriber.Do("SUBSCRIBE", `__map__:orders:{"f":"none"}`)
	c.Expect(`EVAL "for i = 1, 1200 do redis.call('HSET', 'o:' .. string.rep('k', 4000) .. i, 'f', 1) end" 0`, "nil")
	if gaps := count("gap"); gaps != 1 {
		t.Errorf("the journal has %d gaps", gaps)
	}
	if message := commandtest.Render(subscriber.Receive()); !strings.Contains(message, "gap") {
		t.Errorf("a continuous query got %.200s", message)
	}
	c.Expect("HSET o:last f whole", "1")
	if whole := count("whole"); whole != 1 {
		t.Errorf("the next transaction has %d whole events", whole)
	}
}

func TestARefusalWhileTTLsAreGivenIsUndone(t *testing.T) {
	// Somewhere among these sizes, the memory runs out only after the last key has been written.
	_, c := withQuota(t, "MAXMEMORY 10mb", "--maxmemory-clients", "2mb")
	c.Expect("KEYSET.CREATE sessions s:<id> EXPIRY CREATED 1000000", "+OK")
	words := []string{"MSET"}
	for len(words) < 100_000 {
		for range 500 {
			words = append(words, fmt.Sprint("s:", len(words)), "")
		}
		if reply := c.Do(words...); string(reply.Text) != "OK" {
			expectError(t, reply, "OOM")
			c.Expect("DBSIZE", "0")
			return
		}
		c.Expect("FLUSHALL", "+OK")
	}
	t.Error("nothing was refused")
}

func TestALargeFormCountsItsHeader(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 10mb")
	before := infoField(c, "used_memory")
	c.Expect(`EVAL "for i = 1, 5000 do redis.call('HSET', i, 'f', string.rep('v', 65)) end" 0`, "nil")
	if each := (infoField(c, "used_memory") - before) / 5000; each < 300 {
		t.Errorf("each hash counts as %d bytes", each)
	}
	c.Expect(`EVAL "for i = 1, 5000 do redis.call('DEL', i) end" 0`, "nil")
	if left := infoField(c, "used_memory") - before; left > 100<<10 {
		t.Errorf("%d bytes are left", left)
	}
}

func TestAMonitorGetsALongRequestAbridged(t *testing.T) {
	q, c := withQuota(t, "MAXMEMORY 10mb", "--maxmemory-clients", "4mb")
	monitor := q.logIn()
	monitor.Expect("MONITOR", "+OK")
	c.Do("SET", "k", strings.Repeat("\x00", megabyte))
	if line := string(monitor.Receive().Text); !strings.HasSuffix(line, `more bytes)"`) {
		t.Errorf("the line has %d bytes", len(line))
	}
}

func TestTakersAreServedAfterTooManyWritesToList(t *testing.T) {
	server := commandtest.Start(t)
	c, taker := server.Connect(), server.Connect()
	taker.Send("KEYSET.TAKE", "j:<id>", `{"n":600}`, "BLOCK", "0")
	for infoField(c, "blocked_clients") == 0 {
		time.Sleep(time.Millisecond)
	}
	c.Expect(`EVAL "for i = 1, 600 do redis.call('HSET', 'j:' .. string.rep('k', 30000) .. i, 'n', i) end" 0`, "nil")
	if taken := taker.Receive(); len(taken.Items) != 1 {
		t.Errorf("the taker got %.100s", commandtest.Render(taken))
	}
	c.Expect("DBSIZE", "599")
}

func TestALongRunOfRemovalsIsAFewChanges(t *testing.T) {
	leader, follower := commandtest.StartWithFollower(t, catalog.Table())
	c, copied := leader.Connect(), follower.Connect()
	c.Expect(`EVAL "for i = 1, 20000 do redis.call('SADD', 's', i) redis.call('ZADD', 'z', i, i) end" 0`, "nil")
	follower.CatchUp()
	c.Do("SPOP", "s", "19000")
	c.Expect("ZREMRANGEBYRANK z 10 19009", "19000")
	if changes := follower.CatchUp(); changes > 200 {
		t.Errorf("there were %d changes", changes)
	}
	for _, key := range []string{"s", "z"} {
		copied.Expect("SORT "+key, commandtest.Render(c.Do("SORT", key)))
	}
}

func TestAnExportWithNoRoomLeavesAsItIsMade(t *testing.T) {
	q, c := withQuota(t, "MAXMEMORY 10mb", "--maxmemory-clients", "2mb")
	for i := range 1000 {
		c.Do("RPUSH", fmt.Sprint(i%100), strings.Repeat("v", 5000))
	}
	c.Expect("SETRANGE text 200000 x", "200001")
	c.Expect("XADD stream 1-1 f v", `"1-1"`)
	c.Expect("HSETEX hash EX 1000 FIELDS 1 f v", "1")
	inParts := q.logIn().Do("SYNC").Text
	if evicted := infoField(c, "evicted_clients"); evicted != 0 {
		t.Errorf("%d clients were closed", evicted)
	}
	q.operator.Expect("CONFIG SET maxmemory-clients 100mb", "+OK")
	if whole := q.logIn().Do("SYNC").Text; len(whole) < 5_000_000 || len(inParts) != len(whole) {
		t.Errorf("the file has %d bytes in parts, and %d whole", len(inParts), len(whole))
	}
}

func TestALongRequestIsNotKept(t *testing.T) {
	liveBytes := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	c := commandtest.Start(t).Connect()
	before := liveBytes()
	c.Do("SET", "k", strings.Repeat("v", 32*megabyte))
	c.Expect("DEL k", "1")
	// A large slab is freed in the background.
	for tries := 1; liveBytes()-before > 16*megabyte; tries++ {
		if tries == 100 {
			t.Fatalf("%d bytes are kept", liveBytes()-before)
		}
	}
}

func TestTheLogsCopyOfALongValueCounts(t *testing.T) {
	leader, _ := commandtest.StartWithFollower(t, catalog.Table(), "--maxmemory", "64mb")
	c := leader.Connect()
	expectError(t, c.Do("SET", "k", strings.Repeat("v", 40*megabyte)), "OOM")
	c.Expect("DBSIZE", "0")
	if reply := c.Do("SET", "k", strings.Repeat("v", 25*megabyte)); string(reply.Text) != "OK" {
		t.Errorf("SET gave %s", commandtest.Render(reply))
	}
}

func TestAWriteThatRepeatsItsReplyIsCutOff(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 40mb", "--maxmemory-clients", "4mb")
	c.Do("HSET", "h", "f", strings.Repeat("v", megabyte))
	c.Send(append([]string{"HGETEX", "h", "EX", "1000", "FIELDS", "12"}, slices.Repeat([]string{"f"}, 12)...)...)
	if _, err := c.ReceiveWithin(time.Minute); err != io.EOF {
		t.Errorf("the connection was not closed: %v", err)
	}
}

func TestQueriesComeAndGoAmongMany(t *testing.T) {
	server := commandtest.Start(t)
	c, subscriber := server.Connect(), server.Connect()
	c.Expect("KEYSET.CREATE orders o:<id>", "+OK")
	channel := func(i int) string { return fmt.Sprintf(`__map__:orders:{"n":%d}`, i) }
	for i := range 3000 {
		subscriber.Do("SUBSCRIBE", channel(i))
	}
	for i := range 300 {
		subscriber.Do("UNSUBSCRIBE", channel(i))
		subscriber.Do("SUBSCRIBE", channel(3000+i))
		heard := []int{3000 + i, 3000 + i/2, 2000}
		if i%3 == 0 {
			subscriber.Do("SUBSCRIBE", channel(i))
			heard = append(heard, i)
		} else {
			c.Do("HSET", fmt.Sprint("o:unheard", i), "n", fmt.Sprint(i))
		}
		for j, n := range heard {
			c.Do("HSET", fmt.Sprint("o:", i, "-", j), "n", fmt.Sprint(n))
			if from := string(subscriber.Receive().Items[1].Text); from != channel(n) {
				t.Fatalf("a message came from %s, and not from %s", from, channel(n))
			}
		}
	}
}

func TestACacheEvictsForRequestsBeforeItClosesClients(t *testing.T) {
	q, c := withQuota(t, "MAXMEMORY 40mb POLICY allkeys-lru")
	for i := range 400 {
		c.Do("SETRANGE", fmt.Sprint(i), "120000", "x")
	}
	var writers []*commandtest.Conn
	// The last are smaller, and so could have had the first closed.
	for _, bytes := range slices.Concat(slices.Repeat([]int{1_100_000}, 10), slices.Repeat([]int{200_000}, 40)) {
		w, held := q.logIn(), infoField(c, "mem_clients_input")
		if _, err := fmt.Fprintf(w, "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$%d\r\n%s", bytes, strings.Repeat("v", bytes)); err != nil {
			t.Fatal(err)
		}
		for infoField(c, "mem_clients_input") < held+bytes && infoField(c, "evicted_clients") == 0 {
			time.Sleep(time.Millisecond)
		}
		writers = append(writers, w)
	}
	for _, w := range writers {
		_, _ = io.WriteString(w, "\r\n") // a failure shows in the reply
		if reply := w.Receive(); string(reply.Text) != "OK" {
			t.Fatalf("SET gave %s", commandtest.Render(reply))
		}
	}
}
