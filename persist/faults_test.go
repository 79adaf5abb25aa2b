package persist_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"gridis/command/commandtest"
	"gridis/persist/disk/disktest"
	"gridis/resp"
)

// ledger is a client that adds numbers to two lists at once, and remembers which were acknowledged.
type ledger struct {
	*commandtest.Conn
	name         string
	sent         int
	acknowledged []string
	count        atomic.Int64 // of those, for other goroutines
}

func (l *ledger) add() (refusal string) {
	l.sent++
	number := strconv.Itoa(l.sent)
	reply := l.Do("EVAL", "for _, key in ipairs(KEYS) do redis.call('RPUSH', key, ARGV[1]) end", "2", l.name, l.name+":twin", number)
	if reply.Type == resp.TypeError {
		return string(reply.Text)
	}
	l.acknowledged = append(l.acknowledged, number)
	l.count.Add(1)
	return ""
}

// stored is the numbers that c's server has, which must be the same in both lists.
func (l *ledger) stored(t *testing.T, c *commandtest.Conn) (numbers []string) {
	t.Helper()
	list, twin := c.Do("LRANGE", l.name, "0", "-1"), c.Do("LRANGE", l.name+":twin", "0", "-1")
	if list.Type == resp.TypeError || commandtest.Render(list) != commandtest.Render(twin) {
		t.Errorf("the lists are %s and %s", commandtest.Render(list), commandtest.Render(twin))
	}
	for _, item := range list.Items {
		numbers = append(numbers, string(item.Text))
	}
	return numbers
}

func TestAPowerCutAtAnyStepLosesOnlyWhatThePolicyAllows(t *testing.T) {
	for _, policy := range []string{"always", "everysec", "no"} {
		t.Run(policy, func(t *testing.T) {
			dir, luck := disktest.New(nil), rand.New(rand.NewPCG(*seed, 0))
			l := &ledger{name: "list"}
			type remains struct {
				dir   *disktest.Dir
				least int64
			}
			var mu sync.Mutex
			var cuts []remains
			var synced atomic.Int64
			dir.Before(func(disktest.Op, string) error {
				mu.Lock()
				defer mu.Unlock()
				acknowledged, safe := l.count.Load(), synced.Load()
				if policy == "always" {
					safe = acknowledged
				}
				cuts = append(cuts, remains{dir.PowerCut(luck), safe}, remains{killed(dir), acknowledged})
				return nil
			})
			l.Conn = start(t, dir, "--appendfsync", policy).Connect()
			for range 40 * *rounds {
				if refusal := l.add(); refusal != "" {
					t.Fatal(refusal)
				}
				switch l.sent % 10 {
				case 2:
					l.Do("BGSAVE")
				case 5:
					run(t, l.Conn, "WAITAOF 1 0 0")
					synced.Store(l.count.Load())
				case 8:
					save(l.Conn)
					synced.Store(l.count.Load())
				}
			}
			dir.Before(nil)
			mu.Lock()
			defer mu.Unlock()
			for _, cut := range cuts {
				got := l.stored(t, start(t, cut.dir).Connect())
				if int64(len(got)) < cut.least || !slices.Equal(got, l.acknowledged[:len(got)]) {
					t.Fatalf("at least %d were safe, but it has %v", cut.least, got)
				}
			}
		})
	}
}

func TestAFailingDiskRefusesWritesAndLosesNone(t *testing.T) {
	luck, refusals := rand.New(rand.NewPCG(*seed, 0)), 0
	for round := range 60 * *rounds {
		policy, from, length := []string{"always", "everysec"}[round%2], luck.Int64N(60), []int64{1, 2, 1000}[round%3]
		t.Run(fmt.Sprintf("%s, %d failures from step %d", policy, length, from), func(t *testing.T) {
			dir := disktest.New(nil)
			s := start(t, dir, "--appendfsync", policy)
			var step atomic.Int64
			dir.Before(func(disktest.Op, string) error {
				if n := step.Add(1); n > from && n <= from+length {
					return syscall.ENOSPC
				}
				return nil
			})
			ledgers := []*ledger{{Conn: s.Connect(), name: "a"}, {Conn: s.Connect(), name: "b"}}
			var writers sync.WaitGroup
			for _, l := range ledgers {
				writers.Go(func() { writeAndRead(t, l) })
			}
			writers.Wait()
			remains := killed(dir)
			if policy == "always" {
				remains = dir.PowerCut(luck)
			}
			survivor := start(t, remains).Connect()
			for _, l := range ledgers {
				// A refused write may be there too, if the disk would not let it be taken back.
				if got := l.stored(t, survivor); len(got) < len(l.acknowledged) || !slices.Equal(got[:len(l.acknowledged)], l.acknowledged) {
					t.Errorf("after a crash it has %v, want %v", got, l.acknowledged)
				}
			}

			dir.Before(nil)
			for tries := 0; ledgers[0].Do("SAVE").Type == resp.TypeError; tries++ {
				if tries == 2 { // one may have been under way
					t.Fatal("snapshots still fail")
				}
			}
			for _, l := range ledgers {
				if refusal := l.add(); refusal != "" {
					t.Fatalf("the disk works again, but: %s", refusal)
				}
				run(t, l.Conn, "WAITAOF 1 0 0")
				if got := l.stored(t, start(t, dir.PowerCut(luck)).Connect()); !slices.Equal(got, l.acknowledged) {
					t.Errorf("after a restart it has %v, want %v", got, l.acknowledged)
				}
				refusals += l.sent - len(l.acknowledged)
			}
		})
	}
	if refusals == 0 {
		t.Error("no write met a failure")
	}
}

func writeAndRead(t *testing.T, l *ledger) {
	for range 20 {
		// A command that is let in just as a repair starts or ends is answered LOADING.
		if refusal := l.add(); refusal != "" && !strings.Contains(refusal, "MISCONF") && !strings.HasPrefix(refusal, "LOADING") {
			t.Errorf("the refusal is %s", refusal)
		}
		if l.sent%7 == 0 {
			l.Do("BGSAVE")
		}
		// A read that saw another's write, which then failed, fails with it.
		if reply := l.Do("LLEN", l.name); reply.Type != resp.TypeError && int(reply.N) != len(l.acknowledged) {
			t.Errorf("a read shows %d of the %d that were acknowledged", reply.N, len(l.acknowledged))
		}
	}
}

func fill(dir *disktest.Dir) {
	dir.Before(func(op disktest.Op, _ string) error {
		if op == disktest.Write {
			return syscall.ENOSPC
		}
		return nil
	})
}

func TestOnAFullDiskReadsGoOn(t *testing.T) {
	const refusal = "-…cannot write to its data directory…"
	for _, write := range []string{"SET k refused", "FLUSHALL", "ACL DELUSER ann", "KEYSET.DROP all", "TIMER.DEL far", "PROCESSOR.DELETE p"} {
		dir := disktest.New(nil)
		c := start(t, dir).Connect()
		run(t, c, "KEYSET.CREATE all <name> JOURNAL 64kb", "SET k kept", "ACL SETUSER ann", "TIMER.SET far AT 4000000000000", "PROCESSOR.DEPLOY p 'return 1'")
		events := commandtest.Render(c.Do("EVENTS.READ", "__map__:all", "0"))
		fill(dir)
		c.Expect(write, refusal)
		for _, c := range []*commandtest.Conn{c, start(t, killed(dir)).Connect()} {
			c.Expect("GET k", `"kept"`)
			c.Expect("ACL USERS", `["ann", "default"]`)
			c.Expect("KEYSET.COUNT all ALL", "1")
			c.Expect("EVENTS.READ __map__:all 0", events)
			c.Expect("TIMER.NEXT far", "[4000000000000]")
			c.Expect("PROCESSOR.GET p", `["name", "p", …`)
		}
		c.Expect(write, refusal)
		c.Expect("INFO persistence", "…aof_last_write_status:err…")
	}
}

func TestWithNoLogAFailedSnapshotStopsWrites(t *testing.T) {
	dir := disktest.New(nil)
	c := start(t, dir, "--appendonly", "no").Connect()
	c.Expect("SET k 1", "+OK")
	fill(dir)
	c.Expect("SAVE", "-ERR …")
	c.Expect("SET k 2", "-…cannot write to its data directory…")
	c.Expect("GET k", `"1"`)
	c.Expect("CONFIG SET stop-writes-on-bgsave-error no", "+OK")
	c.Expect("SET k 3", "+OK")
	c.Expect("CONFIG SET stop-writes-on-bgsave-error yes", "+OK")
	dir.Before(nil)
	save(c)
	c.Expect("SET k 4", "+OK")
}
