package vectorset

import (
	"encoding/binary"
	"math"

	"gridis/store"
	"gridis/store/codec"
	"gridis/store/vector"
)

// The changes that a vector set makes. N is an ID, and Field its element's name. The values are stored: never reorder them.
const (
	OpAdd        = store.OpElement + iota // the element is as an Addition asks. Value has a placement, and then that
	OpPut                                 // the element is as it was elsewhere. Value has a placement, its Embedding and its attributes
	OpRemove                              // the element is gone. Value has the edits to the graph
	OpAttributes                          // the element's attributes are Value
)

// Addition asks for an element to be added, or given another vector.
// Its record has the vector as it came, which is the only form that a Redis replica can be sent.
type Addition struct {
	Config
	Name   []byte
	Vector []float32 // before any projection
	EF     int
	// Attributes are ignored unless SetsAttributes.
	Attributes     []byte
	SetsAttributes bool
}

// placement is where an element goes in the graph, and what that does to the links.
type placement struct {
	id    uint32
	level int
	edits []vector.Edit
}

// AppendFloats writes a vector as little-endian floats.
func AppendFloats(blob []byte, v []float32) []byte {
	for _, x := range v {
		blob = binary.LittleEndian.AppendUint32(blob, math.Float32bits(x))
	}
	return blob
}

// Floats is the reverse of AppendFloats.
func Floats(blob []byte) []float32 {
	v := make([]float32, len(blob)/4)
	for i := range v {
		v[i] = math.Float32frombits(binary.LittleEndian.Uint32(blob[4*i:]))
	}
	return v
}

func appendEdits(r codec.Record, edits []vector.Edit) codec.Record {
	r = r.Int(int64(len(edits)))
	for _, e := range edits {
		r = r.Int(int64(e.A)).Int(int64(e.B)).Int(int64(e.Layer)).Bool(e.Cut)
	}
	return r
}

func readEdits(r *codec.Reader) []vector.Edit {
	edits := make([]vector.Edit, r.Int())
	for i := range edits {
		edits[i] = vector.Edit{A: uint32(r.Int()), B: uint32(r.Int()), Layer: uint8(r.Int()), Cut: r.Bool()}
	}
	return edits
}

// beginRecord starts the Value of an OpAdd or an OpPut. Either may create the set, so each has its Config.
func beginRecord(c Config, p placement, moreBytes int) codec.Record {
	const fixedBytes, editBytes = 48, 8
	r := make(codec.Record, 0, fixedBytes+editBytes*len(p.edits)+moreBytes)
	r = r.Int(int64(c.Quantization)).Int(int64(c.M)).Int(int64(c.Dim)).Int(int64(c.InputDim))
	return appendEdits(r.Int(int64(p.level)), p.edits)
}

func readRecord(c *store.Change) (config Config, p placement, rest codec.Reader) {
	r := codec.Read(c.Value)
	config = Config{Quantization(r.Int()), int(r.Int()), int(r.Int()), int(r.Int())}
	p = placement{uint32(c.N), int(r.Int()), readEdits(&r)}
	return config, p, r
}

func (a *Addition) change(p placement) store.Change {
	r := beginRecord(a.Config, p, len(a.Attributes)+4*len(a.Vector))
	r = r.Int(int64(a.EF)).Bool(a.SetsAttributes).Bytes(a.Attributes)
	return store.Change{Op: OpAdd, Kind: store.VectorSet, N: int64(p.id), Field: a.Name, Value: AppendFloats(r, a.Vector)}
}

// AdditionOf reads an OpAdd.
func AdditionOf(c *store.Change) Addition {
	a, _ := readAddition(c)
	return a
}

func readAddition(c *store.Change) (Addition, placement) {
	config, p, r := readRecord(c)
	a := Addition{Config: config, Name: c.Field, EF: int(r.Int()), SetsAttributes: r.Bool(), Attributes: r.Bytes()}
	a.Vector = Floats(r.Rest())
	return a, p
}

func (e *Element) change(config Config, p placement) store.Change {
	r := beginRecord(config, p, len(e.Attributes)+len(e.Components))
	r = r.Int(int64(math.Float32bits(e.Norm))).Int(int64(math.Float32bits(e.Peak))).Bytes(e.Components).Bytes(e.Attributes)
	return store.Change{Op: OpPut, Kind: store.VectorSet, N: int64(p.id), Field: e.Name, Value: r}
}

func readElement(c *store.Change) (Config, placement, Element) {
	config, p, r := readRecord(c)
	e := Element{Name: c.Field}
	e.Norm = math.Float32frombits(uint32(r.Int()))
	e.Peak = math.Float32frombits(uint32(r.Int()))
	e.Components = r.Bytes()
	e.Attributes = r.Bytes()
	return config, p, e
}

// Apply repeats one of the set's changes. A copy that is still being made may lack the element.
func Apply(entry store.Entry, c *store.Change) {
	s := Set{entry}
	switch c.Op {
	case OpAdd:
		a, p := readAddition(c)
		embedding, _ := a.Embed(a.Project(a.Vector))
		s.add(&a, embedding, p)
	case OpPut:
		config, p, e := readElement(c)
		s.Record(new(e.change(config, p)))
		s.put(config, p, e)
	case OpRemove:
		s.remove(uint32(c.N), c.Field, readEdits(new(codec.Read(c.Value))))
	case OpAttributes:
		if s.Graph().Has(uint32(c.N)) {
			s.SetAttributes(uint32(c.N), c.Value)
		}
	}
}

// Copier is the store.Copier of vector sets. The zero Copier has copied nothing.
//
// It goes in order of ID, and gives each element its links to those before it. So the copy never has a link that its source lacks.
type Copier struct{ next uint32 }

// Step implements store.Copier.
func (cp *Copier) Step(entry store.Entry, count int, emit func(store.Change)) bool {
	l := (&Set{entry}).large()
	var edits []vector.Edit
	for id := range l.graph.From(cp.next) {
		if count <= 0 {
			cp.next = id
			return false
		}
		edits = edits[:0]
		for layer := range l.graph.Level(id) + 1 {
			for _, other := range l.graph.Links(id, layer) {
				if other < id {
					edits = append(edits, vector.Edit{A: id, B: other, Layer: uint8(layer)})
				}
			}
		}
		e := l.element(id)
		c := e.change(l.config, placement{id, l.graph.Level(id), edits})
		count -= 1 + len(c.Value)>>7
		emit(c)
	}
	return true
}

// Follow implements store.Copier. An element that is still to come is overwritten when it does.
func (*Copier) Follow(c store.Change, emit func(store.Change)) bool {
	emit(c)
	return true
}
