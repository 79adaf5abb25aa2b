package rdb

import (
	"math"

	"gridis/store/json"
)

// This file reads as much of CBOR (RFC 8949) as Redis writes for a JSON document.

// The major types.
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
	cborSimple
)

// cborHead reads an item's major type and its argument, which took width more bytes.
func (in *input) cborHead() (major byte, argument, width uint64) {
	const oneByte, eightBytes = 24, 27
	first := in.byte()
	major, argument = first>>5, uint64(first&31)
	if argument >= oneByte && in.require(argument <= eightBytes, "a CBOR item has no length") {
		width = 1 << (argument - oneByte)
		argument = in.big(width)
	}
	return major, argument, width
}

func (in *input) cborString(wanted byte) []byte {
	major, length, _ := in.cborHead()
	in.require(major == wanted, "a CBOR item has the wrong type")
	return in.take(length)
}

func (in *input) cborValue(b *json.Builder) {
	const simpleFalse, simpleTrue, simpleNull = 20, 21, 22
	switch major, n, width := in.cborHead(); {
	case major == cborUnsigned:
		b.Uint(n)
	case major == cborNegative && n <= math.MaxInt64:
		b.Int(-1 - int64(n))
	case major == cborText:
		b.String(in.text(in.take(n)))
	case major == cborArray:
		in.items(b, json.Array, n, func() { in.cborValue(b) })
	case major == cborMap:
		in.items(b, json.Object, n, func() {
			b.Name(in.text(in.cborString(cborText)))
			in.cborValue(b)
		})
	case major == cborTag:
		in.typedArray(b, n)
	case major == cborSimple && width > 1:
		b.Float(in.finite(floatOf(n, width)))
	case major == cborSimple && (n == simpleFalse || n == simpleTrue):
		b.Add(json.NewBool(n == simpleTrue))
	default:
		in.require(major == cborSimple && n == simpleNull, "a CBOR item is not one of JSON's")
		b.Add(json.NewNull())
	}
}

// floatOf reads the bits of an IEEE 754 number of 2, 4 or 8 bytes.
func floatOf(bits, width uint64) float64 {
	switch width {
	case 8:
		return math.Float64frombits(bits)
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return math.NaN()
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// An elementType is that of a typed array (RFC 8746). Those of Redis are little-endian.
type elementType struct {
	width     uint64
	signed    bool
	precision *json.Precision // nil for integers
}

var elementTypes = map[uint64]elementType{
	64: {width: 1}, 69: {width: 2}, 70: {width: 4}, 71: {width: 8},
	72: {1, true, nil}, 77: {2, true, nil}, 78: {4, true, nil}, 79: {8, true, nil},
	84: {2, true, &json.Float16}, 85: {4, true, &json.Float32}, 86: {8, true, &json.Float64},
	1 << 16: {2, true, &json.BFloat16}, // a tag of Redis's own
}

func (in *input) typedArray(b *json.Builder, tag uint64) {
	t, known := elementTypes[tag]
	major, length, _ := in.cborHead()
	if !in.require(known && major == cborBytes && length%t.width == 0, "a CBOR tag is not that of an array of numbers") {
		return
	}
	in.items(b, json.Array, length/t.width, func() {
		switch bits := in.little(t.width); {
		case t.precision == &json.BFloat16: // the upper half of a float32
			b.Float(in.rounded(floatOf(bits<<16, 4), t.precision))
		case t.precision != nil:
			b.Float(in.rounded(floatOf(bits, t.width), t.precision))
		case t.signed:
			b.Int(extend(bits, 8*t.width))
		default:
			b.Uint(bits)
		}
	})
}

func (in *input) rounded(f float64, p *json.Precision) float64 {
	f, _ = p.Round(in.finite(f))
	return f
}
