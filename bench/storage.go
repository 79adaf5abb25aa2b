//go:build linux

package main

import (
	"time"

	"gridis/bench/load"
	"gridis/bench/rig"
)

const storedKeys = 5 * million

func storageRows(b *bench) {
	b.throughput(b.startAll("--save", "", "--appendonly", "yes", "--appendfsync", "everysec"),
		workload{name: "SET, pipeline 16, appendfsync everysec", data: millionStrings, work: set(million, 16, value)})
	b.discardServers()

	costs := []goal{{"Memory that a snapshot of 5M keys adds", percent}, {"p99 that the snapshot adds", milliseconds}}
	loading := goal{"Loading a snapshot of 5M keys", seconds}
	if !b.wants(append(costs, loading)...) {
		return
	}
	// Snapshots are on, but none comes unasked.
	servers := b.startAll("--save", "86400 1", "--appendonly", "no")
	stringsOf(storedKeys, value).fill(servers[0])
	b.alone(slowRounds(), func() []float64 { return snapshotCosts(servers[0]) }, costs...)
	if !b.wants(loading) {
		return
	}
	for _, s := range servers {
		if !b.isGridis(s) {
			stringsOf(storedKeys, value).fill(s)
		}
		must(s.Do("SAVE"))
		s.Kill()
	}
	b.compare(min(*rounds, 2), each(servers, func(s *rig.Server) float64 {
		began := time.Now()
		check(s.Launch())
		took := time.Since(began)
		defer s.Kill()
		keys := must(s.Do("DBSIZE")).N
		expect(keys == storedKeys, "%s loaded %d keys", s.Name, keys)
		return took.Seconds()
	}), loading)
}

// snapshotCosts writes at a steady rate, first by itself and then for as long as a snapshot takes.
func snapshotCosts(s *rig.Server) []float64 {
	writes := set(storedKeys, 16, value)
	writes.Pace = 200_000
	calm := drive(s, writes, load.For(2**roundTime))
	resident, saves := must(s.Resident()), must(s.Info("persistence"))["rdb_saves"]
	peak, saved := resident, make(chan error, 1)
	must(s.Do("BGSAVE"))
	go func() {
		for ; ; time.Sleep(50 * time.Millisecond) {
			now, _ := s.Resident()
			peak = max(peak, now)
			if fields, err := s.Info("persistence"); err != nil || fields["rdb_bgsave_in_progress"] == "0" {
				saved <- err
				return
			}
		}
	}()
	saving := drive(s, writes, func(requests int, _ time.Duration) bool { return requests > 0 && len(saved) > 0 })
	check(<-saved)
	expect(must(s.Info("persistence"))["rdb_saves"] != saves, "the snapshot failed: %s", s.Log())
	return []float64{100 * (peak/resident - 1), inMilliseconds(saving.Percentile(99) - calm.Percentile(99))}
}
