//go:build linux

package main

import (
	"fmt"
	"strings"

	"gridis/bench/load"
	"gridis/bench/rig"
)

const (
	million   = 1_000_000
	smallKeys = 100_000       // collections
	key       = "key:0000<0>" // 16 bytes
)

var value = strings.Repeat("v", 32)

// A dataset is made by sending a request a number of times, with the numbers of load.InTurn.
type dataset struct {
	keys, requests int
	request        string
	reply          load.Check
}

func stringsOf(keys int, value string) *dataset {
	return &dataset{keys, keys, "SET " + key + " " + value, load.OK}
}

// collections has keys that each get their elements in one command. In element, %08[1]d is its number.
func collections(command string, elements int, element string) *dataset {
	request := command + " " + key
	for i := range elements {
		request += " " + fmt.Sprintf(element, i)
	}
	return &dataset{smallKeys, smallKeys, request, load.Integer}
}

var (
	millionStrings = stringsOf(million, value)
	smallHashes    = collections("HSET", 10, "field:%08[1]d value:%08[1]d")
	smallSets      = collections("SADD", 20, "member:%08[1]d")
	smallSorted    = collections("ZADD", 20, "%[1]d member:%08[1]d")
	largeSorted    = &dataset{million, million, "ZADD large 1<2> member:<0>", load.Integer}
)

func (d *dataset) fill(s *rig.Server) {
	work := load.Work{Request: d.request, Draw: load.InTurn(d.keys), Reply: d.reply, Connections: 4, Pipeline: 200}
	drive(s, work, load.Requests(d.requests))
}

// A workload is a row of throughput.
type workload struct {
	name string
	data *dataset
	work load.Work
	// A workload that changes the size of its data sends every server the same number of requests.
	counted bool
	undo    string // then sends these as well, outside the measurement
}

func (w workload) rate(s *rig.Server) float64 {
	if !w.counted {
		return rate(s, w.work)
	}
	const perSecond = 400_000
	until := load.Requests(int(min(roundTime.Seconds()*perSecond, million)))
	result := drive(s, w.work, until)
	if w.undo != "" {
		undo := w.work
		undo.Request, undo.Reply = w.undo, load.AnyOf(load.Integer, load.Bulk)
		drive(s, undo, until)
	}
	return result.Rate()
}

// throughput measures workloads on servers that hold only each one's data.
func (b *bench) throughput(servers []*rig.Server, workloads ...workload) {
	var loaded *dataset
	for _, w := range workloads {
		g := goal{w.name, perSecond}
		if !b.wants(g) {
			continue
		}
		if w.data != loaded {
			for _, s := range servers {
				must(s.Do("FLUSHALL", "SYNC"))
				if w.data != nil {
					w.data.fill(s)
				}
			}
			loaded = w.data
		}
		b.compare(*rounds, each(servers, w.rate), g)
	}
}

func get(keys, pipeline int, value string) load.Work {
	return load.Work{Request: "GET " + key, Draw: load.Uniform(keys), Reply: load.Bulks(value), Pipeline: pipeline}
}

func set(keys, pipeline int, value string) load.Work {
	return load.Work{Request: "SET " + key + " " + value, Draw: load.Uniform(keys), Reply: load.OK, Pipeline: pipeline}
}

// piped is work at pipeline 16.
func piped(request string, draw load.Draw, reply load.Check) load.Work {
	return load.Work{Request: request, Draw: draw, Reply: reply, Pipeline: 16}
}
