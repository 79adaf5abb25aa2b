//go:build linux

package main

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// neighbours is how many each query asks for.
const neighbours = 10

// vectorData is unit vectors in clusters, and queries that are drawn in the same way.
type vectorData struct {
	dim     int
	vectors [][]float32
	queries []string
	nearest [][]string // the names that each of the first queries should find
}

// newVectorData spreads each cluster as widely as their centres are spread.
func newVectorData(count, dim int) *vectorData {
	const clusterSize, queries, checkedQueries = 500, 5000, 200
	random := rand.New(rand.NewPCG(1, 2))
	around := func(centre []float32) []float32 {
		v := slices.Clone(centre)
		for i := range v {
			v[i] += float32(random.NormFloat64() / math.Sqrt(float64(dim)))
		}
		length := float32(math.Sqrt(float64(dot(v, v))))
		for i := range v {
			v[i] /= length
		}
		return v
	}
	centres := make([][]float32, count/clusterSize)
	for i := range centres {
		centres[i] = around(make([]float32, dim))
	}
	d := &vectorData{dim: dim}
	for range count {
		d.vectors = append(d.vectors, around(centres[random.IntN(len(centres))]))
	}
	var checked [][]float32
	for i := range queries {
		query := around(centres[random.IntN(len(centres))])
		d.queries = append(d.queries, blobOf(query))
		if i < checkedQueries {
			checked = append(checked, query)
		}
	}
	d.searchExactly(checked)
	return d
}

// searchExactly compares every query with every vector, unquantized, and shares no code with any server.
func (d *vectorData) searchExactly(queries [][]float32) {
	type match struct {
		cosine float32
		number int
	}
	best := make([][]match, len(queries))
	for number, v := range d.vectors {
		for i, query := range queries {
			if cosine := dot(v, query); len(best[i]) < neighbours || cosine > best[i][neighbours-1].cosine {
				best[i] = append(best[i], match{cosine, number})
				slices.SortFunc(best[i], func(a, b match) int { return cmp.Compare(b.cosine, a.cosine) })
				best[i] = best[i][:min(len(best[i]), neighbours)]
			}
		}
	}
	d.nearest = make([][]string, len(queries))
	for i, matches := range best {
		for _, m := range matches {
			d.nearest[i] = append(d.nearest[i], strconv.Itoa(m.number))
		}
	}
}

// dot needs a length that is a multiple of 4. Four sums take a quarter of the time of one.
func dot(a, b []float32) float32 {
	var w, x, y, z float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		w, x, y, z = w+a[0]*b[0], x+a[1]*b[1], y+a[2]*b[2], z+a[3]*b[3]
	}
	return w + x + y + z
}

func blobOf(v []float32) string {
	blob, _ := binary.Append(nil, binary.LittleEndian, v) // floats always can be
	return string(blob)
}
