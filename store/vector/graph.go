// Package vector finds the vectors that are nearest to another, exactly or by an HNSW graph (Malkov and Yashunin, 2016).
//
// Every node is in layer 0, and each layer above has about one in M of the nodes below it. A search descends greedily
// through the sparse layers, and then keeps a beam of the best ef nodes in layer 0.
//
// Unlike the paper's, every link here goes both ways. So a node knows all that point to it, and can be removed outright,
// with no tombstone. A node's links are kept in order, the next ID is the lowest that is free, and the entry is the first
// node of the top layer. So a graph has no state but its nodes and their links, and copying those copies its behaviour.
//
// A node is one cell of an alloc.Heap: its Point, and then for each layer a count and room for its links.
package vector

import (
	"bytes"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"gridis/store/alloc"
)

// MaxLevel is the highest layer.
const MaxLevel = 16

// Options are fixed for the life of a Graph.
type Options struct {
	Dim    int // from 1 to MaxDim
	Metric Metric
	// M is the most links that a node has in a layer, or half the most in layer 0. It is at least 2, or else 0
	// for a flat index, which has no links and answers every search by a scan.
	M int
	// EF is the beam with which Add looks for a node's neighbours.
	EF int
}

// Graph is a set of vectors with dense IDs. Any number of searches may run at once, but a change must run alone.
type Graph struct {
	options Options
	heap    *alloc.Heap
	// These two are indexed by ID, and end with a node.
	cells   []alloc.Ref
	heights []uint8 // the number of layers that a node is in, and so 0 for a free ID

	count      int
	entry      uint32
	pointBytes int
	cellBytes  int64
	charged    int64 // for cells and heights
}

// New returns an empty graph, which takes nothing from the heap until it has a node.
func New(heap *alloc.Heap, options Options) *Graph {
	return &Graph{options: options, heap: heap, pointBytes: options.Metric.PointBytes(options.Dim)}
}

// Options are those that the graph was made with.
func (g *Graph) Options() Options { return g.options }

// Len is the number of nodes.
func (g *Graph) Len() int { return g.count }

// Bytes is all that the graph adds to its heap's usage.
func (g *Graph) Bytes() int64 { return g.cellBytes + g.charged }

// Has reports whether an ID is a node's.
func (g *Graph) Has(id uint32) bool { return int(id) < len(g.heights) && g.heights[id] != 0 }

// From yields the IDs of the nodes in order, from one on.
func (g *Graph) From(first uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for id := first; int(id) < len(g.heights); id++ {
			if g.heights[id] != 0 && !yield(id) {
				return
			}
		}
	}
}

// Add makes a node of a vector of Dim components.
func (g *Graph) Add(v []float32) uint32 {
	id, p := g.NextID(), g.options.Metric.Encode(v)
	g.Put(id, g.LevelFor(id, p), p)
	g.Connect(id, g.options.EF, nil)
	return id
}

// Remove takes a node out, and links its neighbours to each other. Its ID is then free.
func (g *Graph) Remove(id uint32) {
	g.Disconnect(id, nil)
	g.Drop(id)
}

// Vector appends a node's vector to v.
func (g *Graph) Vector(v []float32, id uint32) []float32 {
	return g.options.Metric.Decode(v, g.Point(id), g.options.Dim)
}

// Point is a node's own, and good until the graph next changes.
func (g *Graph) Point(id uint32) Point { return g.heap.Bytes(g.cells[id])[:g.pointBytes] }

// Distance is from a point to a node.
func (g *Graph) Distance(p Point, id uint32) float32 {
	return g.options.Metric.Between(p, g.Point(id), g.options.Dim)
}

// Level is the highest layer that a node is in.
func (g *Graph) Level(id uint32) int { return int(g.heights[id]) - 1 }

// TopLevel is the highest layer that any node is in, or 0.
func (g *Graph) TopLevel() int {
	if g.count == 0 {
		return 0
	}
	return g.Level(g.entry)
}

// NextID is the ID that Add would hand out.
func (g *Graph) NextID() uint32 {
	if g.count == len(g.heights) {
		return uint32(g.count)
	}
	return uint32(bytes.IndexByte(g.heights, 0))
}

// EndID is one more than the highest ID in use.
func (g *Graph) EndID() int { return len(g.cells) }

// LevelFor draws the level of a new node, from a hash.
func (g *Graph) LevelFor(id uint32, p Point) (level int) {
	m := uint64(g.options.M)
	if m == 0 {
		return 0
	}
	for draw := xxh3.HashSeed(p, uint64(id)); draw%m == 0 && level < MaxLevel; draw /= m {
		level++
	}
	return level
}

// Put makes a node with no links, at an ID that is free. It copies the point, which need not be aligned.
func (g *Graph) Put(id uint32, level int, p Point) {
	if missing := int(id) + 1 - len(g.cells); missing > 0 {
		g.cells = append(g.cells, make([]alloc.Ref, missing)...)
		g.heights = append(g.heights, make([]uint8, missing)...)
		g.charge()
	}
	ref, cell := g.heap.Alloc(g.layerOffset(level + 1))
	clear(cell[copy(cell, p[:g.pointBytes]):])
	g.cells[id], g.heights[id] = ref, uint8(level+1)
	if g.count == 0 || level > g.TopLevel() || level == g.TopLevel() && id < g.entry {
		g.entry = id
	}
	g.count++
	g.cellBytes += int64(len(cell))
}

// SetPoint moves a node. Its links suit the new place only if this comes between Disconnect and Connect.
func (g *Graph) SetPoint(id uint32, p Point) { copy(g.Point(id), p) }

// Drop frees a node, and leaves any links to it as they are: see Disconnect.
func (g *Graph) Drop(id uint32) {
	level := g.Level(id)
	g.cellBytes -= int64(len(g.heap.Bytes(g.cells[id])))
	g.heap.Free(g.cells[id])
	g.cells[id], g.heights[id] = 0, 0
	g.count--
	if id == g.entry {
		g.entry = g.highest(level, id)
	}
	end := len(bytes.TrimRight(g.heights, "\x00"))
	g.cells, g.heights = g.cells[:end], g.heights[:end]
	switch {
	case end == 0:
		g.cells, g.heights = nil, nil
	case end < cap(g.cells)/4:
		g.cells, g.heights = slices.Clone(g.cells), slices.Clone(g.heights)
	}
	g.charge()
}

// highest finds the first node of the highest level up to top, but for one. It is 0 if there is none.
func (g *Graph) highest(top int, except uint32) uint32 {
	for height := uint8(top + 1); height > 0; height-- {
		if at := bytes.IndexByte(g.heights[:except], height); at >= 0 {
			return uint32(at)
		}
		if at := bytes.IndexByte(g.heights[except+1:], height); at >= 0 {
			return except + 1 + uint32(at)
		}
	}
	return 0
}

func (g *Graph) charge() {
	size := int64(4*cap(g.cells) + cap(g.heights))
	g.heap.Charge(size - g.charged)
	g.charged = size
}

// ChargedBytes is the part of Bytes that is not in cells.
func (g *Graph) ChargedBytes() int64 { return g.charged }

// Clone makes a deep copy in another heap.
func (g *Graph) Clone(to *alloc.Heap) *Graph {
	clone := *g
	clone.heap, clone.cells, clone.heights, clone.charged = to, slices.Clone(g.cells), slices.Clone(g.heights), 0
	for id := range g.From(0) {
		clone.cells[id] = to.Copy(g.heap.Bytes(g.cells[id]))
	}
	clone.charge()
	return &clone
}

// Cell is a node's place in the heap.
func (g *Graph) Cell(id uint32) alloc.Ref { return g.cells[id] }

// Relocate is a node's part in the compaction of the heap.
func (g *Graph) Relocate(id uint32) { g.cells[id] = g.heap.Relocate(g.cells[id]) }

// Clear removes every node, and so gives the heap back all that the graph took.
func (g *Graph) Clear() {
	for id := range g.From(0) {
		g.heap.Free(g.cells[id])
	}
	g.heap.Charge(-g.charged)
	*g = *New(g.heap, g.options)
}
