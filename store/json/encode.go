package json

import (
	"encoding/binary"
	"math"
	"slices"

	"gridis/store/pack"
)

// This file packs values.

// NewNull returns null.
func NewNull() Value { return Value{data: []byte{tagNull}} }

// NewBool returns a Boolean.
func NewBool(b bool) Value {
	if b {
		return Value{data: []byte{tagTrue}}
	}
	return Value{data: []byte{tagFalse}}
}

// NewInt returns an Integer.
func NewInt(n int64) Value { return Value{data: appendInt(nil, n)} }

// NewUint returns an Integer.
func NewUint(n uint64) Value { return Value{data: appendUint(nil, n)} }

// NewFloat returns a Number, which must be finite.
func NewFloat(f float64) Value { return Value{data: appendFloat(nil, f)} }

// NewString returns a String of some pieces, which must make UTF-8.
func NewString(pieces ...[]byte) Value {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	data := appendStringHead(make([]byte, 0, 1+pack.Size(length)), length)
	for _, piece := range pieces {
		data = append(data, piece...)
	}
	return Value{data: data}
}

// Empty returns an Array or an Object with no items.
func Empty(kind Kind) Value { return Value{data: []byte{tagOf(kind), 1, 0}} }

func tagOf(container Kind) byte {
	if container == Object {
		return tagObject
	}
	return tagArray
}

func appendInt(dst []byte, n int64) []byte {
	if 0 <= n && n < tagShortString-tagSmallInteger {
		return append(dst, tagSmallInteger+byte(n))
	}
	return binary.AppendVarint(append(dst, tagInteger), n)
}

func appendUint(dst []byte, n uint64) []byte {
	if n <= math.MaxInt64 {
		return appendInt(dst, int64(n))
	}
	return binary.LittleEndian.AppendUint64(append(dst, tagUnsigned), n)
}

func appendFloat(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, tagFloat), math.Float64bits(f))
}

func appendStringHead(dst []byte, length int) []byte {
	if length <= math.MaxUint8-tagShortString {
		return append(dst, tagShortString+byte(length))
	}
	return binary.AppendUvarint(append(dst, tagString), uint64(length))
}

// shortHeadBytes is the head of a container of up to 127 bytes.
const shortHeadBytes = 3

// openContainer leaves room for a short head. The items follow, and then closeContainer.
func openContainer(dst []byte, kind Kind) []byte { return append(dst, tagOf(kind), 0, 0) }

// closeContainer completes the head of the container that was opened at start.
func closeContainer(dst []byte, start, count int) []byte {
	var room [2 * binary.MaxVarintLen64]byte
	length := pack.UvarintSize(count) + len(dst) - start - shortHeadBytes
	head := binary.AppendUvarint(binary.AppendUvarint(room[:0], uint64(length)), uint64(count))
	return slices.Replace(dst, start+1, start+shortHeadBytes, head...)
}

// appendValue packs a value whole, with its nodes.
func appendValue(dst []byte, v Value) []byte {
	if v.node() == nil {
		return append(dst, v.data...)
	}
	return appendSection(dst, v, 0, v.Len())
}

// appendSection packs a container that has some of the items of another.
func appendSection(dst []byte, container Value, from, count int) []byte {
	start, kind := len(dst), container.Kind()
	dst = openContainer(dst, kind)
	for item := container.Items(from); item.Next() && item.Position < from+count; {
		dst = appendItem(dst, kind, item.Name, item.Value)
	}
	return closeContainer(dst, start, count)
}

func appendItem(dst []byte, container Kind, name []byte, v Value) []byte {
	if container == Object {
		dst = pack.Append(dst, name)
	}
	return appendValue(dst, v)
}

// single returns a container of one item.
func single(kind Kind, name []byte, v Value) Value {
	const headBytes = 16
	data := openContainer(make([]byte, 0, headBytes+len(name)+len(v.data)), kind)
	return Value{data: closeContainer(appendItem(data, kind, name, v), 0, 1)}
}

// appendSpliced packs what a splice, at an address within a packed container, makes of that container.
func appendSpliced(dst []byte, container Value, s splice) []byte {
	start, kind := len(dst), container.Kind()
	count, items := container.contents()
	rest := skip(items, kind == Object, s.at[0])
	dst = append(openContainer(dst, kind), items[:len(items)-len(rest)]...)
	if len(s.at) == 1 {
		addedCount, added := s.added.contents()
		dst, rest = append(dst, added...), skip(rest, kind == Object, s.removed)
		count += addedCount - s.removed
	} else {
		_, inner, after := cutItem(rest, kind == Object)
		name := rest[:len(rest)-len(after)-len(inner)]
		dst, rest = appendSpliced(append(dst, name...), Value{data: inner}, s.within()), after
	}
	return closeContainer(append(dst, rest...), start, count)
}
