// Package wire declares how the inputs and results of a command.Part are encoded between members.
//
// A Format lists a type's fields once, and serves both to write and to read them, so the two cannot
// disagree. The fields are those of package codec. Any change to a Format needs a new peer.Version.
package wire

import (
	"cmp"
	"math"

	"gridis/store/codec"
)

// Format passes each field of a value to a Coder, always in the same order.
type Format[T any] func(*Coder, *T)

// Coder either writes the fields that it is given, or fills them in.
type Coder struct {
	decoding bool
	written  codec.Record
	unread   codec.Reader
	err      error
}

// Encode writes a value.
func (format Format[T]) Encode(value T) []byte {
	var c Coder
	format(&c, &value)
	return c.written
}

// Decode reads what Encode wrote. The value's byte strings point into encoded.
func (format Format[T]) Decode(encoded []byte) (value T, err error) {
	c := Coder{decoding: true, unread: codec.Read(encoded)}
	format(&c, &value)
	if len(c.unread.Rest()) > 0 {
		c.fail(codec.ErrCorrupt)
	}
	return value, cmp.Or(c.unread.Err(), c.err)
}

func (c *Coder) fail(err error) { c.err = cmp.Or(c.err, err) }

// Nothing is the Format of a part that has no input, or no result.
func Nothing(*Coder, *struct{}) {}

// Int is the Format of an integer.
func Int[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Coder, n *T) {
	if c.decoding {
		*n = T(c.unread.Int())
	} else {
		c.written = c.written.Int(int64(*n))
	}
}

// Bool is the Format of a boolean.
func Bool(c *Coder, b *bool) {
	if c.decoding {
		*b = c.unread.Bool()
	} else {
		c.written = c.written.Bool(*b)
	}
}

// Float is the Format of a number, bit for bit.
func Float(c *Coder, f *float64) {
	bits := math.Float64bits(*f)
	Int(c, &bits)
	if c.decoding {
		*f = math.Float64frombits(bits)
	}
}

// Text is the Format of a string.
func Text[T ~string](c *Coder, s *T) {
	if c.decoding {
		*s = T(c.unread.Text())
	} else {
		c.written = c.written.Text(string(*s))
	}
}

// Bytes is the Format of a byte string. It keeps nil apart from empty.
func Bytes[T ~[]byte](c *Coder, b *T) {
	switch {
	case !c.present(*b != nil):
	case c.decoding:
		*b = c.unread.Bytes()
	default:
		c.written = c.written.Bytes(*b)
	}
}

// present passes whether an optional value follows.
func (c *Coder) present(is bool) bool {
	Bool(c, &is)
	return is
}

// Slice is the Format of some items, each of which takes at least a byte. It keeps nil apart from empty.
func Slice[T any](item Format[T]) Format[[]T] {
	return func(c *Coder, items *[]T) {
		if !c.present(*items != nil) {
			return
		}
		count := len(*items)
		Int(c, &count)
		if c.decoding {
			if count < 0 || count > len(c.unread.Rest()) {
				c.fail(codec.ErrCorrupt)
				return
			}
			*items = make([]T, count)
		}
		for i := range *items {
			item(c, &(*items)[i])
		}
	}
}

// List is the Format of some byte strings.
func List(c *Coder, items *[][]byte) { Slice(Bytes[[]byte])(c, items) }

// Pointer is the Format of a value that may be absent.
func Pointer[T any](format Format[T]) Format[*T] {
	return func(c *Coder, p **T) {
		if !c.present(*p != nil) {
			return
		}
		if c.decoding {
			*p = new(T)
		}
		format(c, *p)
	}
}

// Opaque is the Format of a type that has an encoding of its own.
func Opaque[T any, Encoded ~string | ~[]byte](encode func(T) Encoded, decode func(Encoded) (T, error)) Format[T] {
	return func(c *Coder, value *T) {
		if !c.decoding {
			c.written = c.written.Bytes([]byte(encode(*value)))
			return
		}
		decoded, err := decode(Encoded(c.unread.Bytes()))
		*value = decoded
		c.fail(err)
	}
}
