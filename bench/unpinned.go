//go:build linux

package main

import (
	"crypto/sha1"
	"fmt"
	"os/exec"
	"syscall"

	"gridis/bench/load"
	"gridis/bench/rig"
)

// plainWork is for servers that have millionStrings and its scripts.
var plainWork = []workload{
	{name: "GET, pipeline 1", work: get(million, 1, value)},
	{name: "GET, pipeline 16", work: get(million, 16, value)},
	{name: "GET, pipeline 128", work: get(million, 128, value)},
	{name: "SET, pipeline 1", work: set(million, 1, value)},
	{name: "SET, pipeline 16", work: set(million, 16, value)},
	{name: "INCR, one key", work: piped("INCR hot", nil, load.Integer)},
	{name: "EVALSHA", work: piped(fmt.Sprintf("EVALSHA %x 1 used:<0> 3600000", sha1.Sum([]byte(rateLimiter))), load.Uniform(smallKeys), load.Integer)},
	{name: "EVALSHA of a loop", work: piped(fmt.Sprintf("EVALSHA %x 1 used:<0>", sha1.Sum([]byte(summing))), load.Uniform(smallKeys), load.Integer)},
}

// summing costs the server far more than the load, which so leaves it most of a second core.
const summing = `local sum = 0 for i = 1, 500 do sum = sum + i end return redis.call('INCRBY', KEYS[1], sum)`

func prepareForPlainWork(servers ...*rig.Server) {
	for _, s := range servers {
		millionStrings.fill(s)
		(&dataset{smallKeys, smallKeys, "SET used:<0> 1 EX 3600", load.OK}).fill(s)
		must(s.Do("SCRIPT", "LOAD", rateLimiter))
		must(s.Do("SCRIPT", "LOAD", summing))
	}
}

// unpinnedRows have the servers and the load on the same two cores, as when both are just started.
func unpinnedRows(b *bench) {
	b.shareCores()
	servers := b.startAll(memoryOnly...)
	prepareForPlainWork(servers...)
	b.throughput(servers, plainWork...)
	timed := get(million, 16, value)
	timed.Timed = true
	b.compare(*rounds, each(servers, func(s *rig.Server) float64 {
		return inMilliseconds(drive(s, timed, load.For(*roundTime)).Percentile(99))
	}), goal{"p99 of GET, pipeline 16", milliseconds})
}

// loopRows show what it costs to have more event loops than there are free cores.
func loopRows(b *bench) {
	b.shareCores()
	withLoops := func(name, loops string) *rig.Server {
		s := b.startGridis(append([]string{"--event-loops", loops}, memoryOnly...)...)
		s.Name = name
		return s
	}
	one, usual, eight := withLoops("one loop", "1"), withLoops("default", "-1"), withLoops("8 loops", "8")
	prepareForPlainWork(one, usual, eight)
	beside := func(s *rig.Server, condition string) {
		for _, w := range plainWork {
			b.compare(*rounds, each([]*rig.Server{s, one}, w.rate), goal{w.name + condition, perSecond})
		}
	}
	beside(usual, "")
	beside(eight, ", 8 loops")

	busy := exec.Command("sh", "-c", "while :; do :; done")
	busy.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(busy.Start())
	defer func() { _, _ = busy.Process.Kill(), busy.Wait() }()
	beside(usual, ", beside a busy process")
}
