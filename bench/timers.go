//go:build linux

package main

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"gridis/bench/load"
	"gridis/bench/rig"
)

func timerRows(b *bench) {
	const ticking = 10_000
	s := b.startGridis(memoryOnly...)
	(&dataset{million, million, "TIMER.SET pending:<0> AFTER 1<0> DO INCR never", load.Integer}).fill(s)

	b.alone(1, func() []float64 {
		time.Sleep(2 * time.Second)
		began, before := time.Now(), must(s.CPU())
		time.Sleep(10 * *roundTime)
		return []float64{100 * (must(s.CPU()) - before).Seconds() / time.Since(began).Seconds()}
	}, goal{"Idle CPU, 1M timers pending", percent})

	// Setting them over one second spreads their due times over every second.
	drive(s, load.Work{Request: "TIMER.SET tick:<0> EVERY 1000 MISSED ALL DO INCR ticks:<0>", Draw: load.InTurn(ticking),
		Reply: load.Integer, Pace: ticking}, load.Requests(ticking))
	// One long run, so that it includes collections of the garbage.
	b.alone(1, func() []float64 { return []float64{lateness(s, int(50*roundTime.Seconds()*ticking))} },
		goal{"p99 lateness, 10,000 runs a second", milliseconds})
}

// lateness is the p99, in milliseconds, of the time from when a run was due until a subscriber hears that it completed.
func lateness(s *rig.Server, runs int) float64 {
	listener := must(rig.Dial(s.Port))
	defer listener.Close()
	must(listener.Do("PSUBSCRIBE", "__timer__:tick:*"))
	var late []time.Duration
	for len(late) < runs {
		event := must(listener.Receive()).Items[3].Text
		expect(!bytes.Contains(event, []byte(`"type":"failed"`)), "a run failed: %s", event)
		if bytes.Contains(event, []byte(`"type":"completed"`)) {
			_, rest, _ := bytes.Cut(event, []byte(`"due":`))
			due, _, _ := bytes.Cut(rest, []byte(","))
			late = append(late, time.Since(time.UnixMilli(must(strconv.ParseInt(string(due), 10, 64)))))
		}
	}
	slices.Sort(late)
	return inMilliseconds(load.Result{Latencies: late}.Percentile(99))
}
