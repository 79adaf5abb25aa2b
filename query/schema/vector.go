package schema

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/tidwall/gjson"

	"gridis/query/attribute"
	"gridis/store"
	"gridis/store/json"
	"gridis/store/vector"
)

// Vector is the options of a vector field.
type Vector struct {
	vector.Options
	Algorithm string
	Encoding  Encoding
	// SearchEF is the beam of a query that gives none.
	SearchEF int
}

// Encoding is the type of a component in a hash field or a parameter, which is little-endian. All are compared as FLOAT32.
type Encoding uint8

// The encodings.
const (
	Float32 Encoding = iota
	Float64
	Float16
	BFloat16
	Int8
	Uint8
)

var (
	encodingNames = []string{"FLOAT32", "FLOAT64", "FLOAT16", "BFLOAT16", "INT8", "UINT8"}
	encodingBytes = []int{4, 8, 2, 2, 1, 1}
	algorithms    = []string{"FLAT", "HNSW", "SVS-VAMANA"}
	// MetricNames is indexed by vector.Metric.
	MetricNames = []string{vector.Cosine: "COSINE", vector.L2: "L2", vector.InnerProduct: "IP"}
	// hints tune structures that Gridis does not have.
	hints = []string{"INITIAL_CAP", "BLOCK_SIZE", "EPSILON", "COMPRESSION", "TRAINING_THRESHOLD", "REDUCE", "RERANK"}
)

func (e Encoding) String() string { return encodingNames[e] }

// MaxEF is the widest beam.
const MaxEF = 1 << 20

func (o *Vector) read(outer *reader) {
	const maxM, maxConstructionEF = 512, 4096
	*o = Vector{Options: vector.Options{M: 16, EF: 200}, Algorithm: algorithms[outer.oneOf(algorithms)], SearchEF: 10}
	r, hasType, hasMetric := &reader{rest: outer.list()}, false, false
	for r.more() {
		switch {
		case r.accept("TYPE"):
			o.Encoding, hasType = Encoding(r.oneOf(encodingNames)), true
		case r.accept("DIM"):
			o.Dim = r.integer(1, vector.MaxDim)
		case r.accept("DISTANCE_METRIC"):
			o.Metric, hasMetric = vector.Metric(r.oneOf(MetricNames)), true
		case r.accept("M"):
			o.M = r.integer(2, maxM)
		case r.accept("GRAPH_MAX_DEGREE"):
			o.M = r.integer(4, 2*maxM) / 2
		case r.accept("EF_CONSTRUCTION") || r.accept("CONSTRUCTION_WINDOW_SIZE"):
			o.EF = r.integer(1, maxConstructionEF)
		case r.accept("EF_RUNTIME") || r.accept("SEARCH_WINDOW_SIZE"):
			o.SearchEF = r.integer(1, MaxEF)
		case r.choice(hints) >= 0:
			r.next()
		default:
			r.unknown()
		}
	}
	outer.fail(r.err)
	if !hasType || !hasMetric || o.Dim == 0 {
		outer.fail(errors.New("a VECTOR field needs TYPE, DIM and DISTANCE_METRIC"))
	}
	if o.Algorithm == "FLAT" {
		o.M, o.EF = 0, 0
	}
}

// BlobBytes is the size of a vector in its encoding.
func (o *Vector) BlobBytes() int { return o.Dim * encodingBytes[o.Encoding] }

// Decode takes a blob of BlobBytes.
func (o *Vector) Decode(blob []byte) []float32 {
	components, le := make([]float32, o.Dim), binary.LittleEndian
	for i := range components {
		switch o.Encoding {
		case Float32:
			components[i] = math.Float32frombits(le.Uint32(blob[4*i:]))
		case Float64:
			components[i] = float32(math.Float64frombits(le.Uint64(blob[8*i:])))
		case Float16:
			components[i] = fromHalf(le.Uint16(blob[2*i:]))
		case BFloat16:
			components[i] = math.Float32frombits(uint32(le.Uint16(blob[2*i:])) << 16)
		case Int8:
			components[i] = float32(int8(blob[i]))
		case Uint8:
			components[i] = float32(blob[i])
		}
	}
	return components
}

// fromHalf reads IEEE 754's binary16. Its bits, put in their places in a float32, are the value over 2^112.
func fromHalf(half uint16) float32 {
	const infinite = 0x7c00
	bits := uint32(half&0x8000)<<16 | uint32(half&0x7fff)<<13
	if half&infinite == infinite {
		return math.Float32frombits(bits | 0xff<<23)
	}
	return math.Float32frombits(bits) * 0x1p112
}

// FromJSON reads an array of Dim numbers, or returns nil.
func (o *Vector) FromJSON(array gjson.Result) (components []float32) {
	fits := array.IsArray()
	array.ForEach(func(_, n gjson.Result) bool {
		components, fits = append(components, float32(n.Num)), fits && n.Type == gjson.Number && len(components) < o.Dim
		return fits
	})
	if !fits || len(components) != o.Dim {
		return nil
	}
	return components
}

func (o *Vector) fromNode(node json.Value) []float32 {
	if node.Kind() != json.Array || node.Len() != o.Dim {
		return nil
	}
	components := make([]float32, 0, o.Dim)
	for item := node.Items(0); item.Next(); {
		if !item.Value.Kind().IsNumeric() {
			return nil
		}
		components = append(components, float32(item.Value.Float()))
	}
	return components
}

// EachVector visits the field's vectors. Only a JSONPath can lead to several.
func (f *Field) EachVector(v *attribute.View, visit func([]float32)) {
	found := func(components []float32) bool {
		v.Work += f.Vector.Dim / 32
		if components != nil {
			visit(components)
		}
		return false
	}
	if f.Source.path != nil {
		f.Source.anyNode(v, func(node json.Value) bool { return found(f.Vector.fromNode(node)) })
		return
	}
	switch text, _ := v.Get(f.Source.Identifier); {
	case v.Kind() != store.Hash:
		found(f.Vector.FromJSON(gjson.ParseBytes(text)))
	case len(text) == f.Vector.BlobBytes():
		found(f.Vector.Decode(text))
	}
}

func (f *Field) vectorsFit(v *attribute.View) bool {
	if f.Source.path == nil {
		blob, found := v.Get(f.Source.Identifier)
		return !found || len(blob) == f.Vector.BlobBytes()
	}
	return !f.Source.anyNode(v, func(node json.Value) bool { return node.Kind() != json.Null && f.Vector.fromNode(node) == nil })
}
