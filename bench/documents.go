//go:build linux

package main

import (
	"fmt"
	"strings"

	"gridis/bench/load"
	"gridis/bench/rig"
)

// documentRows holds commands on one field of a document of 1 MB against the same on one of 1 KB.
func documentRows(b *bench) {
	const small, large = 16, 16 << 10 // members of 64 bytes
	s := b.startGridis()
	for _, members := range []int{small, large} {
		storeDocument(s, members)
	}
	for _, w := range []struct {
		name, request string
		reply         load.Check
	}{
		{"JSON.SET", "JSON.SET doc:%d $.m<0>.n 1<1>", load.OK},
		{"JSON.GET", "JSON.GET doc:%d $.m<0>.n", load.Bulk},
	} {
		on := func(members int) func() float64 {
			return func() float64 {
				return 1e6 / rate(s, piped(fmt.Sprintf(w.request, members), load.Uniform(members, million), w.reply))
			}
		}
		b.compare(*rounds, []contender{single("Gridis", on(large)), single("1 KB", on(small))},
			goal{w.name + " of one field in 1 MB", microseconds})
	}
}

func storeDocument(s *rig.Server, members int) {
	var text strings.Builder
	for i := range members {
		fmt.Fprintf(&text, `,"m%08d":{"n":1%08[1]d,"note":"%026[1]d"}`, i)
	}
	must(s.Do("JSON.SET", fmt.Sprint("doc:", members), "$", "{"+text.String()[1:]+"}"))
}
