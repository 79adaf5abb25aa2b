package catalog_test

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/resp"
)

const megabyte = 1 << 20

// quota is a server with a tenant that has some options.
type quota struct {
	*commandtest.Server
	t        *testing.T
	operator *commandtest.Conn
}

func withQuota(t *testing.T, options string, flags ...string) (*quota, *commandtest.Conn) {
	q := &quota{Server: commandtest.Start(t, append(flags, "--requirepass", "operator")...), t: t}
	q.operator = q.Connect()
	q.operator.Expect("AUTH operator", "+OK")
	q.operator.Expect("TENANT.CREATE small PASSWORD secret "+options, "+OK")
	return q, q.logIn()
}

func (q *quota) logIn() *commandtest.Conn {
	c := q.Connect()
	c.Expect("AUTH small secret", "+OK")
	return c
}

func infoField(c *commandtest.Conn, name string) int {
	_, rest, _ := strings.Cut(string(c.Do("INFO", "everything").Text), "\n"+name+":")
	n, err := strconv.Atoi(rest[:max(strings.IndexByte(rest, '\r'), 0)])
	if err != nil {
		panic("INFO has no number " + name)
	}
	return n
}

func expectError(t *testing.T, reply resp.Value, part string) {
	t.Helper()
	if reply.Type != resp.TypeError || !strings.Contains(string(reply.Text), part) {
		t.Errorf("the reply is %.200s, and not an error about %s", commandtest.Render(reply), part)
	}
}

func TestACommandThatWouldOutgrowItsTenantChangesNothing(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 10mb")
	c.Do("SETRANGE", "text", strconv.Itoa(6*megabyte), "x")
	c.Expect("RPUSH list 1 2 3", "3")
	c.Expect("SET target old", "+OK")
	many := []string{"SADD", "set"}
	for i := range 50_000 {
		many = append(many, fmt.Sprint(strings.Repeat("m", 100), i))
	}
	for _, words := range [][]string{
		{"SETBIT", "target", "4294967295", "1"},
		{"SETRANGE", "target", "20000000", "x"},
		{"BITFIELD", "target", "SET", "u8", "0", "1", "SET", "u8", "4000000000", "1"},
		{"COPY", "text", "target", "REPLACE"},
		{"BITOP", "NOT", "target", "text"},
		{"SET", "target", strings.Repeat("v", 7*megabyte)},
		{"EVAL", "redis.call('SET', 'target', 'new') redis.pcall('COPY', 'text', 'copy') return 1", "0"},
		many,
	} {
		expectError(t, c.Do(words...), "OOM")
		c.Expect("GET target", `"old"`)
		c.Expect("DBSIZE", "3")
	}
	if used := infoField(c, "used_memory"); used > 7*megabyte {
		t.Errorf("%d bytes are in use", used)
	}
}

func TestALargeWriteEvictsFirst(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 10mb POLICY allkeys-lru")
	for i := range 200 {
		c.Do("SET", fmt.Sprint(i), strings.Repeat("v", 64<<10))
	}
	keys := c.Do("DBSIZE").N
	expectError(t, c.Do("SETBIT", "huge", "4294967295", "1"), "OOM")
	if left := c.Do("DBSIZE").N; left < keys-1 {
		t.Errorf("a write that could never fit left %d keys of %d", left, keys)
	}
	c.Expect("SETRANGE large 5000000 x", "5000001")
	c.Expect(`EVAL "for i = 1, 40 do redis.call('SETRANGE', 'more' .. i, 100000, 'x') end return redis.call('EXISTS', 'more1', 'more40')" 0`, "2")
	if used := infoField(c, "used_memory"); used > 11*megabyte {
		t.Errorf("%d bytes are in use", used)
	}
}

func TestATransactionThatOutgrowsItsTenant(t *testing.T) {
	run := func(t *testing.T, first string) (*commandtest.Conn, resp.Value) {
		_, c := withQuota(t, "MAXMEMORY 10mb")
		c.Do("SET", "k", strings.Repeat("v", megabyte))
		c.Expect("MULTI", "+OK")
		c.Expect(first, "+QUEUED")
		for i := range 30 {
			c.Expect(fmt.Sprint("COPY k copy", i), "+QUEUED")
		}
		return c, c.Do("EXEC")
	}
	t.Run("is undone", func(t *testing.T) {
		c, reply := run(t, "INCR counter")
		expectError(t, reply, "OOM")
		c.Expect("KEYS *", `["k"]`)
	})
	t.Run("fails command by command if it cannot be undone", func(t *testing.T) {
		c, reply := run(t, "CLIENT SETNAME ann")
		expectError(t, reply.Items[30], "OOM")
		if keys := c.Do("DBSIZE").N; keys < 8 || keys > 11 || reply.Items[keys-1].N != 1 {
			t.Errorf("there are %d keys after %.300s", keys, commandtest.Render(reply))
		}
	})
}

func TestALongReplyLeavesAsItIsMade(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 40mb", "--maxmemory-clients", "2mb")
	const count = 2000
	text := strings.Repeat("v", 2500)
	for i := range count {
		c.Do("RPUSH", "list", text)
		c.Do("XADD", "stream", "*", "f", text)
		c.Do("SET", fmt.Sprint(text, i), "")
	}
	c.Expect("SETRANGE text 5000000 x", "5000001")
	for _, line := range []string{"LRANGE list 0 -1", "XRANGE stream - +", "XREVRANGE stream + -", "KEYS v*"} {
		if reply := c.Do(commandtest.Split(t, line)...); len(reply.Items) != count {
			t.Errorf("%s gave %.100s", line, commandtest.Render(reply))
		}
	}
	if reply := c.Do("GET", "text"); len(reply.Text) != 5000001 || reply.Text[5000000] != 'x' {
		t.Errorf("GET gave %.100s", commandtest.Render(reply))
	}
	// These must be whole before they leave.
	expectError(t, c.Do("EVAL", "redis.call('SET', 'k', 1) return redis.call('LRANGE', 'list', 0, -1)", "0"), "maxmemory-clients")
	expectError(t, c.Do("SORT", "list", "ALPHA"), "maxmemory-clients")
	c.Expect("EXISTS k", "0")
	// What has been taken must not be lost. A reply may need 2.5 times its size while its buffer grows.
	if reply := c.Do("LPOP", "list", "250"); len(reply.Items) != 250 {
		t.Errorf("LPOP gave %.100s", commandtest.Render(reply))
	}
}

func TestAReplyThatMustBeWholeStopsAtTheOutputLimit(t *testing.T) {
	c := commandtest.Start(t, "--client-output-buffer-limit", "normal 4mb 0 0").Connect()
	c.Do("SET", "k", strings.Repeat("v", megabyte))
	c.Expect("MULTI", "+OK")
	c.Do(append([]string{"MGET"}, slices.Repeat([]string{"k"}, 300)...)...)
	c.Expect("EXEC", "…client-output-buffer-limit…")
}

func TestClientsThatDoNotReadAreClosedFirst(t *testing.T) {
	q, publisher := withQuota(t, "MAXMEMORY 10mb", "--maxmemory-clients", "4mb")
	reader := q.logIn()
	reader.Do("SUBSCRIBE", "news")
	for range 10 {
		q.logIn().Do("SUBSCRIBE", "news")
	}
	message := strings.Repeat("v", 32<<10)
	for range 200 {
		publisher.Do("PUBLISH", "news", message)
		reader.Receive()
		if held := infoField(publisher, "mem_clients_output"); held > 4*megabyte {
			t.Fatalf("clients hold %d bytes", held)
		}
	}
	if evicted := infoField(publisher, "evicted_clients"); evicted != 10 {
		t.Errorf("%d clients were closed", evicted)
	}
	if evicted := infoField(q.operator, "evicted_clients"); evicted != 0 {
		t.Errorf("another tenant has lost %d clients", evicted)
	}
}

func TestWhatAConnectionKeepsIsRefusedPastTheBudget(t *testing.T) {
	for _, name := range []string{"SUBSCRIBE", "PSUBSCRIBE", "WATCH", "MULTI"} {
		q, c := withQuota(t, "MAXMEMORY 10mb", "--maxmemory-clients", "1mb")
		if name == "MULTI" {
			c.Expect("MULTI", "+OK")
			name = "GET"
		}
		var reply resp.Value
		for i := 0; i < 1000 && reply.Type != resp.TypeError; i++ {
			reply = c.Do(name, fmt.Sprint(i, strings.Repeat("v", 10<<10)))
		}
		expectError(t, reply, "maxmemory-clients")
		c.Expect("RESET", "+RESET")
		if held := infoField(q.logIn(), "mem_clients_normal"); held != 0 {
			t.Errorf("after %s and RESET, clients hold %d bytes", name, held)
		}
	}
}

func TestARequestThatCouldNeverFitIsRefusedAtOnce(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 10mb")
	for _, piece := range []string{"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$300000000\r\n", "vvvv"} {
		if _, err := io.WriteString(c, piece); err != nil {
			t.Fatal(err)
		}
	}
	expectError(t, c.Receive(), "maxmemory-clients")
	if _, err := c.ReceiveWithin(time.Minute); err != io.EOF {
		t.Errorf("the connection was not closed: %v", err)
	}
}

func TestWhatATenantCanDoWithoutLeavesRoomForItsKeys(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 4mb POLICY allkeys-lru")
	c.Expect("KEYSET.CREATE orders o:<id> JOURNAL 80mb", "+OK")
	c.Expect("CONFIG SET slowlog-max-len 1000000000 slowlog-log-slower-than 0", "+OK")
	c.Expect("CLIENT TRACKING ON", "+OK")
	text := strings.Repeat("v", 4<<10)
	for i := range 2000 {
		c.Do("HSET", fmt.Sprint("o:", i%50), "note", fmt.Sprint(i, text))
		c.Do("GET", fmt.Sprint(i, text))
		c.Do("EVAL", fmt.Sprint("return ", i, " --", text), "0")
	}
	c.Expect("DBSIZE", "50")
	for field, most := range map[string]int{"mem_journals": 2 * megabyte, "mem_logs": megabyte / 4, "mem_tracking": megabyte / 2, "used_memory_lua": megabyte / 2} {
		if held := infoField(c, field); held > most || held < most/4 {
			t.Errorf("%s is %d, and should be near %d", field, held, most)
		}
	}
}

func TestATenantWithNoQuotasLeavesTheOthersAShare(t *testing.T) {
	q, greedy := withQuota(t, "", "--maxmemory", "8mb", "--maxclients", "32", "--script-memory-budget", "16mb")
	q.operator.Expect("TENANT.CREATE other PASSWORD secret", "+OK")

	expectError(t, greedy.Do("EVAL", "return #string.rep('x', 13.5 * 2^20)", "0"), "script memory budget")
	for i := 0; greedy.Do("SET", fmt.Sprint(i), strings.Repeat("v", 10<<10)).Type != resp.TypeError; i++ {
	}
	for c := q.Connect(); c.Do("AUTH", "small", "secret").Type != resp.TypeError; c = q.Connect() {
	}
	for range 40 {
		q.Connect() // and never logs in
	}

	other := q.Connect()
	other.Expect("AUTH other secret", "+OK")
	for i := range 30 {
		other.Expect(fmt.Sprint("SETRANGE k", i, " 10000 x"), "10001")
	}
	q.Connect().Expect("AUTH operator", "+OK")
}

func TestTheValuesOfOneEntryCountAsWorkingMemory(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 6mb")
	array := `{"a":[` + strings.Repeat("1,", 1_000_000) + `1],"b":1}`
	c.Expect("KEYSET.CREATE unique unique:<id> UNIQUE a", "+OK")
	expectError(t, c.Do("SET", "unique:1", array), "OOM")
	c.Do("SET", "plain:1", array)
	expectError(t, c.Do("KEYSET.AGGREGATE", "plain:<id>", "ALL", "GROUPBY", "a", "GROUPBY", "b", "COUNT"), "OOM")
	c.Expect("KEYSET.AGGREGATE plain:<id> ALL GROUPBY a SUM a", `[["a", "1", "sum(a)", "1000001"]]`)
}

func TestAnEntryOfManyTagsStaysWithinItsTenant(t *testing.T) {
	_, c := withQuota(t, "MAXMEMORY 6mb")
	c.Expect("FT.CREATE i SCHEMA tags TAG", "+OK")
	c.Do("HSET", "entry", "tags", numbered("t%x,", 300_000))
	if used := infoField(c, "used_memory"); used > 7*megabyte {
		t.Errorf("%d bytes are in use", used)
	}
	c.Expect("FT.SEARCH i @tags:{t48000} NOCONTENT", `[1, "entry"]`)
}
