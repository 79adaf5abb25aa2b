package sweep_test

import (
	"bufio"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/store/alloc"
	"gridis/tenant"
)

// What the process gains by a command that is repeated with new arguments must be charged to the tenant.
func TestWhatACommandLeavesBehindIsCharged(t *testing.T) {
	for _, s := range loadSamples(t) {
		if !s.untagged && !s.has(endsOrWaits) {
			t.Run(s.steps[0].Spec.Name, func(t *testing.T) {
				commandtest.WithFakeClock(t, func(t *testing.T) { checkCharge(t, s) })
			})
		}
	}
}

func checkCharge(t *testing.T, s *sample) {
	const tolerance = 160 << 10 // a command that kept an argument uncounted would leave 384 KB
	server := commandtest.Start(t, "--requirepass", "operator", "--maxmemory", "100mb")
	c := server.Connect()
	c.Expect("HELLO 3 AUTH default operator", "…")
	// A library keeps in memory what all tenants' Lua shares.
	c.Expect(`FUNCTION LOAD "#!lua name=kept\nredis.register_function('kept', function() end)"`, `"kept"`)
	c.Expect("TENANT.CREATE small PASSWORD secret MAXMEMORY 20mb", "+OK")
	c.Expect("AUTH small secret", "+OK")
	c.Expect("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 1000000 acllog-max-len 10000", "+OK")
	for _, st := range slices.Concat(s.before, s.caller) {
		sendAll(t, c, [][]string{st.words})
	}
	small := server.Engine.Tenants.Find("small")
	processBefore, chargedBefore := processBytes(), chargedBytes(small)
	for _, st := range s.steps {
		repeatWithNewArguments(t, c, st)
	}
	if gained, charged := processBytes()-processBefore, chargedBytes(small)-chargedBefore; gained > charged+charged/4+tolerance {
		t.Errorf("%s: %s: the process gained %d KB, and the tenant was charged %d KB", s.origin, s, gained>>10, charged>>10)
	}
}

func endsOrWaits(st step) bool {
	return st.Spec.Is(command.Blocking|command.NoAuth|command.Operator) || slices.Contains([]string{"MONITOR", "SYNC", "CLIENT REPLY"}, st.Spec.Name)
}

// repeatWithNewArguments makes each argument in turn a long one, and a write's also many short ones.
func repeatWithNewArguments(t *testing.T, c *commandtest.Conn, st step) {
	for at := st.Spec.NameWords(); at < len(st.words); at++ {
		var requests [][]string
		add := func(suffix string) {
			words := slices.Clone(st.words)
			words[at] += suffix
			if at == st.Spec.NameWords() && st.Spec.Is(command.RunsScript) {
				words[at] = st.words[at] + " --" + suffix
			}
			requests = append(requests, words)
		}
		for n := range 12 {
			add(fmt.Sprint(n, strings.Repeat("x", 32<<10)))
		}
		for n := 0; n < 300 && !st.Spec.Is(command.ReadOnly); n++ {
			add(fmt.Sprint("x", n))
		}
		sendAll(t, c, requests)
	}
}

// sendAll waits for an ECHO, since a subscription's replies are pushes. It keeps none of the replies.
func sendAll(t *testing.T, c *commandtest.Conn, requests [][]string) {
	var w resp.Writer
	for _, words := range append(requests, []string{"DISCARD"}, []string{"ECHO", "the end"}) {
		w.Strings(words...)
	}
	go func() { _, _ = c.Write(w.Bytes()) }() // a failure shows in the reading
	for replies := bufio.NewReader(c); ; {
		line, err := replies.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		if line == "the end\r\n" {
			return
		}
	}
}

// processBytes is what the process holds once it is at rest. It needs a fake clock.
func processBytes() int64 {
	time.Sleep(100 * time.Millisecond) // an idle Lua machine is held for a moment by its alarm
	synctest.Wait()
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	alloc.Shrink()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc) + alloc.MappedBytes()
}

func chargedBytes(t *tenant.Tenant) int64 {
	t.UsedMemory() // brings the account up to date
	bytes := t.Store.Account().Held()
	for _, held := range t.ClientBytes() {
		bytes += held
	}
	return bytes
}
