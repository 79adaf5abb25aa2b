package vectorset

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"gridis/store/vector"
)

// Quantization is the form in which a set keeps its vectors. The values are stored, and are Redis's.
type Quantization uint8

// The forms.
const (
	Float32 Quantization = iota
	Int8
	Binary
)

// String is the form's name in replies.
func (q Quantization) String() string { return [...]string{"f32", "int8", "bin"}[q] }

// The limits of a Config.
const (
	MinM = 4
	MaxM = 4096
	// MaxProjection bounds InputDim times Dim: the work of each projection, and the matrix that an RDB file must hold.
	MaxProjection = 1 << 24
)

// Config is what a set's first element fixes.
type Config struct {
	Quantization Quantization
	M            int
	Dim          int
	InputDim     int // of the vectors that are projected to Dim, or 0 if there is no projection
}

// Graph is the options of the set's graph. Its floats are unit vectors, whose inner product is their cosine.
func (c Config) Graph() vector.Options {
	metric := [...]vector.Metric{vector.InnerProduct, vector.CosineInt8, vector.Hamming}[c.Quantization]
	return vector.Options{Dim: c.Dim, Metric: metric, M: c.M}
}

// Embedding is a vector as a set keeps it. Each step in making one rounds as Redis does, so that a replica of either has the same bytes.
type Embedding struct {
	Components []byte  // of the unit vector, quantized
	Norm       float32 // the length that the vector had
	Peak       float32 // for Int8, what a component of 127 stands for
}

// ErrNotFinite refuses a vector that has no direction to compare.
var ErrNotFinite = errors.New("invalid vector specification: its length is not a finite 32-bit float")

// Embed takes a vector of Dim components.
func (c Config) Embed(v []float32) (Embedding, error) {
	e, unit := Embedding{Norm: norm(v)}, slices.Clone(v)
	switch {
	case !(e.Norm <= math.MaxFloat32):
		return e, ErrNotFinite
	case e.Norm == 0:
		e.Norm = 1
	}
	for i := range unit {
		unit[i] /= e.Norm
	}
	if c.Quantization == Int8 {
		e.Peak = vector.Peak(unit)
	}
	e.Components = c.Graph().Metric.Encode(unit).Components()
	return e, nil
}

func norm(v []float32) float32 {
	var sum float32
	for ; len(v) >= 4; v = v[4:] {
		sum += float32(v[0]*v[0]) + float32(v[1]*v[1]) + float32(v[2]*v[2]) + float32(v[3]*v[3])
	}
	for _, x := range v {
		sum += float32(x * x)
	}
	return float32(math.Sqrt(float64(sum)))
}

// Point is the embedding as the graph has it.
func (e Embedding) Point() vector.Point { return vector.NewPoint(e.Components, e.Peak/math.MaxInt8) }

// Vector is as near to the inverse of Embed as the quantization allows. For Binary it has only the signs.
func (c Config) Vector(e Embedding) []float32 {
	v := c.Graph().Metric.Decode(make([]float32, 0, c.Dim), vector.NewPoint(e.Components, 1), c.Dim)
	for i, x := range v {
		switch c.Quantization {
		case Float32:
			v[i] = x * e.Norm
		case Int8:
			v[i] = x * e.Peak / math.MaxInt8 * e.Norm
		}
	}
	return v
}

// Weight is an entry of the projection's matrix, which is part of a Hadamard matrix, and so need not be kept.
func (c Config) Weight(row, column int) float32 {
	return signed(float32(1/math.Sqrt(float64(c.InputDim))), row, column)
}

func signed(x float32, row, column int) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ uint32(bits.OnesCount(uint(row&column)))<<31)
}

// Project takes a vector of InputDim components to Dim. With no projection, it returns v.
func (c Config) Project(v []float32) []float32 {
	if c.InputDim == 0 {
		return v
	}
	projected, weight := make([]float32, c.Dim), c.Weight(0, 0)
	for column, x := range v {
		term := float32(x * weight)
		for row := range projected {
			projected[row] += signed(term, row, column)
		}
	}
	return projected
}
