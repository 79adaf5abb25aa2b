package engine_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"gridis/command/commandtest"
)

func TestABlockedCommandIsShownWhenItStartsAndCountedWhenItEnds(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		s := commandtest.Start(t)
		c, monitor, waiter := s.Connect(), s.Connect(), s.Connect()
		counted := func(want string) bool { return strings.Contains(string(c.Do("INFO", "commandstats").Text), want) }
		monitor.Expect("MONITOR", "+OK")
		waiter.Send("BLPOP", "q", "0")
		synctest.Wait()
		if counted("cmdstat_blpop:calls=1,") {
			t.Error("it was counted while it waited")
		}
		c.Expect("RPUSH q a", "1")
		if !counted("cmdstat_blpop:calls=1,") {
			t.Error("it was not counted by the time that the push was answered")
		}
		waiter.Receive()
		waiter.Expect("PING", "+PONG")
		if !counted("cmdstat_blpop:calls=1,") {
			t.Error("it was counted again")
		}
		for _, want := range []string{"BLPOP", "INFO", "RPUSH", "INFO", "PING"} {
			if line := string(monitor.Receive().Text); !strings.Contains(line, want) {
				t.Fatalf("MONITOR showed %s, want %s", line, want)
			}
		}
	})
}

// The race detector is what finds an unblock that looks at the command that came next.
func TestAnUnblockThatComesLateLeavesTheNextCommandAlone(t *testing.T) {
	s := commandtest.Start(t)
	waiter := s.Connect()
	id := commandtest.Render(waiter.Do("CLIENT", "ID"))
	var done atomic.Bool
	var unblockers sync.WaitGroup
	for range 4 {
		c := s.Connect()
		unblockers.Go(func() {
			for !done.Load() {
				c.Do("CLIENT", "UNBLOCK", id)
			}
		})
	}
	defer unblockers.Wait()
	defer done.Store(true)
	for range 1000 {
		waiter.Send("BLPOP", "q", "0.001")
		waiter.Send("PING")
		waiter.Receive()
		if got := commandtest.Render(waiter.Receive()); got != "+PONG" {
			t.Fatalf("PING was answered with %s", got)
		}
	}
}
