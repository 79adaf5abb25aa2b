//go:build linux

package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gridis/bench/load"
	"gridis/bench/rig"
)

func cacheRows(b *bench) {
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
		flags := func(limit string) []string {
			return slices.Concat(memoryOnly, []string{"--maxmemory", limit, "--maxmemory-policy", policy})
		}
		for _, scans := range []bool{false, true} {
			g := goal{"Zipf, " + policy, percentHits}
			if scans {
				g.name += ", with scans"
			}
			if b.wants(g) {
				b.compare(1, each(b.startAll(flags("16mb")...), func(s *rig.Server) float64 { return hitRatio(s, scans) }), g)
				b.discardServers()
			}
		}
		if g := (goal{"SET under eviction, " + policy, perSecond}); b.wants(g) {
			servers, flood := b.startAll(flags("64mb")...), set(100*million, 16, value)
			for _, s := range servers {
				drive(s, flood, load.Requests(1_200_000))
				expect(must(s.Info("stats"))["evicted_keys"] != "0", "%s is not yet evicting", s.Name)
			}
			b.compare(*rounds, each(servers, func(s *rig.Server) float64 { return rate(s, flood) }), g)
			b.discardServers()
		}
	}
}

// hitRatio uses a server as a cache of a million values whose popularity follows Zipf's law.
// With scans, a quarter of the requests come in long runs of keys that are never read again. Those are not counted.
func hitRatio(s *rig.Server, scans bool) float64 {
	const batch, batches, warmUp, scanEvery, scanLength = 500, 2400, 800, 400, 100
	random, cached := rand.New(rand.NewPCG(1, 2)), strings.Repeat("v", 200)
	var keys [batch]string
	hits, reads := 0, 0
	for round := range batches {
		scanning := scans && round%scanEvery < scanLength
		for i := range keys {
			keys[i] = "key:" + strconv.Itoa(int(math.Pow(million, random.Float64())))
			if scanning {
				keys[i] = "scan:" + strconv.Itoa(round*batch+i)
			}
			s.Queue("GET", keys[i])
		}
		var missed []string
		for _, key := range keys {
			if reply := must(s.Receive()); reply.IsNull() {
				missed = append(missed, key)
			} else {
				expect(string(reply.Text) == cached, "%s: wrong reply %q", s.Name, reply.Text)
			}
		}
		for _, key := range missed {
			s.Queue("SET", key, cached)
		}
		for range missed {
			must(s.Receive())
		}
		if round >= warmUp && !scanning {
			hits, reads = hits+batch-len(missed), reads+batch
		}
	}
	return 100 * float64(hits) / float64(reads)
}
