package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gridis/resp"
)

// transactions reads and appends to several keys at once, in each way that there is. The history must be strictly serializable.
var transactions = Workload{Name: "transactions", Crosses: true, Start: func(r *Run, c *Client) func(*Client) {
	l := &logs{run: r, prefix: "log"}
	steps := []Step{l.byMulti, l.byWatch, l.byScript(true), l.byScript(false), l.readTogether, l.readInTurn}
	r.RepeatAny(c, steps...)
	r.RepeatAny(c, steps...)
	l.readCaches()
	return l.check
}}

// pipelines reads and appends to one key after another without waiting. Each must take effect after the one before.
var pipelines = Workload{Name: "pipelines", Start: func(r *Run, c *Client) func(*Client) {
	l := &logs{run: r, prefix: "piped"}
	r.RepeatAny(c, l.byPipeline)
	r.RepeatAny(c, l.readTogether, l.readInTurn)
	l.readCaches()
	return l.check
}}

// logs are strings to which transactions append their ids: see checkSerial.
type logs struct {
	run    *Run
	prefix string

	mu      sync.Mutex
	history []*transaction
	writes  int // of the history
	keys    []string
}

const currentLogs = 5

// current returns the keys that are in use. It moves on to new ones now and then, to keep them short.
func (l *logs) current() []string {
	const writesPerKey = 25
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.keys) < currentLogs+l.writes/writesPerKey {
		l.keys = append(l.keys, fmt.Sprintf("%s:%d", l.prefix, len(l.keys)))
	}
	return l.keys[len(l.keys)-currentLogs:]
}

// pick returns at least one key, each once.
func (l *logs) pick(luck *rand.Rand) (keys []string) {
	const most = 3
	current := l.current()
	for _, i := range luck.Perm(currentLogs)[:1+luck.IntN(most)] {
		keys = append(keys, current[i])
	}
	return keys
}

func idsIn(v resp.Value) []string {
	if v.IsNull() {
		return nil
	}
	return strings.Fields(string(v.Text))
}

// record adds a transaction to the history. values has what it read of keys, if it was acknowledged.
func (l *logs) record(t *transaction, reply Reply, keys []string, values []resp.Value) {
	t.outcome, t.call, t.returned, t.saw = reply.Outcome, reply.Call, reply.Return, map[string][]string{}
	for i := 0; i < len(keys) && reply.OK(); i++ {
		t.saw[keys[i]] = idsIn(values[i])
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = append(l.history, t)
	l.writes += min(len(t.appended), 1)
}

func (l *logs) begin(appended ...string) *transaction {
	return &transaction{id: l.run.Unique(), appended: appended}
}

func (t *transaction) appends() (commands [][]string) {
	for _, key := range t.appended {
		commands = append(commands, []string{"APPEND", key, t.id + " "})
	}
	return commands
}

func (l *logs) byMulti(c *Client, luck *rand.Rand) {
	t, read := l.begin(l.pick(luck)[1:]...), l.pick(luck)
	reply := c.Multi(append(each("GET", read), t.appends()...)...)
	l.record(t, reply, read, reply.Items)
}

// byWatch reads before its MULTI. If that succeeds, what it read is what it would have read then.
func (l *logs) byWatch(c *Client, luck *rand.Rand) {
	t, read := l.begin(l.pick(luck)...), l.pick(luck)
	var values []resp.Value
	reply := c.Watching(read, func(seen []resp.Value) [][]string {
		values = seen
		return t.appends()
	})
	l.record(t, reply, read, values)
}

// byScript may leave its keys undeclared, so that they are found on the way.
func (l *logs) byScript(declared bool) Step {
	const script = `local seen, reads = {}, tonumber(ARGV[2])
for i = 3, #ARGV do
  if i < 3 + reads then seen[i - 2] = redis.call('GET', ARGV[i]) or '' else redis.call('APPEND', ARGV[i], ARGV[1] .. ' ') end
end
return seen`
	return func(c *Client, luck *rand.Rand) {
		t, read := l.begin(l.pick(luck)[1:]...), l.pick(luck)
		used := slices.Concat(read, t.appended)
		keys := used
		if !declared {
			keys = used[:luck.IntN(2)]
		}
		reply := c.Do(eval(script, keys, append([]string{t.id, strconv.Itoa(len(read))}, used...)...)...)
		l.record(t, reply, read, reply.Items)
	}
}

func (l *logs) byPipeline(c *Client, luck *rand.Rand) {
	var sent []*transaction
	var commands [][]string
	var last *transaction
	reads := luck.IntN(4) // in each three
	for _, key := range slices.Concat(l.pick(luck), l.pick(luck)) {
		t := l.begin(key)
		command := t.appends()[0]
		if luck.IntN(3) < reads {
			t.appended, command = nil, []string{"GET", key}
		}
		t.after, last = last, t
		sent, commands = append(sent, t), append(commands, command)
	}
	for i, reply := range c.Pipeline(commands...) {
		var read []string
		if sent[i].appended == nil {
			read = commands[i][1:]
		}
		l.record(sent[i], reply, read, []resp.Value{reply.Value})
	}
}

// readCaches adds a worker for each key in use. One that read several would spend its time waiting for those that are not cached.
func (l *logs) readCaches() {
	if !l.run.NearCache {
		return
	}
	for age := range currentLogs {
		l.run.Repeat(func(c *Client, _ *rand.Rand) { l.read(c, l.current()[age]) })
	}
}

func (l *logs) readTogether(c *Client, luck *rand.Rand) {
	read := l.pick(luck)
	reply := c.Do(append([]string{"MGET"}, read...)...)
	l.record(l.begin(), reply, read, reply.Items)
}

func (l *logs) readInTurn(c *Client, luck *rand.Rand) {
	for _, key := range l.pick(luck) {
		l.read(c, key)
	}
}

func (l *logs) read(c *Client, key string) {
	reply := c.Do("GET", key)
	l.record(l.begin(), reply, []string{key}, []resp.Value{reply.Value})
}

func (l *logs) check(c *Client) {
	final := map[string][]string{}
	for i, reply := range c.MustPipeline(each("GET", l.keys)...) {
		final[l.keys[i]] = idsIn(reply.Value)
	}
	if err := checkSerial(l.history, final); err != nil {
		l.run.Failf("the history of %s:* is not strictly serializable: %v", l.prefix, err)
	}
}

// each has a command for each key.
func each(name string, keys []string, arguments ...string) (commands [][]string) {
	for _, key := range keys {
		commands = append(commands, append([]string{name, key}, arguments...))
	}
	return commands
}

func eval(script string, keys []string, arguments ...string) []string {
	return slices.Concat([]string{"EVAL", script, strconv.Itoa(len(keys))}, keys, arguments)
}
