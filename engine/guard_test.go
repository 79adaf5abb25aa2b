package engine_test

import (
	"testing"
	"time"
)

func TestAPanicThatCanBeUndoneIsAnError(t *testing.T) {
	for name, lines := range map[string][]string{
		"a read":      {"PANIC {k}1"},
		"a script":    {`EVAL "redis.call('SET', KEYS[1], 'new') redis.pcall('SETPANIC', '{k}2')" 1 {k}1`},
		"a function":  {`FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function(k) redis.call('DEL', k[1]) redis.call('SETPANIC', k[1]) end)"`, "FCALL f 1 {k}1"},
		"a processor": {`PROCESSOR.DEPLOY p "redis.call('SET', KEYS[1], 'new') redis.call('SETPANIC', '{k}2')"`, "INVOKE p {k}1"},
		"an EXEC":     {"MULTI", "SET {k}1 new", `EVAL "return 1" 0`, "SETPANIC {k}2", "EXEC"},
	} {
		t.Run(name, func(t *testing.T) {
			withProbes(t, func(t *testing.T, s probed) {
				c, last := s.Connect(), len(lines)-1
				c.Expect("SET {k}1 old", "+OK")
				for _, line := range lines[:last] {
					c.Expect(line, "…")
				}
				c.Expect(lines[last], "-ERR internal error…")
				c.Expect("MGET {k}1 {k}2", `["old", nil]`)
				s.Connect().Expect(`EVAL "return redis.call('DBSIZE')" 0`, "1")
				if s.log.count("probe_test.go") == 0 {
					t.Error("the log does not have the stack")
				}
			})
		})
	}
}

func TestATimerWhoseCommandPanicsFailsAndChangesNothing(t *testing.T) {
	withProbes(t, func(_ *testing.T, s probed) {
		c := s.Connect()
		c.Expect("TIMER.SET t EVERY 1000 DO SETPANIC k", "…")
		time.Sleep(2500 * time.Millisecond)
		c.Expect("TIMER.HISTORY t", `[…"failed"…internal error…"failed"…internal error…]`)
		c.Expect("EXISTS k", "0")
	})
}
