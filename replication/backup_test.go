package replication_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gridis/command/commandtest"
	"gridis/node"
	"gridis/replication/backup"
)

func (s *server) url(login string) string { return "redis://" + login + "@" + s.address() }

// gridis runs gridis backup or gridis restore, and returns what that prints, or its error.
func gridis(ctx context.Context, verb string, args ...string) string {
	var output strings.Builder
	client := &backup.Client{Output: &output, Progress: io.Discard}
	run := client.Restore
	if verb == "backup" {
		run = client.Backup
	}
	if err := run(ctx, args); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(output.String())
}

func expectGridis(t *testing.T, want, verb string, args ...string) {
	t.Helper()
	if got := gridis(t.Context(), verb, args...); !commandtest.Matches(want, got) {
		t.Fatalf("gridis %s %q\n got: %s\nwant: %s", verb, args, got, want)
	}
}

const definitions = library + `
	KEYSET.CREATE orders order:<id> INDEX state JOURNAL 1mb
	HSET order:1 state open
	PROCESSOR.DEPLOY pay "entry:set('state', 'paid')"
	SCRIPT LOAD "return 1"
	ACL SETUSER clerk on >pen ~order:* +hget
	FT.CREATE states PREFIX 1 order: SCHEMA state TAG
	FT.ALIASADD by-state states
	TIMER.SET daily EVERY 86400000 DO INVOKE pay order:1`

// describe is what shows of a tenant's definitions.
func (s *server) describe() (all []string) {
	for _, line := range []string{
		"FUNCTION LIST WITHCODE", "KEYSET.LIST", "PROCESSOR.GET pay", "SCRIPT EXISTS e0e1f9fabfc9d4800c877a703b823ac0578ff8db", "ACL GETUSER clerk",
		"TIMER.LIST", "FT.SEARCH by-state @state:{open}", `KEYSET.QBE orders '{"state":"open"}'`,
	} {
		all = append(all, commandtest.Render(s.Do(commandtest.Split(s.t, line)...)))
	}
	return all
}

func TestAWholeServerIsRestoredIntoACluster(t *testing.T) {
	t.Parallel()
	source, file := startGridis(t, settings{"requirepass": "root"}), filepath.Join(t.TempDir(), "backup")
	source.run("TENANT.CREATE shop PASSWORD secret MAXOPS 90000 POLICY allkeys-lru PLACEMENT SPREAD\nTENANT.CREATE empty PASSWORD secret")
	shop, w := source.as("shop", "secret"), newWorkload(t)
	for _, s := range []*server{source, shop} {
		for _, family := range w.names {
			w.write(s, family, 100)
		}
		s.run(definitions)
	}
	expectGridis(t, "Backed up … keys of 3 tenants (… MB) to "+file+".", "backup", source.url("root"), file)

	members := startCluster(t, settings{"requirepass": "other"})
	expectGridis(t, "Restored … keys of 3 tenants…", "restore", file, members[0].url("other"))
	for got, want := range map[*server]*server{members[1]: source, members[2].as("shop", "secret"): shop} {
		expectSame(t, got, want)
		if difference := commandtest.Difference(got.describe(), want.describe()); difference != "" {
			t.Fatal(difference)
		}
		if journal := commandtest.Render(got.Do("EVENTS.READ", "__map__:orders", "0")); !commandtest.Matches("…inserted…cleared…", journal) {
			t.Errorf("the journal has %s", journal)
		}
		got.run("TIMER.RUN daily")
		eventually(t, "a timer to run", func() bool { return string(got.Do("HGET", "order:1", "state").Text) == "paid" })
	}
	members[0].Expect("TENANT.INFO shop", `{…"policy": "allkeys-lru", …"maxops": 90000, "placement": "spread", …}`)
	members[0].Expect("AUTH root", "-WRONGPASS…")

	expectGridis(t, "ERR nothing was restored: tenant 'default' has data already…", "restore", file, members[0].url("other"))
	restored := members[1].as("shop", "secret")
	restored.run("SET later 1\nKEYSET.CREATE later later:<id>\nTIMER.SET later EVERY 86400000\nPROCESSOR.DEPLOY pay 'return 2'\nFUNCTION FLUSH")
	expectGridis(t, "Restored … keys of 1 tenant…", "restore", "--replace", file, members[0].url("shop:secret"))
	expectSame(t, restored, shop)
	if difference := commandtest.Difference(restored.describe(), shop.describe()); difference != "" {
		t.Fatal(difference)
	}
}

func TestATenantReachesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	s, file := startGridis(t, settings{"requirepass": "root"}), filepath.Join(t.TempDir(), "backup")
	s.run("TENANT.CREATE shop PASSWORD secret\nSET classified classified\nACL SETUSER reader on >pw %R~* +grid.backup +grid.restore")
	s.as("shop", "secret").run("SET k v\nACL SETUSER narrow on >pw ~k +@all")
	expectGridis(t, "…NOPERM only an operator…", "backup", "--tenant", "default", s.url("shop:secret"), file)
	expectGridis(t, "…NOPERM only an operator…", "backup", s.url("reader:pw"), file)
	expectGridis(t, "…NOPERM an export has every key…", "backup", s.url("shop.narrow:pw"), file)
	expectGridis(t, "logging in: WRONGPASS…", "backup", s.url("wrong"), file)
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) > 0 {
		t.Fatalf("backups that failed have left %v", left)
	}
	expectGridis(t, "Backed up 1 key of 1 tenant…", "backup", s.url("shop:secret"), file)
	if data, _ := os.ReadFile(file); bytes.Contains(data, []byte("classified")) {
		t.Error("a tenant's backup has another's key")
	}
	expectGridis(t, "NOPERM only an operator…", "restore", file, s.url("shop:secret"), "--tenant", "default", "--replace")
	expectGridis(t, "NOPERM a restore can add users…", "restore", file, s.url("reader:pw"))
	expectGridis(t, "Restored 1 key of 1 tenant…", "restore", "--tenant", "clone", file, s.url("root"))
	s.as("clone", "secret").Expect("GET k", `"v"`)
}

func TestAFailedRestoreLeavesTheServerAsItWas(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file, source := filepath.Join(dir, "backup"), startGridis(t, settings{"requirepass": "root"})
	source.run("TENANT.CREATE shop PASSWORD secret\n" + definitions)
	source.fill("new", 3000)
	source.as("shop", "secret").fill("new", 300)
	expectGridis(t, "Backed up…", "backup", source.url("root"), file)
	whole, _ := os.ReadFile(file)
	dump := source.connect("default", "root").Do("SYNC").Text

	s := startWith(t, node.Options{Dir: t.TempDir(), Settings: settings{"requirepass": "root", "maxmemory-policy": "allkeys-lru"}})
	s.fill("old", 1000)
	before, memory := s.dump(), s.number("used_memory")
	expectUnchanged := func() {
		t.Helper()
		eventually(t, "what was staged to be freed", func() bool { return s.number("used_memory") < memory+50<<10 && len(s.Do("TENANT.LIST").Items) == 1 })
		if difference := commandtest.Difference(s.dump(), before); difference != "" {
			t.Fatal(difference)
		}
		s.Expect("KEYSET.LIST", "[]")
		s.Expect("FUNCTION LIST", "[]")
	}
	damaged := filepath.Join(dir, "damaged")
	for _, good := range [][]byte{whole, dump} {
		flipped := bytes.Clone(good)
		flipped[len(flipped)-100] ^= 1
		for _, data := range [][]byte{flipped, good[:len(good)-1], good[:len(good)/2], append(bytes.Clone(good), 0), good[20:], nil} {
			_ = os.WriteFile(damaged, data, 0o600)
			expectGridis(t, "ERR nothing was restored: …", "restore", "--replace", damaged, s.url("root"))
			expectUnchanged()
		}
	}

	s.run("CONFIG SET maxmemory 3mb")
	expectGridis(t, "ERR nothing was restored: …no room…", "restore", "--replace", file, s.url("root"))
	expectUnchanged()
	s.run("CONFIG SET maxmemory 0")

	beginUpload := func() *commandtest.Conn {
		c := s.connect("default", "root")
		c.Expect("GRID.RESTORE BEGIN REPLACE", "+OK")
		c.Do("GRID.RESTORE", "DATA", string(dump[:len(dump)-1000]))
		eventually(t, "keys to be staged", func() bool { return s.number("used_memory") > memory+500<<10 })
		s.Expect("DBSIZE", "1000")
		return c
	}
	_ = beginUpload().Close()
	expectUnchanged()

	superseded := beginUpload()
	s.run("SAVE") // which has staged keys
	_ = os.WriteFile(damaged, dump, 0o600)
	expectGridis(t, "Restored 3001 keys of 1 tenant…", "restore", "--replace", damaged, s.url("root"))
	superseded.Do("GRID.RESTORE", "DATA", string(dump[len(dump)-1000:]))
	superseded.Expect("GRID.RESTORE COMMIT", "-ERR nothing was restored: …another restore…")
	s.stop()
	s.start()
	expectSame(t, s, source)
	s.Expect("FCALL f 0", "7")
}

func TestABackupOfAClusterTearsNoTransfer(t *testing.T) {
	t.Parallel()
	const accounts = 50
	members, file := startCluster(t, settings{"placement": "spread"}), filepath.Join(t.TempDir(), "backup")
	members[0].fill("ballast", 3000)
	members[0].run("TIMER.SET tick EVERY 10 DO INCR ticks")
	ctx, stop := context.WithCancel(t.Context())
	var transfers sync.WaitGroup
	defer transfers.Wait()
	defer stop()
	for _, m := range members {
		c := m.connect()
		transfers.Go(func() {
			for ctx.Err() == nil {
				c.Do("EVAL", "redis.call('DECR', KEYS[1]) redis.call('INCR', KEYS[2])", "2", fmt.Sprint(rand.IntN(accounts)), fmt.Sprint(rand.IntN(accounts)))
			}
		})
	}
	eventually(t, "transfers", func() bool { return members[0].Do("EXISTS", "0", "1", "2", "ticks").N == 4 })
	s := startGridis(t, nil)
	for _, m := range members {
		expectGridis(t, "Backed up…", "backup", m.url(""), file)
		expectGridis(t, "Restored…", "restore", "--replace", file, s.url(""))
		sum := 0
		for i := range accounts {
			balance, _ := strconv.Atoi(string(s.Do("GET", strconv.Itoa(i)).Text))
			sum += balance
		}
		s.run("TIMER.PAUSE tick")
		ticks := string(s.Do("GET", "ticks").Text)
		if timer := commandtest.Render(s.Do("TIMER.GET", "tick")); sum != 0 || !strings.Contains(timer, `"runs": `+ticks+",") {
			t.Fatalf("the accounts add up to %d, and after %s ticks the timer is %s", sum, ticks, timer)
		}
	}
}

func TestABackupHasClaimsConstraintsAndReplies(t *testing.T) {
	t.Parallel()
	source, file := startGridis(t, nil), filepath.Join(t.TempDir(), "backup")
	source.run("KEYSET.CREATE jobs job:<id> UNIQUE n\nHSET job:1 n 1\nHSET job:2 n 2\nONCE kept INCR count")
	token := string(source.Do("KEYSET.CLAIM", "jobs", "ALL", "3600000", "SORTBY", "n").Items[0].Items[2].Text)
	expectGridis(t, "Backed up…", "backup", source.url(""), file)

	s := startCluster(t, settings{"placement": "spread"})[0]
	s.run("KEYSET.CREATE jobs job:<id>\nHSET job:2 n 5\nKEYSET.CLAIM jobs ALL 3600000\nONCE dropped INCR other")
	expectGridis(t, "Restored…", "restore", "--replace", file, s.url(""))
	s.Expect("ONCE kept INCR count", "1")
	s.Expect("ONCE dropped INCR count", "2")
	s.Expect("HSET job:3 n 1", "-CONSTRAINT …")
	s.Expect("KEYSET.CLAIM jobs ALL 1000 LIMIT 2", `[["job:2", …, 1]]`)
	s.Expect("KEYSET.ACK job:1 "+token, "1")
}
