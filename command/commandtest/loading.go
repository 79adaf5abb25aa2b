package commandtest

import (
	"testing"
	"time"

	"gridis/command"
	"gridis/engine"
)

// ExpectLoading checks what clients get from an engine that has yet to load its data.
func ExpectLoading(t testing.TB, engine *engine.Engine) {
	t.Helper()
	s, stop := Serve(t, engine)
	defer stop()
	c := s.Connect()
	for _, line := range []string{"DBSIZE", "GET k", "INCR k", "FLUSHALL", "EVAL 'return 1' 0", "TIMER.SET t AT 1"} {
		c.Expect(line, "-LOADING …")
	}
	c.Expect("INFO", `…\nloading:1…`)
	c.Expect("CLIENT SETNAME early", "+OK")

	// Any reply will do for the commands that run during a load, but none may wait for its end.
	for spec := range engine.Table.All() {
		if !spec.Is(command.Loading) || spec.Name == "SHUTDOWN" {
			continue
		}
		for _, args := range []string{"", " 1", " 1 1"} {
			c := s.Connect()
			c.Send(Split(t, spec.Name+args)...)
			if _, err := c.ReceiveWithin(time.Second); err != nil {
				t.Errorf("%s%s: %v", spec.Name, args, err)
			}
		}
	}
}
