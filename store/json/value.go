// Package json is the JSON document type.
//
// A value is packed: a tag, and then a number, a string, or a container's items end to end. A small document is one
// packed value in its key's record. In a large one, each container too long to rewrite is a node of a tree.
//
// There is one kind of change to part of a document: a splice of the items of the container at some Address. Since an
// address is made of positions and not of names, a replay looks nothing up, and an undo is just another splice.
package json

import (
	"encoding/binary"
	"math"

	"gridis/store/pack"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds. Missing is that of the zero Value.
const (
	Missing Kind = iota
	Null
	Boolean
	Integer // from -2^63 to 2^64-1
	Number  // any other, or one that was written with a point or an exponent
	String
	Array
	Object
)

// String returns the kind's name as JSON.TYPE gives it.
func (k Kind) String() string {
	return [...]string{"missing", "null", "boolean", "integer", "number", "string", "array", "object"}[k]
}

// IsNumeric reports whether the kind is Integer or Number.
func (k Kind) IsNumeric() bool { return k == Integer || k == Number }

// IsContainer reports whether the kind is Array or Object.
func (k Kind) IsContainer() bool { return k >= Array }

// The first byte of a packed value, and what follows it. The values are stored: never reorder them.
const (
	tagNull     = iota
	tagFalse    //
	tagTrue     //
	tagInteger  // a varint
	tagUnsigned // 8 bytes, above what an int64 holds
	tagFloat    // 8 bytes
	tagString   // its length and its bytes
	tagArray    // the length of the rest, the number of items, and the values
	tagObject   // the same, with a packed name before each value

	// These are only in a tree, and never in a change.
	tagArrayNode // the number of a node
	tagObjectNode

	tagSmallInteger = 0x20 // plus the integer
	tagShortString  = 0x80 // plus the length, and then the bytes
)

var kindOfTag = [...]Kind{Null, Boolean, Boolean, Integer, Integer, Number, String, Array, Object, Array, Object}

// Value is a JSON value. One that comes from a Document points into the store: see store.Entry.
type Value struct {
	data []byte
	tree *tree // which has the nodes that data may refer to
}

// Kind is the value's type.
func (v Value) Kind() Kind {
	switch {
	case len(v.data) == 0:
		return Missing
	case v.data[0] >= tagShortString:
		return String
	case v.data[0] >= tagSmallInteger:
		return Integer
	}
	return kindOfTag[v.data[0]]
}

// Bool is the value of a Boolean.
func (v Value) Bool() bool { return v.data[0] == tagTrue }

// Int reports whether the value is an Integer that fits an int64.
func (v Value) Int() (n int64, ok bool) {
	switch {
	case v.Kind() != Integer || v.data[0] == tagUnsigned:
		return 0, false
	case v.data[0] == tagInteger:
		n, _ = binary.Varint(v.data[1:])
		return n, true
	}
	return int64(v.data[0] - tagSmallInteger), true
}

// Uint is the value of an Integer that does not fit an int64.
func (v Value) Uint() uint64 { return binary.LittleEndian.Uint64(v.data[1:]) }

// Float is the value of a Number, or the nearest to that of an Integer.
func (v Value) Float() float64 {
	if n, ok := v.Int(); ok {
		return float64(n)
	}
	if v.data[0] == tagUnsigned {
		return float64(v.Uint())
	}
	return math.Float64frombits(v.Uint())
}

// Text is the contents of a String.
func (v Value) Text() []byte {
	if v.data[0] >= tagShortString {
		return v.data[1:]
	}
	text, _ := pack.Next(v.data[1:])
	return text
}

// Len is the number of items in a container, and 0 for any other value.
func (v Value) Len() int {
	if n := v.node(); n != nil {
		return n.length
	}
	count, _ := v.contents()
	return count
}

// Size is about how many bytes the value takes.
func (v Value) Size() int {
	size := len(v.data)
	if v.node() != nil {
		for item := v.Items(0); item.Next(); {
			size += len(item.Name) + item.Value.Size()
		}
	}
	return size
}

// depth is the number of containers that the most deeply nested part of the value is, or is in.
func (v Value) depth() int {
	if !v.Kind().IsContainer() {
		return 0
	}
	deepest := 0
	for item := v.Items(0); item.Next(); {
		deepest = max(deepest, item.Value.depth())
	}
	return 1 + deepest
}

// Clone returns a copy that does not point into the store.
func (v Value) Clone() Value { return Value{data: appendValue(nil, v)} }

// node is nil for a packed value.
func (v Value) node() *node {
	if len(v.data) == 0 || v.data[0] != tagArrayNode && v.data[0] != tagObjectNode {
		return nil
	}
	id, _ := pack.Uvarint(v.data[1:])
	return v.tree.nodes.items[id]
}

// contents takes a packed container apart. Any other value has no items.
func (v Value) contents() (count int, items []byte) {
	if len(v.data) == 0 || v.data[0] != tagArray && v.data[0] != tagObject {
		return 0, nil
	}
	body, _ := pack.Next(v.data[1:])
	count, size := pack.Uvarint(body)
	return count, body[size:]
}

// sizeOf is the length of the packed value at the start of data.
func sizeOf(data []byte) int {
	switch tag := data[0]; {
	case tag >= tagShortString:
		return 1 + int(tag-tagShortString)
	case tag >= tagSmallInteger || tag <= tagTrue:
		return 1
	case tag == tagUnsigned || tag == tagFloat:
		return 9
	case tag == tagString || tag == tagArray || tag == tagObject:
		length, size := pack.Uvarint(data[1:])
		return 1 + size + length
	}
	_, size := pack.Uvarint(data[1:])
	return 1 + size
}
