package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"

	"gridis/internal/decimal"
)

// This file is Redis's forms for many elements in one string.

const (
	packedEnd           = 0xff
	uncounted           = math.MaxUint16
	listpackHeaderBytes = 6
)

// packed is the elements of a listpack, a ziplist or an intset.
type packed struct {
	outer, in *input
	element   func(in *input, first byte) []byte
	width     uint64 // of an intset's elements
	declared  int
	count     int
}

func (in *input) unpack() *packed { return &packed{outer: in, in: &input{block: in.string()}} }

func (in *input) listpack() *packed { return in.terminated(0, listpackElement) }

func (in *input) ziplist() *packed { return in.terminated(4, ziplistElement) }

func (in *input) terminated(tailOffsetBytes uint64, element func(*input, byte) []byte) *packed {
	p := in.unpack()
	size := p.in.little(4)
	p.in.take(tailOffsetBytes)
	p.element, p.declared = element, int(p.in.little(2))
	in.require(p.in.left() > 0 && p.in.err == nil && size == uint64(len(p.in.block)) && p.in.block[size-1] == packedEnd, "a packed collection has the wrong size")
	return p
}

func (in *input) intset() *packed {
	p := in.unpack()
	p.width, p.declared = p.in.little(4), int(p.in.little(4))
	in.require((p.width == 2 || p.width == 4 || p.width == 8) && p.in.left() == int64(p.declared)*int64(p.width), "a set of integers has the wrong size")
	return p
}

func (p *packed) more() bool {
	switch {
	case p.outer.err != nil:
		return false
	case p.width > 0:
		return p.in.left() > 0
	case p.in.left() > 1:
		return true
	}
	p.outer.require(p.in.left() == 1 && (p.count == p.declared || p.declared == uncounted), "a packed collection has the wrong count")
	return false
}

func (p *packed) next() (element []byte) {
	if !p.outer.require(p.more(), "a packed collection lacks an element") {
		return nil
	}
	p.count++
	if p.width > 0 {
		return digits(p.in.signed(p.width))
	}
	element = p.element(p.in, p.in.byte())
	p.outer.fail(p.in.err)
	return element
}

func (p *packed) integer() int64 {
	n, ok := decimal.Parse(p.next())
	p.outer.require(ok, "an element is not an integer")
	return n
}

func listpackElement(in *input, first byte) (element []byte) {
	start := in.at - 1
	switch {
	case first < 0x80:
		element = digits(int64(first))
	case first < 0xc0:
		element = in.take(uint64(first & 0x3f))
	case first < 0xe0:
		element = digits(extend(uint64(first&0x1f)<<8|in.big(1), 13))
	case first < 0xf0:
		element = in.take(uint64(first&0x0f)<<8 | in.big(1))
	case first == 0xf0:
		element = in.take(in.little(4))
	case in.require(first <= 0xf4, "a listpack element has an unknown form"):
		element = digits(in.signed([]uint64{2, 3, 4, 8}[first-0xf1]))
	}
	size := in.at - start
	// Older versions of Redis give the highest length of each size a leading zero.
	if back := in.take(uint64(backLengthBytes(size))); len(back) > 1 && back[0] == 0 {
		in.take(1)
	}
	return element
}

// backLengthBytes is the size of the length that follows an element, for going backward.
func backLengthBytes(size int) int { return (bits.Len(uint(size)) + 6) / 7 }

var ziplistIntegerBytes = map[byte]uint64{0xfe: 1, 0xc0: 2, 0xf0: 3, 0xd0: 4, 0xe0: 8}

func ziplistElement(in *input, previousLength byte) []byte {
	if in.require(previousLength != packedEnd, "a ziplist ends early") && previousLength == 0xfe {
		in.take(4)
	}
	switch form := in.byte(); {
	case form <= 0x80:
		return in.take(in.lengthFrom(form))
	case form > 0xf0 && form < 0xfe:
		return digits(int64(form - 0xf1))
	case in.require(ziplistIntegerBytes[form] > 0, "a ziplist element has an unknown form"):
		return digits(in.signed(ziplistIntegerBytes[form]))
	}
	return nil
}

// listpackWriter builds one listpack after another.
type listpackWriter struct {
	body  []byte
	count int
}

func (w *listpackWriter) integer(n int64) {
	start := len(w.body)
	switch {
	case n >= 0 && n < 0x80:
		w.body = append(w.body, byte(n))
	case n == int64(int16(n)):
		w.body = binary.LittleEndian.AppendUint16(append(w.body, 0xf1), uint16(n))
	default:
		w.body = binary.LittleEndian.AppendUint64(append(w.body, 0xf4), uint64(n))
	}
	w.endElement(start)
}

func (w *listpackWriter) string(s []byte) {
	start := len(w.body)
	if len(s) < 0x40 {
		w.body = append(w.body, 0x80|byte(len(s)))
	} else {
		w.body = binary.LittleEndian.AppendUint32(append(w.body, 0xf0), uint32(len(s)))
	}
	w.body = append(w.body, s...)
	w.endElement(start)
}

func (w *listpackWriter) endElement(start int) {
	size, continued := len(w.body)-start, byte(0)
	for i := backLengthBytes(size) - 1; i >= 0; i-- {
		w.body, continued = append(w.body, byte(size>>(7*i))&0x7f|continued), 0x80
	}
	w.count++
}

// finish writes the listpack as a string, and starts another.
func (w *listpackWriter) finish(out *output) {
	size := uint64(listpackHeaderBytes + len(w.body) + 1)
	out.length(size)
	out.little(size, 4)
	out.little(uint64(min(w.count, uncounted)), 2)
	out.makeRoom(len(w.body))
	out.bytes = append(append(out.bytes, w.body...), packedEnd)
	w.body, w.count = w.body[:0], 0
}
