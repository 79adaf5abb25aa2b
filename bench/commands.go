//go:build linux

package main

import (
	"slices"
	"strings"

	"gridis/bench/load"
)

func stringRows(b *bench) {
	tenKeys := "MGET"
	for _, digit := range "0123456789" {
		tenKeys += " " + strings.Replace(key, "<0>", "<"+string(digit)+">", 1)
	}
	mget := func(keys int) load.Work {
		return piped(tenKeys, load.Uniform(slices.Repeat([]int{keys}, 10)...), load.Strings(slices.Repeat([]string{value}, 10)...))
	}
	setEx := func(keys int) load.Work { return piped("SET "+key+" "+value+" EX 3600", load.Uniform(keys), load.OK) }
	incr := func(keys int) load.Work { return piped("INCR "+key, load.Uniform(keys), load.Integer) }
	expiring, counters := stringsOf(million, value+" EX 3600"), stringsOf(million, "100000")
	b.throughput(b.startAll(memoryOnly...),
		workload{name: "GET, pipeline 1", data: millionStrings, work: get(million, 1, value)},
		workload{name: "SET, pipeline 1", data: millionStrings, work: set(million, 1, value)},
		workload{name: "GET, pipeline 16", data: millionStrings, work: get(million, 16, value)},
		workload{name: "SET, pipeline 16", data: millionStrings, work: set(million, 16, value)},
		workload{name: "GET, pipeline 128", data: millionStrings, work: get(million, 128, value)},
		workload{name: "SET, pipeline 128", data: millionStrings, work: set(million, 128, value)},
		workload{name: "MGET of 10", data: millionStrings, work: mget(million)},
		workload{name: "MGET of 10, one key", data: millionStrings, work: mget(1)},
		workload{name: "SET with EX", data: expiring, work: setEx(million)},
		workload{name: "SET with EX, one key", data: expiring, work: setEx(1)},
		workload{name: "INCR", data: counters, work: incr(million)},
		workload{name: "INCR, one key", data: counters, work: incr(1)},
	)
}

// shape is the data of the collections' rows: many small keys, or one large one.
type shape struct {
	key                          string
	keys, fields, members        int
	hashes, lists, sets, ordered *dataset
}

func smallKeyRows(b *bench) {
	b.collectionRows(shape{key, smallKeys, 10, 20, smallHashes, collections("RPUSH", 10, "value:%08d"), smallSets, smallSorted})
}

func largeKeyRows(b *bench) {
	large := func(request string) *dataset { return &dataset{million, million, request, load.Integer} }
	b.collectionRows(shape{"large", 1, million, million,
		large("HSET large field:<0> value:<0>"), large("RPUSH large value:<0>"), large("SADD large member:<0>"), largeSorted})
}

func (b *bench) collectionRows(s shape) {
	fields, members, inTurn := load.Uniform(s.keys, s.fields, million), load.Uniform(s.keys, s.members, million), load.InTurn(s.keys)
	push, pop := "LPUSH "+s.key+" value:<2>", "LPOP "+s.key
	none, one := load.Exactly(":0\r\n"), load.Exactly(":1\r\n")
	workloads := []workload{
		{name: "HGET", data: s.hashes, work: piped("HGET "+s.key+" field:<1>", fields, load.Bulk)},
		{name: "HSET", data: s.hashes, work: piped("HSET "+s.key+" field:<1> value:<2>", fields, none)},
		{name: "LPUSH", data: s.lists, work: piped(push, inTurn, load.Integer), counted: true, undo: pop},
		{name: "LPOP", data: s.lists, work: piped(pop, inTurn, load.Bulk), counted: true, undo: push},
		{name: "SADD", data: s.sets, work: piped("SADD "+s.key+" joiner:<2>", inTurn, one), counted: true, undo: "SREM " + s.key + " joiner:<2>"},
		{name: "ZADD", data: s.ordered, work: piped("ZADD "+s.key+" 1<2> member:<1>", members, none)},
		{name: "ZRANGE of 10", data: s.ordered, work: piped("ZRANGE "+s.key+" 5 14", members, load.Array(10, load.Bulk))},
		{name: "XADD", work: piped("XADD "+s.key+" * field value:<2>", inTurn, load.Bulk), counted: true},
	}
	b.throughput(b.startAll(memoryOnly...), workloads...)
}

func trafficRows(b *bench) {
	medium, large := strings.Repeat("v", 4<<10), strings.Repeat("v", 100<<10)
	mediumValues, largeValues := stringsOf(50_000, medium), stringsOf(2000, large)
	crowd := func(w load.Work) load.Work {
		w.Connections = 5000
		return w
	}
	publish := load.Work{Request: "PUBLISH news " + value, Reply: load.Exactly(":100\r\n"), Connections: 4, Pipeline: 16,
		Subscribers: 100, Channel: "news", Message: value}
	b.throughput(b.startAll(memoryOnly...),
		workload{name: "GET of 4 KB", data: mediumValues, work: get(mediumValues.keys, 1, medium)},
		workload{name: "SET of 4 KB", data: mediumValues, work: set(mediumValues.keys, 1, medium)},
		workload{name: "GET of 100 KB", data: largeValues, work: get(largeValues.keys, 1, large)},
		workload{name: "SET of 100 KB", data: largeValues, work: set(largeValues.keys, 1, large)},
		workload{name: "GET, 5,000 connections", data: millionStrings, work: crowd(get(million, 1, value))},
		workload{name: "PUBLISH to 100 subscribers", data: millionStrings, work: publish},
	)
}
