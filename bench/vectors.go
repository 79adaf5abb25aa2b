//go:build linux

package main

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gridis/bench/report"
	"gridis/bench/rig"
	"gridis/resp"
)

var vectorCount = flag.Int("vectors", 100_000, "how many the rows on vectors have")

const (
	minRecall = 0.95
	// The servers take turns to add a part of the vectors each, so that all meet the same noise.
	insertRounds = 10
)

// vectorCommands is one way to add vectors and to find the nearest. A vector is little-endian floats, and its name is its number.
type vectorCommands struct {
	name   string
	create func(dim int) []string // nil if the first addition does that
	add    func(name, vector string) []string
	search func(vector string, count, ef int) []string
	names  func(reply resp.Value) []string
}

// vectorSets has each server's defaults, other than NOTHREAD: on one core Redis is faster without a thread for each search.
var vectorSets = vectorCommands{
	name: "vector set",
	add:  func(name, vector string) []string { return []string{"VADD", "vectors", "FP32", vector, name} },
	search: func(vector string, count, ef int) []string {
		return []string{"VSIM", "vectors", "FP32", vector, "COUNT", strconv.Itoa(count), "EF", strconv.Itoa(ef), "NOTHREAD"}
	},
	names: func(reply resp.Value) (names []string) {
		for _, item := range reply.Items {
			names = append(names, string(item.Text))
		}
		return names
	},
}

// searchIndexes keeps each vector in a hash, and again as floats in a graph.
var searchIndexes = vectorCommands{
	name: "search index",
	create: func(dim int) []string {
		return strings.Fields(fmt.Sprintf("FT.CREATE vectors SCHEMA v VECTOR HNSW 6 TYPE FLOAT32 DIM %d DISTANCE_METRIC COSINE", dim))
	},
	add: func(name, vector string) []string { return []string{"HSET", name, "v", vector} },
	search: func(vector string, count, ef int) []string {
		query := fmt.Sprintf("*=>[KNN %d @v $v EF_RUNTIME %d]", count, ef)
		return []string{"FT.SEARCH", "vectors", query, "NOCONTENT", "PARAMS", "2", "v", vector, "DIALECT", "2"}
	},
	names: func(reply resp.Value) []string { return vectorSets.names(reply)[1:] },
}

// gridisVectorCommands each get rows of their own, beside the peers' vector sets.
var gridisVectorCommands = []vectorCommands{vectorSets, searchIndexes}

// vectorIndex is a server's copy of the vectors.
type vectorIndex struct {
	vectorCommands
	server *rig.Server
	data   *vectorData

	emptyBytes  float64
	insertRates []float64
	ef          int
	recall      float64
	nextQuery   int
}

type vectorGoals struct{ inserts, memory, recall, queries goal }

func goalsFor(c vectorCommands, dim int) vectorGoals {
	title := fmt.Sprintf("%s of %d dimensions: ", c.name, dim)
	return vectorGoals{
		goal{title + "inserts", perSecond}, goal{title + "memory of each", bytesEach},
		goal{title + "recall", percentHits}, goal{title + "queries", perSecond},
	}
}

func vectorRows(b *bench) {
	expect(*vectorCount >= 1000, "-vectors must be at least 1000")
	for _, dim := range []int{128, 768} {
		wanted := slices.DeleteFunc(slices.Clone(gridisVectorCommands), func(c vectorCommands) bool {
			g := goalsFor(c, dim)
			return !b.wants(g.inserts, g.memory, g.recall, g.queries)
		})
		if len(wanted) > 0 {
			b.compareVectors(wanted, newVectorData(*vectorCount, dim))
			b.discardServers()
		}
	}
}

func (b *bench) compareVectors(ours []vectorCommands, data *vectorData) {
	var indexes []*vectorIndex
	for _, c := range ours {
		indexes = append(indexes, newVectorIndex(c, b.startGridis(memoryOnly...), data))
	}
	for _, program := range b.programs[1:] {
		if s := b.start(program, memoryOnly...); !must(s.Do("COMMAND", "INFO", "VADD")).Items[0].IsNull() {
			indexes = append(indexes, newVectorIndex(vectorSets, s, data))
		}
	}
	for part := range insertRounds {
		for _, x := range indexes {
			x.insert(part*len(data.vectors)/insertRounds, (part+1)*len(data.vectors)/insertRounds)
		}
	}
	for _, x := range indexes {
		x.tune()
	}
	for i, c := range ours {
		g, rivals := goalsFor(c, data.dim), append([]*vectorIndex{indexes[i]}, indexes[len(ours):]...)
		inserts, recalls := report.Row{Name: g.inserts.name, Unit: g.inserts.unit}, report.Row{Name: g.recall.name, Unit: g.recall.unit}
		var weights, searches []contender
		for _, x := range rivals {
			inserts.Series = append(inserts.Series, report.Series{Name: x.server.Name, Rounds: x.insertRates})
			recalls.Series = append(recalls.Series, report.Series{Name: x.server.Name, Rounds: []float64{100 * x.recall}})
			weights, searches = append(weights, single(x.server.Name, x.weigh)), append(searches, single(x.server.Name, x.searchRate))
		}
		b.add(inserts)
		b.compare(1, weights, g.memory)
		b.add(recalls)
		b.compare(*rounds, searches, g.queries)
	}
}

func newVectorIndex(c vectorCommands, s *rig.Server, data *vectorData) *vectorIndex {
	x := &vectorIndex{vectorCommands: c, server: s, data: data, emptyBytes: must(s.Resident())}
	if c.create != nil {
		must(s.Do(c.create(data.dim)...))
	}
	return x
}

// pipeline sends the requests from first to before end, and returns the processor time that the server took.
func (x *vectorIndex) pipeline(first, end int, request func(i int) []string, visit func(i int, reply resp.Value)) time.Duration {
	const batch = 16
	before := must(x.server.CPU())
	for ; first < end; first += batch {
		for i := first; i < min(first+batch, end); i++ {
			x.server.Queue(request(i)...)
		}
		for i := first; i < min(first+batch, end); i++ {
			visit(i, must(x.server.Receive()))
		}
	}
	return must(x.server.CPU()) - before
}

func (x *vectorIndex) insert(first, end int) {
	took := x.pipeline(first, end,
		func(i int) []string { return x.add(strconv.Itoa(i), blobOf(x.data.vectors[i])) },
		func(i int, reply resp.Value) { expect(reply.N == 1, "%s did not add vector %d", x.server.Name, i) })
	x.insertRates = append(x.insertRates, float64(end-first)/took.Seconds())
}

func (x *vectorIndex) weigh() float64 {
	return (must(x.server.Resident()) - x.emptyBytes) / float64(len(x.data.vectors))
}

func (x *vectorIndex) query(i int) []string {
	return x.search(x.data.queries[i%len(x.data.queries)], neighbours, x.ef)
}

// tune finds the narrowest beam, to within a twentieth, that has minRecall.
func (x *vectorIndex) tune() {
	const maxEF = 2000
	for x.ef = 1; ; x.ef += 1 + x.ef/20 {
		hits := 0
		x.pipeline(0, len(x.data.nearest), x.query, func(i int, reply resp.Value) {
			found := x.names(reply)
			for _, name := range x.data.nearest[i] {
				if slices.Contains(found, name) {
					hits++
				}
			}
		})
		x.recall = float64(hits) / float64(neighbours*len(x.data.nearest))
		if x.recall >= minRecall {
			return
		}
		expect(x.ef < maxEF, "%s has a recall of only %.3f at EF %d", x.server.Name, x.recall, x.ef)
	}
}

func (x *vectorIndex) searchRate() float64 {
	const step = 128
	var took time.Duration
	first := x.nextQuery
	for ; took < *roundTime; x.nextQuery += step {
		took += x.pipeline(x.nextQuery, x.nextQuery+step, x.query, func(_ int, reply resp.Value) {
			expect(len(x.names(reply)) == neighbours, "%s found too few vectors", x.server.Name)
		})
	}
	return float64(x.nextQuery-first) / took.Seconds()
}
