//go:build linux

package main

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"gridis/bench/load"
	"gridis/bench/rig"
	"gridis/resp"
)

func tenantRows(b *bench) {
	b.shareCores()
	// An endless script holds its tenant's locks, so it is stopped often enough for KEYS to get turns.
	s := b.startGridis(slices.Concat(memoryOnly, []string{"--script-max-time", "250"})...)
	millionStrings.fill(s)
	must(s.Do("CONFIG", "SET", "requirepass", "noisy"))
	must(s.Do("AUTH", "noisy"))
	must(s.Do("TENANT.CREATE", "calm", "PASSWORD", "calm"))
	writes, reads := set(1000, 1, value), get(1000, 1, value)
	writes.Draw, writes.Login, reads.Login, reads.Pace = load.InTurn(1000), "AUTH calm calm", "AUTH calm calm", 5000
	drive(s, writes, load.Requests(1000))

	b.alone(slowRounds(), func() []float64 {
		dial := func() *rig.Client {
			c := must(rig.Dial(s.Port))
			must(c.Do("AUTH", "noisy"))
			return c
		}
		deaf := dial()
		defer deaf.Close()
		must(deaf.Do("SUBSCRIBE", "news"))
		scripts := nag(dial(), 0, "EVAL", "while true do end", "0")
		scans := nag(dial(), 0, "KEYS", "*7777*")
		messages := nag(dial(), time.Millisecond, "PUBLISH", "news", strings.Repeat("v", 8<<10))
		result := drive(s, reads, load.For(max(5**roundTime, 2*time.Second)))
		stopped, scanned, published := scripts(), scans(), messages()
		expect(errors.As(stopped, new(resp.Error)) && strings.Contains(stopped.Error(), "script-max-time"), "the script ended with %v", stopped)
		check(errors.Join(scanned, published))
		return []float64{inMilliseconds(result.Percentile(99))}
	}, goal{"p99 of GET beside a noisy tenant", milliseconds})
}

// nag repeats a command until stop, which returns its last error.
func nag(c *rig.Client, pause time.Duration, words ...string) (stop func() error) {
	var stopping atomic.Bool
	last := make(chan error)
	go func() {
		defer c.Close()
		var failure error
		for ; !stopping.Load(); time.Sleep(pause) {
			if _, err := c.Do(words...); err != nil {
				failure = err
			}
		}
		last <- failure
	}()
	return func() error {
		stopping.Store(true)
		return <-last
	}
}
