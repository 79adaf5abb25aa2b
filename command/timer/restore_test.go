package timer_test

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/pubsub/journal"
	"gridis/scheduler"
	"gridis/store"
	"gridis/store/replay"
)

// recorded is a server whose transactions are kept.
type recorded struct {
	*commandtest.Conn
	server *commandtest.Server
	timers *scheduler.Scheduler

	mu  sync.Mutex
	log [][]store.Change
}

func (*recorded) Recording() bool { return true }

func (r *recorded) Append(_ *store.Tx, changes []store.Change) *store.Commit {
	changes = slices.Clone(changes)
	for i := range changes {
		c := &changes[i]
		c.Key, c.Field, c.Value = bytes.Clone(c.Key), bytes.Clone(c.Field), bytes.Clone(c.Value)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, changes)
	return nil
}

func (r *recorded) transactions() [][]store.Change {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.log)
}

// extras are commands that the tests need and the catalog lacks.
var extras = command.Family{Commands: []command.Spec{
	{Name: "SLOW", Syntax: "key", Flags: command.Write, Scope: command.ScopeShards, Run: func(c *command.Call) error {
		err := c.Locked(store.AllShards, func() error {
			r, _ := c.Table.Resolve([][]byte{[]byte("INCR"), c.Args[0]})
			return c.Run(r, c.Reply)
		})
		time.Sleep(2500 * time.Millisecond)
		return err
	}},
	// DEPOSED runs a command whose server ceases to lead while it holds its locks.
	{Name: "DEPOSED", Syntax: "word...", Flags: command.Write, Scope: command.ScopeTenant, Run: func(c *command.Call) error {
		r, _ := c.Table.Resolve(c.Args)
		c.Tenant.Store.Lead(0)
		c.Tenant.Timers.Lead(0)
		return c.Run(r, c.Reply)
	}},
	{Name: "UNDONE", Syntax: "word...", Scope: command.ScopeTenant, Run: func(c *command.Call) error {
		r, _ := c.Table.Resolve(c.Args)
		defer c.Tx.Rollback(c.Tx.Savepoint())
		return c.Run(r, c.Reply)
	}},
}}

// restored starts a server from a log. It runs no restored timer until it is told to lead.
func restored(t *testing.T, log [][]store.Change, flags ...string) *recorded {
	r := new(recorded)
	r.server = commandtest.StartWith(t, engine.Options{
		Table: command.NewTable(append(catalog.Families(), extras)...),
		Log:   r,
	}, flags...)
	tenant := r.server.Engine.Tenants.Default()
	r.Conn, r.timers = r.server.Connect(), tenant.Timers
	owners := map[string]store.Definitions{scheduler.Sort: tenant.Timers, journal.Sort: tenant.Journals}
	tx := tenant.NewTx(replay.Pacer{})
	_ = tx.Run(store.AllShards, func() {
		for _, c := range slices.Concat(log...) {
			if c.Op != store.OpDefine {
				replay.Apply(tx.Tx, &c)
			} else if owner := owners[string(c.Field)]; owner != nil {
				if err := owner.Restore(tx.Tx, string(c.Key), c.Value); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
	return r
}

func TestMissedRunsAfterDowntime(t *testing.T) {
	for _, tc := range []struct{ options, runs, missed string }{
		{"EVERY 1000", `"3"`, `"count":9`},
		{"EVERY 1000 MISSED SKIP", `"2"`, `"count":10`},
		{"EVERY 1000 MISSED ALL", `"8"`, `"count":4`},
		{`CRON "* * * * * *" MISSED ALL`, `"8"`, `"count":4`},
		{"AFTER 12000 MISSED SKIP", "nil", `"count":1`},
	} {
		t.Run(tc.options, func(t *testing.T) {
			commandtest.WithFakeClock(t, func(t *testing.T) {
				before := restored(t, nil)
				before.Expect("TIMER.SET t "+tc.options+" DO INCR n", "…000")
				time.Sleep(2500 * time.Millisecond)
				log := before.transactions()
				time.Sleep(10 * time.Second)

				after := restored(t, log, "--timer-max-catch-up", "6")
				after.timers.Lead(store.AllShards)
				time.Sleep(time.Millisecond)
				after.Expect("GET n", tc.runs)
				after.Expect("EVENTS.READ __timer__:t 0", `…"type":"missed"…`+tc.missed+"}…")
			})
		})
	}
}

func TestACrashAfterAnyTransactionNeitherRepeatsNorLosesARun(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		before := restored(t, nil)
		before.Expect("TIMER.SET t EVERY 100 MISSED ALL DO INCR n", "…100")
		first := len(before.transactions())
		time.Sleep(550 * time.Millisecond)
		log := before.transactions()
		for kept := first; kept <= len(log); kept++ {
			after := restored(t, log[:kept])
			after.timers.Lead(store.AllShards)
			time.Sleep(time.Millisecond)
			after.Expect("GET n", `"5"`)
			if events := after.Do("EVENTS.READ", "__timer__:t", "0").Items[1].Items; len(events) != 1+2*5 {
				t.Errorf("%d events after a crash at transaction %d", len(events), kept)
			}
		}
	})
}

func TestALongRunThatACrashCutsShortFails(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		before := restored(t, nil)
		before.Expect("TIMER.SET t AFTER 10 DO SLOW n", "…010")
		time.Sleep(time.Second)
		after := restored(t, before.transactions())
		after.timers.Lead(store.AllShards)
		time.Sleep(5 * time.Second)
		after.Expect("GET n", `"1"`)
		after.Expect("TIMER.HISTORY t", `[["run", 1, …"failed", "error", "ERR the server stopped during this run"]]`)
	})
}

func TestOnlyTheLeaderOfItsFirstKeysShardRunsATimer(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		leader := restored(t, nil)
		leader.Expect("TIMER.SET one EVERY 100 DO INCR b", "…100")
		leader.Expect("TIMER.SET one EVERY 100 DO INCR a", "…100")
		leader.Expect("TIMER.SET two EVERY 100 DO INCR b", "…100")
		set := len(leader.transactions())
		time.Sleep(150 * time.Millisecond)
		log := leader.transactions()
		for _, changes := range log[set:] {
			for _, c := range changes {
				if c.Op != store.OpPublish && store.ShardOf(c.Key) != store.ShardOf(changes[0].Key) {
					t.Errorf("a run wrote %q and %q, in different shards", changes[0].Key, c.Key)
				}
			}
		}

		follower := restored(t, log)
		time.Sleep(200 * time.Millisecond)
		follower.Expect("MGET a b", `["1", "1"]`)
		follower.timers.Lead(store.ShardOf([]byte("a")))
		time.Sleep(100 * time.Millisecond)
		follower.Expect("MGET a b", `["3", "1"]`)
	})
}

func TestStoredRecordsRebuildTheTimers(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		before := restored(t, nil)
		for i, options := range []string{"EVERY 100 DO INCR n", `CRON @hourly TZ Asia/Tokyo PAYLOAD ""`, "AFTER 1 DO LSET none 0 x", "AFTER 1"} {
			before.Expect(fmt.Sprintf("TIMER.SET {%d}t %s", i, options), "1…")
		}
		time.Sleep(250 * time.Millisecond)
		before.Expect("TIMER.PAUSE {0}t", "+OK")
		var snapshot []store.Change
		for name, value := range before.timers.Stored() {
			snapshot = append(snapshot, store.Change{Op: store.OpDefine, Field: []byte(scheduler.Sort), Key: []byte(name), Value: value})
		}
		// A snapshot may be ahead of the place from which the log is replayed.
		for _, log := range [][][]store.Change{{snapshot}, append([][]store.Change{snapshot}, before.transactions()...)} {
			after := restored(t, log)
			for _, line := range []string{"TIMER.LIST", "TIMER.HISTORY {0}t", "TIMER.HISTORY {2}t"} {
				after.Expect(line, commandtest.Render(before.Do(commandtest.Split(t, line)...)))
			}
			if got, want := after.timers.Bytes(), before.timers.Bytes(); got != want || got == 0 {
				t.Errorf("%d bytes, want %d", got, want)
			}
		}
	})
}

func TestARunThatLosesTheLeadHalfWayIsNotRepeated(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		before := restored(t, nil)
		before.Expect("TIMER.SET t EVERY 1000 MISSED ALL DO DEPOSED INCR n", "…000")
		time.Sleep(1500 * time.Millisecond)

		after := restored(t, before.transactions())
		after.Expect("GET n", `"1"`)
		after.Expect("TIMER.NEXT t 1", "[…2000]")
	})
}

func TestACommandThatLosesTheLeadHalfWaySeesWhatItBeganWith(t *testing.T) {
	for line, want := range map[string]string{
		"TIMER.SET t EVERY 1000": "…1000",
		"TIMER.PAUSE t":          "+OK",
		"TIMER.DEL t":            "1",
		"INCR expired":           "1",
	} {
		commandtest.WithFakeClock(t, func(t *testing.T) {
			r := restored(t, nil)
			r.Expect("TIMER.SET t EVERY 1000", "…1000")
			r.Expect("SET expired 41 PX 1", "+OK")
			time.Sleep(2 * time.Millisecond)
			r.Expect("DEPOSED "+line, want)
		})
	}
}

func TestATimerInAZoneThatIsGoneFailsAndIsKept(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		before := restored(t, nil)
		before.Expect(`TIMER.SET t CRON "* * * * * *" TZ Asia/Tokyo MISSED SKIP DO INCR n`, "…1000")
		log := before.transactions()
		for _, changes := range log {
			for i := range changes {
				changes[i].Value = bytes.ReplaceAll(changes[i].Value, []byte("Asia/Tokyo"), []byte("Mars/Syria"))
			}
		}
		after := restored(t, log)
		after.timers.Lead(store.AllShards)
		time.Sleep(3500 * time.Millisecond)
		after.Expect("TIMER.HISTORY t", `[["run", 1, …"ERR the timer has stopped, and must be set again: unknown time zone 'Mars/Syria'…"]]`)
		after.Expect("TIMER.NEXT t", "[]")
		after.Expect("TIMER.RUN t", `[…"result", "1"]`)
		after.Expect("TIMER.GET t", `[…"tz", "Mars/Syria", …"next", nil]`)
		after.Expect(`TIMER.SET t CRON "* * * * * *" TZ Asia/Tokyo DO INCR n`, "…4000")
		time.Sleep(time.Second)
		after.Expect("GET n", `"2"`)
	})
}

func TestARunThatOutlastsItsTimerIsNotShownToTheNewAudience(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		r := restored(t, nil)
		r.Expect("ACL SETUSER ann on nopass ~open +@all", "+OK")
		r.Expect("TIMER.SET t AFTER 10 DO SLOW secret", "…010")
		time.Sleep(time.Second)
		r.Expect("TIMER.SET t EVERY 9000 DO GET open", "1…")
		time.Sleep(3 * time.Second)
		r.Expect("TIMER.HISTORY t", `[["run", 1, …"result", "1"]]`)
		r.Expect("AUTH ann x", "+OK")
		r.Expect("TIMER.HISTORY t", `[["run", 1, …"result", nil]]`)
	})
}
