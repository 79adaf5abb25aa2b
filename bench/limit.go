//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strconv"

	"gridis/bench/load"
	"gridis/bench/rig"
)

// limitRows hold Gridis against a server that does nothing but receive and send.
func limitRows(b *bench) {
	limit := rig.Program{Name: "the limit", Path: filepath.Join(b.dir, "limit")}
	check(build("gridis/bench/limit", limit.Path))
	gridis := b.startGridis(memoryOnly...)
	millionStrings.fill(gridis)
	for _, command := range []struct {
		name, reply string
		work        func(keys, pipeline int, value string) load.Work
	}{{"GET", fmt.Sprintf("$%d\r\n%s\r\n", len(value), value), get}, {"SET", "+OK\r\n", set}} {
		bare := b.start(limit, "--reply", command.reply, "--request-bytes", strconv.Itoa(command.work(million, 1, value).RequestBytes()))
		for _, pipeline := range []int{1, 16, 128} {
			w := workload{work: command.work(million, pipeline, value)}
			b.compare(*rounds, each([]*rig.Server{gridis, bare}, w.rate), goal{fmt.Sprint(command.name, ", pipeline ", pipeline), perSecond})
		}
	}
}
