package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	crashSeed = flag.Uint64("crash-seed", 1, "for the moments at which servers are killed, and their load")
	kills     = flag.Int("kills", 10, "how often each crash test kills its server")
)

// noRetries keeps go-redis from sending a write twice.
var noRetries = redis.Options{MaxRetries: -1, DialerRetries: 1}

// account is a writer whose transaction n puts n in a key of each type.
type account struct {
	tag                string
	sent, acknowledged int
}

const keptNumbers = 50

func (a *account) writes(n int) [][]any {
	key, old := func(name string) string { return name + ":" + a.tag }, n-keptNumbers
	return [][]any{
		{"INCR", key("count")},
		{"RPUSH", key("list"), n}, {"LTRIM", key("list"), -keptNumbers, -1},
		{"HSET", key("hash"), n, n}, {"HDEL", key("hash"), old},
		{"SADD", key("set"), n}, {"SREM", key("set"), old},
		{"ZADD", key("zset"), n, n}, {"ZREM", key("zset"), old},
		{"XADD", key("stream"), "MAXLEN", keptNumbers, fmt.Sprint(n, "-0"), "n", n},
		{"SET", key("draft"), n, "PXAT", 4e12 + int64(n)}, {"RENAME", key("draft"), key("last")},
	}
}

const runAll = "for _, line in ipairs(ARGV) do local words = {} " +
	"for word in line:gmatch('%S+') do table.insert(words, word) end redis.call(unpack(words)) end return 1"

// transact sends the next transaction as MULTI, as a script, or if its keys share a hash tag perhaps to a processor.
func (a *account) transact(ctx context.Context, c *redis.Client, luck *rand.Rand) (err error) {
	a.sent++
	var lines []any
	for _, write := range a.writes(a.sent) {
		lines = append(lines, fmt.Sprintln(write...))
	}
	switch way := luck.IntN(3); {
	case way == 0 && strings.HasPrefix(a.tag, "{"):
		err = c.Do(ctx, append([]any{"INVOKE", "all", "count:" + a.tag}, lines...)...).Err()
	case way == 1:
		err = c.Eval(ctx, runAll, nil, lines...).Err()
	default:
		_, err = c.TxPipelined(ctx, func(multi redis.Pipeliner) error {
			for _, write := range a.writes(a.sent) {
				multi.Do(ctx, write...)
			}
			return nil
		})
	}
	if err == nil {
		a.acknowledged = a.sent
	}
	return err
}

// audit checks that every key shows the same transaction, which is the last acknowledged or the one after.
func (a *account) audit(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	n, _ := c.Get(ctx, "count:"+a.tag).Int()
	if n < a.acknowledged || n > a.sent {
		t.Fatalf("%s has %d transactions, but %d were acknowledged and %d sent", a.tag, n, a.acknowledged, a.sent)
	}
	a.sent, a.acknowledged = n, n
	var want, streamed []string
	for i := max(n-keptNumbers, 0) + 1; i <= n; i++ {
		want = append(want, strconv.Itoa(i))
	}
	for _, message := range c.XRange(ctx, "stream:"+a.tag, "-", "+").Val() {
		streamed = append(streamed, fmt.Sprint(message.Values["n"]))
	}
	slices.Sort(want)
	for kind, got := range map[string][]string{
		"list": c.LRange(ctx, "list:"+a.tag, 0, -1).Val(), "hash": c.HVals(ctx, "hash:"+a.tag).Val(),
		"set": c.SMembers(ctx, "set:"+a.tag).Val(), "zset": c.ZRange(ctx, "zset:"+a.tag, 0, -1).Val(), "stream": streamed,
	} {
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("after %d transactions, the %s of %s has %v", n, kind, a.tag, got)
		}
	}
	if deadline, _ := c.Do(ctx, "PEXPIRETIME", "last:"+a.tag).Int64(); n > 0 && deadline != 4e12+int64(n) {
		t.Fatalf("after %d transactions, the deadline of %s is %d", n, a.tag, deadline)
	}
}

func TestAKillLosesNothingAcknowledgedAndLeavesNoHalfTransaction(t *testing.T) {
	const ballast = 30000 // keys, so that a snapshot takes a while
	dir, luck := t.TempDir(), rand.New(rand.NewPCG(*crashSeed, 0))
	accounts := []*account{{tag: "a"}, {tag: "b"}, {tag: "{c}"}, {tag: "{d}"}}
	saving := func() bool {
		_, err := os.Stat(filepath.Join(dir, "snapshot.tmp"))
		return err == nil
	}
	duringSnapshots := 0
	for round := 0; ; round++ {
		p := start(t, "--dir", dir, "--appendfsync", []string{"everysec", "always", "no"}[round%3],
			"--auto-aof-rewrite-min-size", "64kb", "--auto-aof-rewrite-percentage", "1")
		control, c := p.Connect(), p.client(t, noRetries)
		if round == 0 {
			control.Do("PROCESSOR.DEPLOY", "all", runAll)
			control.Do("EVAL", "for i = 1, ARGV[1] do redis.call('SET', 'ballast:' .. i, i) end", "0", strconv.Itoa(ballast))
		}
		control.Expect("KEYSET.COUNT ballast:<n> ALL", strconv.Itoa(ballast))
		for _, a := range accounts {
			a.audit(t, c)
		}
		if round == *kills {
			break
		}
		var writers sync.WaitGroup
		for _, a := range accounts {
			own := rand.New(rand.NewPCG(luck.Uint64(), 0))
			writers.Go(func() {
				err := a.transact(t.Context(), c, own)
				for err == nil {
					err = a.transact(t.Context(), c, own)
				}
				if _, refused := err.(redis.Error); refused { //nolint:errorlint // go-redis returns it as it is
					t.Error(err)
				}
			})
		}
		time.Sleep(time.Duration(luck.IntN(150)) * time.Millisecond)
		for round%2 == 1 && !saving() {
			control.Do("BGSAVE")
		}
		p.kill()
		writers.Wait()
		if saving() {
			duringSnapshots++
		}
	}
	t.Logf("%d kills came during a snapshot; one writer made %d transactions", duringSnapshots, accounts[0].sent)
	if accounts[0].sent == 0 {
		t.Error("nothing was written")
	}
}
