package rdb

import (
	"fmt"
	"math"
	"unicode/utf8"

	"gridis/store"
	"gridis/store/json"
)

// A JSON document is a value of a module, in one of these encodings.
const (
	documentModule      = 0x45e25238df912c00 // ReJSON-RL
	documentNodes       = 0                  // RedisJSON 1
	documentIndexedText = 2                  // previews of RedisJSON 2
	documentText        = 3                  // up to Redis 8.6, and what later ones still read
	documentCBOR        = 4                  // Redis 8.8
)

func (out *output) document(d *json.Document) {
	const bytesPerStep = 16
	printTo := func(write func([]byte)) {
		p := json.Printer{Drain: func(text []byte) bool {
			d.Tx().Work(len(text) / bytesPerStep)
			write(text)
			return true
		}}
		p.Value(d.Root())
		write(p.Text)
	}
	length := 0
	printTo(func(text []byte) { length += len(text) })
	out.length(documentModule | documentText)
	out.length(formString)
	out.count(length)
	printTo(out.raw)
	out.length(formEnd)
}

func (in *input) documentEntry(e *store.Entry, version uint64) {
	v, err := in.document(e.Tx(), version)
	if err != nil {
		in.fail(fmt.Errorf("%w: %w", ErrCorrupt, err))
	}
	if in.require(in.length() == formEnd, "more follows a JSON document") {
		in.fail((&json.Document{Entry: *e}).Set(nil, v))
	}
}

func (in *input) document(tx *store.Tx, version uint64) (json.Value, error) {
	switch version {
	case documentText, documentIndexedText:
		text := in.moduleString()
		if version == documentIndexedText && in.moduleInteger() > 0 {
			_, _ = in.moduleString(), in.moduleString() // an index that the document was in
		}
		return json.Parse(tx, text)
	case documentCBOR:
		inner := newInput(in.moduleString(), nil, 0, nil)
		b := json.NewBuilder(tx, int(inner.left()))
		inner.cborValue(&b)
		inner.require(inner.left() == 0, "more follows a JSON document")
		in.fail(inner.err)
		return b.Value()
	case documentNodes:
		b := json.NewBuilder(tx, 0)
		in.legacyValue(&b)
		return b.Value()
	}
	in.fail(fmt.Errorf("it is a JSON document of encoding %d, and Gridis reads those of Redis up to 8.8", version))
	return json.Value{}, nil
}

func (in *input) text(text []byte) []byte {
	in.require(utf8.Valid(text), "a string in a JSON document is not UTF-8")
	return text
}

func (in *input) finite(f float64) float64 {
	in.require(!math.IsNaN(f) && !math.IsInf(f, 0), "a number in a JSON document is not finite")
	return f
}

// items adds a container, whose count items are each added by item. Each must take some input.
func (in *input) items(b *json.Builder, kind json.Kind, count uint64, item func()) {
	b.Begin(kind)
	for ; count > 0 && in.err == nil && b.Err() == nil; count-- {
		item()
	}
	in.fail(b.Err())
	if in.err == nil {
		b.End()
	}
}

// legacyValue reads a value as RedisJSON 1 wrote it: its type, and then its parts.
func (in *input) legacyValue(b *json.Builder) {
	const null, text, number, integer, boolean, object, array, member = 1, 2, 4, 8, 16, 32, 64, 128
	switch kind := in.moduleInteger(); kind {
	case text:
		b.String(in.text(in.moduleString()))
	case number:
		in.form(formDouble)
		b.Float(in.finite(math.Float64frombits(in.little(8))))
	case integer:
		b.Int(int64(in.moduleInteger()))
	case boolean:
		b.Add(json.NewBool(string(in.moduleString()) == "1"))
	case array:
		in.items(b, json.Array, in.moduleInteger(), func() { in.legacyValue(b) })
	case object:
		in.items(b, json.Object, in.moduleInteger(), func() {
			in.require(in.moduleInteger() == member, "a JSON object has something other than members")
			b.Name(in.text(in.moduleString()))
			in.legacyValue(b)
		})
	default:
		in.require(kind == null, "a JSON value has an unknown type")
		b.Add(json.NewNull())
	}
}
