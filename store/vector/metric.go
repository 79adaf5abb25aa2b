package vector

import (
	"encoding/binary"
	"math"

	"gridis/store/alloc"
)

// MaxDim is the most dimensions that a vector may have. Up to it, the sums of CosineInt8 cannot overflow.
const MaxDim = 1 << 16

// Metric is a kind of distance, and with it the form in which vectors are kept. No distance is NaN: such a one is +Inf.
type Metric uint8

// The metrics.
const (
	Cosine       Metric = iota // 1 less the cosine of the angle: from 0 to 2, and 1 from a vector of zeros
	L2                         // the square of the Euclidean distance
	InnerProduct               // 1 less the inner product
	CosineInt8                 // Cosine, of unit vectors with a signed byte for each dimension
	Hamming                    // the share of signs that differ, doubled so that it too is from 0 to 2
)

// Point is a vector in the form of its Metric: its components, and then a scale, all little-endian. For the cosines, the
// scale is what makes a unit vector of the components. A Point must be aligned to 8 bytes, as a fresh slice is.
type Point []byte

const scaleBytes = 4

// ComponentBytes is the size of a Point's components. Signs are padded to whole 64-bit words.
func (m Metric) ComponentBytes(dim int) int {
	switch m {
	case CosineInt8:
		return dim
	case Hamming:
		return (dim + 63) / 64 * 8
	}
	return 4 * dim
}

// PointBytes is the size of a Point.
func (m Metric) PointBytes(dim int) int { return m.ComponentBytes(dim) + scaleBytes }

// NewPoint copies components that are already in the form of their metric.
func NewPoint(components []byte, scale float32) Point {
	p := blankPoint(len(components))
	copy(p, components)
	p.setScale(scale)
	return p
}

// blankPoint asks for whole words, since the runtime aligns a small allocation only as far as its size suggests.
func blankPoint(componentBytes int) Point {
	size := componentBytes + scaleBytes
	return make(Point, size, (size+7)&^7)
}

// Components is the point without its scale.
func (p Point) Components() []byte { return p[:len(p)-scaleBytes] }

func (p Point) floats() []float32 { return alloc.View[float32](p.Components()) }

func (p Point) scale() float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(p[len(p)-scaleBytes:]))
}

func (p Point) setScale(scale float32) {
	binary.LittleEndian.PutUint32(p[len(p)-scaleBytes:], math.Float32bits(scale))
}

// Encode makes the Point of a vector. For CosineInt8 it must be a unit vector, or zeros.
func (m Metric) Encode(v []float32) Point {
	p := blankPoint(m.ComponentBytes(len(v)))
	switch m {
	case CosineInt8:
		const minPeak = 1e-36 // below which the steps overflow
		if peak := Peak(v); peak > minPeak {
			steps := math.MaxInt8 / peak
			for i, x := range v {
				p[i] = byte(int8(math.Round(float64(x * steps))))
			}
			p.setScale(peak / math.MaxInt8)
		}
	case Hamming:
		for i, x := range v {
			if x > 0 {
				p[i/8] |= 1 << (i % 8)
			}
		}
	case Cosine:
		copy(p.floats(), v)
		p.setScale(inverseNorm(v))
	default:
		copy(p.floats(), v)
	}
	return p
}

// Decode appends the vector of a Point, which is exact for the metrics that keep floats. Signs are 1 and -1.
func (m Metric) Decode(v []float32, p Point, dim int) []float32 {
	switch m {
	case CosineInt8:
		for _, x := range p.Components() {
			v = append(v, float32(int8(x))*p.scale())
		}
	case Hamming:
		for i := range dim {
			v = append(v, float32(p[i/8]>>(i%8)&1)*2-1)
		}
	default:
		v = append(v, p.floats()...)
	}
	return v
}

// Peak is the largest magnitude of a component.
func Peak(v []float32) (peak float32) {
	for _, x := range v {
		peak = max(peak, x, -x)
	}
	return peak
}

func inverseNorm(v []float32) float32 {
	squares := dot(v, v)
	if squares == 0 {
		return 0
	}
	return float32(1 / math.Sqrt(float64(squares)))
}

// Distance is what a Graph would report between two vectors of one length, to the bit.
func (m Metric) Distance(a, b []float32) float32 {
	switch m {
	case Cosine:
		return cosineDistance(dot(a, b), inverseNorm(a), inverseNorm(b))
	case L2:
		return orInfinity(squaredL2(a, b))
	case InnerProduct:
		return orInfinity(1 - dot(a, b))
	}
	return m.Between(m.Encode(a), m.Encode(b), len(a))
}

// Between is the distance between two points.
func (m Metric) Between(a, b Point, dim int) float32 {
	switch m {
	case CosineInt8:
		return cosineDistance(float32(dotInt8(a.Components(), b.Components())), a.scale(), b.scale())
	case Cosine:
		return cosineDistance(dot(a.floats(), b.floats()), a.scale(), b.scale())
	case Hamming:
		return float32(2*hamming(a.Components(), b.Components())) / float32(dim)
	}
	return m.Distance(a.floats(), b.floats())
}

func cosineDistance(product, scaleA, scaleB float32) float32 {
	distance := 1 - float32(product*float32(scaleA*scaleB))
	switch {
	case distance < 0:
		return 0
	case distance > 2:
		return 2
	}
	return orInfinity(distance)
}

func orInfinity(distance float32) float32 {
	if distance != distance {
		return float32(math.Inf(1))
	}
	return distance
}
