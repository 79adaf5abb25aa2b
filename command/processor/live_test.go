package processor_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"gridis/command/commandtest"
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

func TestInvokeAllStopsWhenItsClientGoes(t *testing.T) {
	server := commandtest.Start(t, "--processor-max-time", "30000")
	caller := server.Connect()
	caller.Expect("PING", "+PONG")
	client, other := server.Sessions.All()[0], server.Connect()
	other.Do("PROCESSOR.DEPLOY", "p", `redis.call('EXISTS', entry.key) while redis.call('PUBSUB', 'NUMPAT') == 0 do end entry:delete()`)
	other.Expect("MSET k:1 a k:2 b k:3 c", "+OK")
	monitor := server.Connect()
	monitor.Expect("MONITOR", "+OK")
	caller.Send("INVOKE.ALL", "p", "k:<id>", "ALL")
	for !commandtest.Matches(`+… "EXISTS" …`, commandtest.Render(monitor.Receive())) {
	}
	_ = monitor.Close()
	client.Hangup()
	server.Connect().Do("PSUBSCRIBE", "*")
	if got := commandtest.Render(caller.Receive()); !commandtest.Matches("-ERR stopped with 1 entries processed…", got) {
		t.Fatalf("the reply is %s", got)
	}
	other.Expect("DBSIZE", "2")
}

func TestProcessorsOnDifferentShardsRunTogether(t *testing.T) {
	if store.ShardOf([]byte("a")) == store.ShardOf([]byte("b")) {
		t.Fatal("the keys share a shard")
	}
	server := commandtest.Start(t, "--processor-max-time", "30000")
	first, second, listener := server.Connect(), server.Connect(), server.Connect()
	// A run ends only once someone listens, and the test listens only when it has seen both start.
	first.Do("PROCESSOR.DEPLOY", "p", `redis.call('EXISTS', entry.key) while redis.call('PUBSUB', 'NUMPAT') == 0 do end return entry.key`)
	monitor := server.Connect()
	monitor.Expect("MONITOR", "+OK")
	first.Send("INVOKE", "p", "a")
	second.Send("INVOKE", "p", "b")
	for started := 0; started < 2; {
		if commandtest.Matches(`+… "EXISTS" …`, commandtest.Render(monitor.Receive())) {
			started++
		}
	}
	_ = monitor.Close()
	listener.Do("PSUBSCRIBE", "*")
	if a, b := first.Receive(), second.Receive(); string(a.Text)+string(b.Text) != "ab" {
		t.Fatalf("the runs gave %s and %s", commandtest.Render(a), commandtest.Render(b))
	}
}
