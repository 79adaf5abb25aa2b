package json

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"gridis/store"
	"gridis/store/alloc"
	"gridis/store/table"
)

const (
	// maxPackedBytes is the size past which a container becomes a node, and a document a tree. So no change rewrites more.
	maxPackedBytes = 2048
	// chunkBytes is how full a new chunk is made. Later changes may double that. A longer item has a chunk to itself.
	chunkBytes = 512
)

// A tree is the store.Object of a large document.
//
// Each large container is a node, whose items are packed in order in some chunks. An item that is itself a large
// container holds only its node's number. A position is found by a binary search of the node's chunks, and a name
// through one table for the whole tree, which says what chunk to read. Chunks are as large as their contents, so those
// that shrink waste little, and are never merged.
type tree struct {
	root    []byte // refers to a node
	nodes   pool[*node]
	chunks  pool[chunk]
	names   table.Table // its Refs are chunkIDs
	seed    uint64
	bytes   int   // in chunks
	charged int64 // for what is on the Go heap
}

type node struct {
	id     uint32
	kind   Kind
	length int
	chunks []chunkID // none is empty
}

type chunkID uint32

type chunk struct {
	cell         alloc.Ref // zero if it has no items
	node         uint32
	bytes, count uint32
	start        uint32 // the position of its first item
}

// A pool numbers its items, from 1.
type pool[T any] struct {
	items  []T
	vacant []uint32
}

func (p *pool[T]) add(item T) (id uint32) {
	if last := len(p.vacant) - 1; last >= 0 {
		id, p.vacant = p.vacant[last], p.vacant[:last]
	} else {
		id = uint32(max(len(p.items), 1))
		p.items = slices.Grow(p.items, int(id)+1-len(p.items))[:id+1]
	}
	p.items[id] = item
	return id
}

func (p *pool[T]) remove(id uint32) {
	clear(p.items[id : id+1])
	p.vacant = append(p.vacant, id)
}

func (p *pool[T]) clone() pool[T] { return pool[T]{slices.Clone(p.items), slices.Clone(p.vacant)} }

func newTree(heap *alloc.Heap, seed uint64, container Value) *tree {
	t := &tree{names: table.New(heap), seed: seed}
	t.root = t.appendNode(nil, container)
	t.charge()
	return t
}

func (t *tree) heap() *alloc.Heap { return t.names.Heap() }

func (t *tree) value() Value { return Value{t.root, t} }

// chunk is good until the next is added.
func (t *tree) chunk(id chunkID) *chunk { return &t.chunks.items[id] }

func (t *tree) itemsOf(id chunkID) []byte {
	c := t.chunk(id)
	if c.cell == 0 {
		return nil
	}
	return t.heap().Bytes(c.cell)[:c.bytes]
}

// locate returns the index of the chunk that has a position, or for the end that of the last.
func (t *tree) locate(n *node, position int) int {
	return sort.Search(len(n.chunks), func(i int) bool { return int(t.chunk(n.chunks[i]).start) > position }) - 1
}

func (t *tree) hash(n *node, name []byte) uint32 {
	return uint32(xxh3.HashSeed(name, t.seed+uint64(n.id)))
}

func (t *tree) member(n *node, name []byte) (position int, value Value) {
	t.names.Find(t.hash(n, name), func(ref alloc.Ref) bool {
		if c := t.chunk(chunkID(ref)); c.node == n.id {
			position, value.data = findMember(t.itemsOf(chunkID(ref)), name)
			position, value.tree = position+int(c.start), t
		}
		return value.data != nil
	})
	return position, value
}

// appendNode makes a node of a packed container, and packs a reference to it.
func (t *tree) appendNode(dst []byte, container Value) []byte {
	n := &node{kind: container.Kind()}
	n.id = t.nodes.add(n)
	count, items := container.contents()
	n.chunks, n.length = t.newChunks(n, items), count
	t.renumber(n.chunks, 0)
	return binary.AppendUvarint(append(dst, tagArrayNode+byte(n.kind-Array)), uint64(n.id))
}

func (t *tree) charge() {
	const bytesPerChunk, bytesPerNode = 32, 64 // with their places in lists
	bytes := int64(bytesPerChunk*cap(t.chunks.items) + bytesPerNode*cap(t.nodes.items))
	t.heap().Charge(bytes - t.charged)
	t.charged = bytes
}

// Len implements store.Object.
func (t *tree) Len() int { return max(len(t.chunks.items), t.bytes/chunkBytes) }

// ChargedBytes implements store.Charger.
func (t *tree) ChargedBytes() int64 { return t.charged }

// Clone implements store.Object.
func (t *tree) Clone(to *alloc.Heap) store.Object {
	clone := &tree{root: t.root, nodes: t.nodes.clone(), chunks: t.chunks.clone(), names: table.New(to), seed: t.seed, bytes: t.bytes}
	for id, n := range t.nodes.items {
		if n != nil {
			clone.nodes.items[id] = &node{n.id, n.kind, n.length, slices.Clone(n.chunks)}
		}
	}
	for id, c := range t.chunks.items {
		if c.cell != 0 {
			clone.chunks.items[id].cell = to.Copy(t.itemsOf(chunkID(id)))
		}
	}
	for slot := range t.names.From(0) {
		clone.names.Insert(slot.Hash(), slot.Ref())
	}
	clone.charge()
	return clone
}

// Cells implements store.Object.
func (t *tree) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		for _, c := range t.chunks.items {
			if c.cell != 0 && !yield(c.cell) {
				return
			}
		}
		t.names.OwnCells()(yield)
	}
}

// Compact implements store.Object.
func (t *tree) Compact(cursor uint64) uint64 {
	const chunksPerStep = 256
	end := min(cursor+chunksPerStep, uint64(len(t.chunks.items)))
	for id := cursor; id < end; id++ {
		if c := t.chunk(chunkID(id)); c.cell != 0 {
			c.cell = t.heap().Relocate(c.cell)
		}
	}
	if end < uint64(len(t.chunks.items)) {
		return end
	}
	t.names.CompactOwnCells()
	return 0
}
