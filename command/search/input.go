package search

import (
	"encoding/binary"
	"math"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query/attribute"
	"gridis/query/expression"
	"gridis/query/pipeline"
	"gridis/query/schema"
	"gridis/store"
	"gridis/store/json"
	"gridis/store/pack"
)

// This file reads a pipeline's inputs where the documents are, and decodes them where it runs.
// Each is packed as its expression.Kind, and then its text or the bits of its number.

var inputsFormat = wire.Slice(func(c *wire.Coder, in *pipeline.Input) {
	wire.Int(c, &in.Form)
	wire.Text(c, &in.Name)
})

// An inputReader encodes one input of a match.
type inputReader func(dst []byte, v *attribute.View) []byte

// inputPacker returns the function that packs all the Inputs of a match.
func (r *request) inputPacker(c *command.Call) (func(packed []byte, v *attribute.View) []byte, error) {
	readers := make([]inputReader, len(r.Inputs))
	for i, in := range r.Inputs {
		var err error
		if readers[i], err = r.inputReader(in); err != nil {
			return nil, err
		}
	}
	var item []byte
	return func(packed []byte, v *attribute.View) []byte {
		for _, read := range readers {
			item = read(item[:0], v)
			c.Tx.Borrow(2 * len(item))
			packed = pack.Append(packed, item)
		}
		v.Work += len(readers)
		return packed
	}, nil
}

func (r *request) inputReader(in pipeline.Input) (inputReader, error) {
	if n := r.distance([]byte(in.Name)); n != nil {
		return func(dst []byte, v *attribute.View) []byte {
			if distance, found := n.Distance(v); found {
				return appendNumber(dst, distance)
			}
			return appendKind(dst, expression.Missing)
		}, nil
	}
	isElsewhere := in.Form == pipeline.Given || in.Form == pipeline.Everything // in the match
	if isElsewhere || r.namesNothing([]byte(in.Name)) {
		return func(dst []byte, _ *attribute.View) []byte { return appendKind(dst, expression.Missing) }, nil
	}
	s := r.search.Keyset.Schema
	f, err := s.Property([]byte(in.Name))
	switch {
	case in.Form == pipeline.Sorted:
		return reading(f.SortText, f.Type == schema.TypeNumeric), err
	case s.Kind() == store.Hash || in.Name == keyProperty:
		return reading(f.Source.First, f.Type == schema.TypeNumeric), err
	case in.Form == pipeline.Shown && r.Dialect >= 3:
		return reading(f.Source.Every, false), err
	}
	return readingJSON(&f.Source), err
}

func reading(load loader, numeric bool) inputReader {
	return func(dst []byte, v *attribute.View) []byte {
		text, found := load(v)
		if !found {
			return appendKind(dst, expression.Missing)
		}
		return appendText(dst, text, numeric)
	}
}

// readingJSON goes by the type of a path's first value. As in Redis, true is 1 and false is 0, and an array or an object is its text.
func readingJSON(source *schema.Source) inputReader {
	return func(dst []byte, v *attribute.View) []byte {
		switch text, kind := source.FirstOfKind(v); {
		case kind == json.Missing:
			return appendKind(dst, expression.Missing)
		case kind == json.Null:
			return appendKind(dst, expression.Null)
		case kind == json.Boolean && string(text) == "true":
			return appendNumber(dst, 1)
		case kind == json.Boolean:
			return appendNumber(dst, 0)
		default:
			return appendText(dst, text, kind.IsNumeric())
		}
	}
}

func appendKind(dst []byte, kind expression.Kind) []byte { return append(dst, byte(kind)) }

func appendNumber(dst []byte, n float64) []byte {
	return binary.LittleEndian.AppendUint64(appendKind(dst, expression.Number), math.Float64bits(n))
}

func appendText(dst, text []byte, numeric bool) []byte {
	if numeric {
		if n, ok := expression.TextValue(string(text)).Number(); ok {
			return appendNumber(dst, n)
		}
	}
	return append(appendKind(dst, expression.Text), text...)
}

// appendInputs decodes those of a match.
func (r *request) appendInputs(c *command.Call, values []pipeline.Value, m *match) []pipeline.Value {
	const bytesPerStep = 64
	c.Tx.Work((len(m.Inputs) + len(m.Fields)) / bytesPerStep)
	rest := m.Inputs
	for _, in := range r.Inputs {
		var item []byte
		item, rest = pack.Next(rest)
		if in.Form == pipeline.Everything {
			values = append(values, listOf(m.Fields))
		} else {
			values = append(values, decodeInput(item))
		}
	}
	return values
}

func decodeInput(item []byte) pipeline.Value {
	switch expression.Kind(item[0]) {
	case expression.Null:
		return expression.NullValue()
	case expression.Number:
		return expression.NumberValue(math.Float64frombits(binary.LittleEndian.Uint64(item[1:])))
	case expression.Text:
		return expression.TextValue(string(item[1:]))
	}
	return pipeline.Value{}
}

func listOf(fields attribute.Map) pipeline.Value {
	items := make([]pipeline.Value, 0, 2*fields.Len())
	for name, text := range fields.All() {
		items = append(items, expression.TextValue(string(name)), expression.TextValue(string(text)))
	}
	return expression.ListValue(items)
}
