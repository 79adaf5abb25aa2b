package processor_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
)

func TestDeployingUnderLoadFailsNoCall(t *testing.T) {
	const workers, calls, keys = 4, 300, 5
	source := func(n int) string {
		return fmt.Sprintf(`local first = %d entry:set('calls', (entry:get('calls') or 0) + 1) return first .. '/' .. %[1]d`, n)
	}
	server := commandtest.Start(t)
	admin := server.Connect()
	admin.Do("PROCESSOR.DEPLOY", "p", source(1))

	var working sync.WaitGroup
	for range workers {
		c := server.Connect()
		working.Go(func() {
			for range calls {
				reply := c.Do("INVOKE.KEYS", "p", strconv.Itoa(keys), "k0", "k1", "k2", "k3", "k4")
				if reply.Type == resp.TypeError || reply.Items[1].N != keys {
					t.Errorf("a bulk call failed: %s", commandtest.Render(reply))
					return
				}
				if results := reply.Items[5].Items; string(results[1].Text) != string(results[len(results)-1].Text) {
					t.Errorf("a bulk call used two versions: %s", commandtest.Render(reply))
				}
				if reply := c.Do("INVOKE", "p", "k0"); reply.Type != resp.TypeBulk {
					t.Errorf("a call failed: %s", commandtest.Render(reply))
				}
			}
		})
	}
	for version := 2; version <= calls; version++ {
		if got := admin.Do("PROCESSOR.DEPLOY", "p", source(version)); got.N != int64(version) {
			t.Fatalf("deploying version %d gave %s", version, commandtest.Render(got))
		}
		admin.Expect(fmt.Sprint("PROCESSOR.DELETE p ", version-1), "+OK")
		admin.Expect("INVOKE p other", fmt.Sprintf(`"%d/%[1]d"`, version))
	}
	working.Wait()
	admin.Expect("HGET k0 calls", fmt.Sprintf(`"%d"`, 2*workers*calls))
	admin.Expect("HGET k4 calls", fmt.Sprintf(`"%d"`, workers*calls))
}

// startWithPause adds the command PAUSE, which says that it has paused, and waits to be resumed.
func startWithPause(t *testing.T) (*commandtest.Server, chan<- struct{}, <-chan struct{}) {
	resume, paused := make(chan struct{}), make(chan struct{})
	pause := command.Family{Name: "test", Category: "connection", Commands: []command.Spec{{Name: "PAUSE", Syntax: "key", Flags: command.ReadOnly, Keys: command.Key(command.Inspects), Run: func(c *command.Call) error {
		paused <- struct{}{}
		<-resume
		c.Reply.OK()
		return nil
	}}}}
	table := command.NewTable(append(catalog.Families(), pause)...)
	return commandtest.StartWith(t, engine.Options{Table: table}, "--processor-max-time", "30000"), resume, paused
}

func TestInvokeAllStopsWhenItsClientGoes(t *testing.T) {
	server, resume, paused := startWithPause(t)
	caller := server.Connect()
	caller.Expect("PING", "+PONG")
	client, other := server.Sessions.All()[0], server.Connect()
	other.Do("PROCESSOR.DEPLOY", "p", `redis.call('PAUSE', entry.key) entry:delete()`)
	other.Expect("MSET k:1 a k:2 b k:3 c", "+OK")
	caller.Send("INVOKE.ALL", "p", "k:<id>", "ALL")
	<-paused
	client.Hangup()
	close(resume)
	if got := commandtest.Render(caller.Receive()); !commandtest.Matches("-ERR stopped with 1 entries processed…", got) {
		t.Fatalf("the reply is %s", got)
	}
	other.Expect("DBSIZE", "2")
}

func TestProcessorsOnDifferentShardsRunTogether(t *testing.T) {
	if store.ShardOf([]byte("a")) == store.ShardOf([]byte("b")) {
		t.Fatal("the keys share a shard")
	}
	server, resume, paused := startWithPause(t)
	first, second := server.Connect(), server.Connect()
	first.Do("PROCESSOR.DEPLOY", "p", `redis.call('PAUSE', entry.key) return entry.key`)
	first.Send("INVOKE", "p", "a")
	second.Send("INVOKE", "p", "b")
	<-paused
	<-paused
	close(resume)
	if a, b := first.Receive(), second.Receive(); string(a.Text)+string(b.Text) != "ab" {
		t.Fatalf("the runs gave %s and %s", commandtest.Render(a), commandtest.Render(b))
	}
}
