package query

import (
	"bytes"
	"encoding/binary"
	"math"

	"gridis/query/attribute"
	"gridis/query/ordered"
	"gridis/query/schema"
	"gridis/query/value"
	"gridis/store/alloc"
	"gridis/store/pack"
	"gridis/store/vector"
)

// vectors is the part of a shelf that indexes a vector field. In place of ranks an entry has its vectors, end to end, as FLOAT32.
//
// The shelf's tree links nodes and keys, with two items for each node: byNode, its ID and the key; and byKey, the packed key and the ID.
type vectors struct {
	graph *vector.Graph
	heap  *alloc.Heap
	links *ordered.Tree

	compacting  bool
	compactFrom uint32
}

const (
	byNode = 1 + iota
	byKey

	idBytes, componentBytes = 4, 4
)

func newVectors(f *schema.Field, links *ordered.Tree, account *alloc.Usage) *vectors {
	heap := alloc.New(account)
	return &vectors{graph: vector.New(heap, f.Vector.Options), heap: heap, links: links}
}

func appendVectors(dst []byte, f *schema.Field, v *attribute.View) []byte {
	f.EachVector(v, func(components []float32) {
		for _, c := range components {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(c))
		}
	})
	return dst
}

func nodePrefix(id uint32) []byte { return binary.BigEndian.AppendUint32([]byte{byNode}, id) }

// replace gives a key some vectors in place of any that it has, and reports whether there are several.
func (v *vectors) replace(key, components []byte) (several bool) {
	keyPrefix := pack.Append([]byte{byKey}, key)
	var first [1][]byte
	for nodes := value.StartingWith(bytes.Clone(keyPrefix)); len(v.links.Lowest(first[:], nodes)) > 0; {
		item := bytes.Clone(first[0])
		id := binary.BigEndian.Uint32(item[len(keyPrefix):])
		v.links.Remove(item)
		v.links.Remove(append(nodePrefix(id), key...))
		v.graph.Remove(id)
	}
	format := schema.Vector{Options: v.graph.Options(), Encoding: schema.Float32}
	for rest := components; len(rest) > 0; rest = rest[format.BlobBytes():] {
		id := v.graph.Add(format.Decode(rest))
		v.links.Insert(append(nodePrefix(id), key...))
		v.links.Insert(binary.BigEndian.AppendUint32(keyPrefix, id))
	}
	return len(components) > format.BlobBytes()
}

// keyOf is good until the shelf changes.
func (v *vectors) keyOf(id uint32) []byte {
	var first [1][]byte
	return v.links.Lowest(first[:], value.StartingWith(nodePrefix(id)))[0][1+idBytes:]
}

func (v *vectors) compactSome() bool {
	const nodesPerStep = 128
	if !v.compacting {
		v.compacting = v.heap.Fragmented() && v.heap.BeginCompaction()
		if !v.compacting {
			return false
		}
	}
	moved := 0
	for id := range v.graph.From(v.compactFrom) {
		if moved == nodesPerStep {
			v.compactFrom = id
			return true
		}
		v.graph.Relocate(id)
		moved++
	}
	v.heap.EndCompaction()
	v.compacting, v.compactFrom = false, 0
	return true
}

// vectorCost is about the memory and the work that adding some components takes.
func vectorCost(f *schema.Field, key, components []byte) (bytes, work int) {
	o, n := &f.Vector, len(components)/(componentBytes*f.Vector.Dim)
	return len(components) + n*2*(len(key)+idBytes*(o.M+2)), n * (1 + o.EF) * (2 + o.Dim/128)
}
