package vectorset

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"gridis/store"
	"gridis/store/alloc"
	"gridis/store/pack"
	"gridis/store/vector"
)

// large is the store.Object of a vector set, which has no packed form.
type large struct {
	heap   *alloc.Heap
	config Config
	graph  vector.Graph
	// labels has a cell for each ID in use: the norm, the peak, the name and the attributes.
	labels []alloc.Ref
	runs   [][]uint32 // see names.go

	withAttributes int
	runBytes       int64
	charged        int64 // for labels and runs
}

const labelHeadBytes = 8

func newLarge(heap *alloc.Heap, config Config) *large {
	return &large{heap: heap, config: config, graph: *vector.New(heap, config.Graph())}
}

func (l *large) name(id uint32) []byte {
	name, _ := pack.Next(l.heap.Bytes(l.labels[id])[labelHeadBytes:])
	return name
}

func (l *large) element(id uint32) (e Element) {
	label := l.heap.Bytes(l.labels[id])
	e.Norm = math.Float32frombits(binary.LittleEndian.Uint32(label))
	e.Peak = math.Float32frombits(binary.LittleEndian.Uint32(label[4:]))
	e.Name, label = pack.Next(label[labelHeadBytes:])
	e.Attributes, _ = pack.Next(label)
	e.Components = l.graph.Point(id).Components()
	return e
}

// put adds an element with no links, or replaces one of the same name and level. e may point into the old one.
func (l *large) put(id uint32, level int, e Element) {
	ref, label := l.heap.Alloc(labelHeadBytes + pack.Size(len(e.Name)) + pack.Size(len(e.Attributes)))
	binary.LittleEndian.PutUint32(label, math.Float32bits(e.Norm))
	binary.LittleEndian.PutUint32(label[4:], math.Float32bits(e.Peak))
	pack.Put(pack.Put(label[labelHeadBytes:], e.Name), e.Attributes)
	l.withAttributes += min(len(e.Attributes), 1)
	if l.graph.Has(id) {
		l.graph.SetPoint(id, e.Point())
		l.freeLabel(id)
		l.labels[id] = ref
		return
	}
	l.graph.Put(id, level, e.Point())
	l.labels = append(l.labels, make([]alloc.Ref, l.graph.EndID()-len(l.labels))...)
	l.labels[id] = ref
	l.list(id)
	l.charge()
}

// drop leaves any links to the element as they are.
func (l *large) drop(id uint32) {
	l.unlist(id)
	l.freeLabel(id)
	l.graph.Drop(id)
	l.labels = l.labels[:l.graph.EndID()]
	if len(l.labels) < cap(l.labels)/4 {
		l.labels, l.runs = slices.Clone(l.labels), slices.Clone(l.runs)
	}
	l.charge()
}

func (l *large) freeLabel(id uint32) {
	l.withAttributes -= min(len(l.element(id).Attributes), 1)
	l.heap.Free(l.labels[id])
}

func (l *large) relink(edits []vector.Edit) {
	for _, e := range edits {
		l.graph.Apply(e)
	}
}

func (l *large) charge() {
	bytes := int64(4*cap(l.labels)) + l.runBytes
	l.heap.Charge(bytes - l.charged)
	l.charged = bytes
}

// Len implements store.Object.
func (l *large) Len() int { return l.graph.Len() }

// ChargedBytes implements store.Charger.
func (l *large) ChargedBytes() int64 { return l.charged + l.graph.ChargedBytes() }

// Clone implements store.Object.
func (l *large) Clone(to *alloc.Heap) store.Object {
	clone := *l
	clone.heap, clone.graph, clone.charged = to, *l.graph.Clone(to), 0
	clone.labels, clone.runs = slices.Clone(l.labels), slices.Clone(l.runs)
	for id := range l.graph.From(0) {
		clone.labels[id] = to.Copy(l.heap.Bytes(l.labels[id]))
	}
	clone.charge()
	return &clone
}

// Cells implements store.Object.
func (l *large) Cells() iter.Seq[alloc.Ref] {
	return func(yield func(alloc.Ref) bool) {
		for id := range l.graph.From(0) {
			if !yield(l.labels[id]) || !yield(l.graph.Cell(id)) {
				return
			}
		}
	}
}

// Compact implements store.Object. Its cursor is an ID.
func (l *large) Compact(cursor uint64) uint64 {
	left := 128
	for id := range l.graph.From(uint32(cursor)) {
		if left == 0 {
			return uint64(id)
		}
		left--
		l.labels[id] = l.heap.Relocate(l.labels[id])
		l.graph.Relocate(id)
	}
	return 0
}
