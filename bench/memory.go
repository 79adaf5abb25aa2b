//go:build linux

package main

import (
	"time"

	"gridis/bench/load"
	"gridis/bench/rig"
)

func memoryRows(b *bench) {
	for _, row := range []struct {
		name string
		data *dataset
	}{
		{"String of 32 bytes", millionStrings},
		{"String of 32 bytes, with a TTL", stringsOf(million, value+" EX 3600")},
		{"Hash of 10 fields", smallHashes.times(4)},
		{"Set of 20", smallSets.times(4)},
		{"Sorted set of 20", smallSorted.times(4)},
		{"Member of a sorted set of 1M", largeSorted},
	} {
		if g := (goal{row.name, bytesEach}); b.wants(g) {
			b.compare(1, each(b.startAll(memoryOnly...), row.data.weigh), g)
			b.discardServers()
		}
	}
}

func (d *dataset) times(n int) *dataset {
	return &dataset{n * d.keys, n * d.requests, d.request, d.reply}
}

// weigh fills an empty server, and returns the resident bytes that each key added.
func (d *dataset) weigh(s *rig.Server) float64 {
	empty := must(s.Resident())
	d.fill(s)
	time.Sleep(500 * time.Millisecond) // for a table that is in mid-growth
	return (must(s.Resident()) - empty) / float64(d.keys)
}

func scaleRows(b *bench) {
	const many = 10 * million
	small, large := b.startAll(memoryOnly...), b.startAll(memoryOnly...)
	var weights, times []contender
	for i, s := range large {
		ratio := stringsOf(many, value).weigh(s) / millionStrings.weigh(small[i])
		weights = append(weights, single(s.Name, func() float64 { return ratio }))
		times = append(times, contender{s.Name, func() []float64 {
			return []float64{
				rate(small[i], get(million, 16, value)) / rate(s, get(many, 16, value)),
				rate(small[i], set(million, 16, value)) / rate(s, set(many, 16, value)),
			}
		}})
	}
	b.compare(1, weights, goal{"Bytes a key, 10M keys over 1M", growth})
	b.compare(*rounds, times, goal{"Time of a GET, 10M keys over 1M", growth}, goal{"Time of a SET, 10M keys over 1M", growth})

	tails := []goal{{"p99 under growth and expiry", milliseconds}, {"p99.9 under growth and expiry", milliseconds}}
	if !b.wants(tails...) {
		return
	}
	added, old := 0, load.Uniform(many, many)
	churn := load.Work{
		Request: "GET key:0000<0>; GET key:0000<1>; SET new:0000<2> " + value + "; SET ttl:0000<2> " + value + " PX 500",
		Draw: func(i int, n *load.Numbers) {
			old(i, n)
			added++
			n[2] = added
		},
		Reply: load.Series(load.Bulks(value, value), load.OK, load.OK), Pipeline: 4,
	}
	var top float64
	for _, peer := range large[min(1, len(large)-1):] {
		top = max(top, rate(peer, churn))
	}
	churn.Pace = top / 2
	var contenders []contender
	for _, s := range large {
		contenders = append(contenders, contender{s.Name, func() []float64 {
			result := drive(s, churn, load.For(4**roundTime))
			time.Sleep(700 * time.Millisecond) // its last keys expire before the next server's turn
			return []float64{inMilliseconds(result.Percentile(99)), inMilliseconds(result.Percentile(99.9))}
		}})
	}
	b.compare(slowRounds(), contenders, tails...)
}
