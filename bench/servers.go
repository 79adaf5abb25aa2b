//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"

	"gridis/bench/load"
	"gridis/bench/rig"
)

var memoryOnly = []string{"--save", "", "--appendonly", "no"}

// splitCores gives the load one core, and the servers that start from now on another.
func (b *bench) splitCores() {
	b.cores, load.Spin = "0", true
	check(rig.Pin("1"))
}

// shareCores lets the load, and the servers that start from now on, use both.
func (b *bench) shareCores() {
	b.cores, load.Spin = "0,1", false
	check(rig.Pin(b.cores))
}

// start runs a server until the group ends.
func (b *bench) start(program rig.Program, flags ...string) *rig.Server {
	s := must(rig.Start(program, b.dir, b.cores, flags...))
	b.servers = append(b.servers, s)
	return s
}

func (b *bench) startGridis(flags ...string) *rig.Server { return b.start(b.programs[0], flags...) }

func (b *bench) startAll(flags ...string) (servers []*rig.Server) {
	for _, program := range b.programs {
		servers = append(servers, b.start(program, flags...))
	}
	return servers
}

func (b *bench) discardServers() {
	for _, s := range slices.Backward(b.servers) {
		s.Discard()
	}
	b.servers = nil
}

func (b *bench) isGridis(s *rig.Server) bool { return s.Program == b.programs[0] }

// drive sends work to a server.
func drive(s *rig.Server, work load.Work, until load.Until) load.Result {
	result, err := load.Run(s.Port, work, until)
	expect(err == nil, "%s: %v", s.Name, err)
	return result
}

// rate is the requests a second of one run.
func rate(s *rig.Server, work load.Work) float64 { return drive(s, work, load.For(*roundTime)).Rate() }

func await(what string, done func() bool) {
	for began := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		expect(time.Since(began) < time.Minute, "waited a minute for %s", what)
	}
}

// awaitInfo waits for a field of INFO to have a value.
func awaitInfo(s *rig.Server, section, field, value string) {
	await(fmt.Sprintf("%s to show %s:%s", s.Name, field, value), func() bool { return must(s.Info(section))[field] == value })
}
