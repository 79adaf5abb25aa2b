//go:build linux

package main

import (
	"errors"
	"regexp"
	"syscall"
	"time"

	"gridis/bench/report"
	"gridis/bench/rig"
	"gridis/resp"
)

var rebuilt = regexp.MustCompile(`rebuilt a replica.* group=0 .*took=(\S+)`)

func rebuildRows(b *bench) {
	b.shareCores()
	b.alone(1, func() []float64 {
		members := b.startCluster()
		leader, followers := members[0], members[1:]
		stringsOf(storedKeys, value).fill(leader)
		logged := len(leader.Log())
		depose(leader, followers)

		var took []string
		var longestGap time.Duration
		served, refused := time.Now(), 0.0
		await("the rebuild, and a write", func() bool {
			took = rebuilt.FindStringSubmatch(leader.Log()[logged:])
			_, err := followers[0].Do("SET", "served", value)
			if refusal, _ := errors.AsType[resp.Error](err); err != nil && refusal.Code() == "CLUSTERDOWN" {
				refused++
				return false
			}
			check(err)
			longestGap, served = max(longestGap, time.Since(served)), time.Now()
			return took != nil
		})
		return []float64{must(time.ParseDuration(took[1])).Seconds(), longestGap.Seconds(), refused}
	}, goal{"A deposed leader rebuilds 5M keys", seconds}, goal{"Longest gap in another member's writes", seconds},
		goal{"Its writes refused with CLUSTERDOWN", report.Unit{Name: "writes"}})
}

// depose leaves a leader holding a write that cannot commit.
func depose(leader *rig.Server, followers []*rig.Server) {
	progress := func(s *rig.Server, field string) int64 {
		return rig.Field(must(s.Do("GRID.PARTITIONS")).Items[0], field).N
	}
	committed := progress(leader, "commit")
	for _, s := range followers {
		await("a follower to catch up", func() bool { return progress(s, "applied") >= committed })
	}
	for _, s := range followers {
		check(s.Signal(syscall.SIGSTOP))
	}
	_, err := leader.Do("SET", "doomed", value) // its reply comes when the leader steps down
	expect(err != nil, "a leader with no followers acknowledged a write")
	for _, s := range followers {
		check(s.Signal(syscall.SIGCONT))
	}
}
