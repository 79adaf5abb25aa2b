package command_test

import (
	"strings"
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
