package schema

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"gridis/internal/globe"
	"gridis/query/attribute"
	"gridis/query/value"
	"gridis/query/words"
	"gridis/store"
	"gridis/store/json"
)

// Type is the way that a field is read.
type Type uint8

// The types.
const (
	TypeText Type = iota
	TypeTag
	TypeNumeric
	TypeGeo
	TypeVector
)

var typeNames = []string{"TEXT", "TAG", "NUMERIC", "GEO", "VECTOR"}

func (t Type) String() string { return typeNames[t] }

// Flags are the options of a field that take no value.
type Flags uint8

// The flags. Any field can be sorted by, and a suffix is found by a scan, so Sortable and SuffixTrie are only reported.
const (
	CaseSensitive Flags = 1 << iota
	Sortable
	Unnormalized // text is sorted with its case
	NoStem
	NoIndex
	SuffixTrie
	IndexEmpty
	IndexMissing
)

// FlagNames is in the order of their bits.
var FlagNames = []string{"CASESENSITIVE", "SORTABLE", "UNF", "NOSTEM", "NOINDEX", "WITHSUFFIXTRIE", "INDEXEMPTY", "INDEXMISSING"}

// Field is a named source, and how to read it.
type Field struct {
	Name   []byte
	Source Source
	Type   Type
	Flags  Flags
	// ID is the same for fields that give the same values, and is no attribute's name.
	ID []byte

	Weight    float64 // of text
	Separator []byte  // of tags: one byte, or none
	Vector    Vector
}

// Has reports whether a flag is set.
func (f *Field) Has(flag Flags) bool { return f.Flags&flag != 0 }

// maxNameBytes is also the limit of a path.
const maxNameBytes = 1024

func readField(r *reader, kind store.Kind) *Field {
	r.option = []byte("a field")
	f := &Field{Name: r.next(), Weight: 1}
	source, err := NewSource(f.Name, kind)
	f.Source = source
	r.fail(err)
	if r.accept("AS") {
		f.Name = r.next()
	}
	if len(f.Name) == 0 || max(len(f.Name), len(source.Identifier)) > maxNameBytes {
		r.fail(fmt.Errorf("the name and the path of a field must have 1 to %d bytes", maxNameBytes))
	}
	r.refuse("GEOSHAPE")
	r.option = fmt.Appendf(nil, "the field '%.64s'", f.Name)
	f.Type = Type(r.oneOf(typeNames))
	if f.Type == TypeTag && source.path == nil {
		f.Separator = []byte(",")
	}
	if f.Type == TypeVector {
		f.Vector.read(r)
	}
	for f.readOption(r) {
	}
	f.ID = fmt.Appendf(nil, "$%v %q %t %d %g %q %v", f.Type, source.Identifier, source.path != nil, f.Flags&(CaseSensitive|NoStem|IndexEmpty), f.Weight, f.Separator, f.Vector)
	return f
}

func (f *Field) readOption(r *reader) (found bool) {
	switch flag := r.choice(FlagNames); {
	case flag >= 0:
		f.Flags |= 1 << flag
	case f.Type == TypeText && r.accept("WEIGHT"):
		f.Weight = r.number(0, 1e6)
	case f.Type == TypeTag && r.accept("SEPARATOR"):
		f.Separator = r.next()
		if len(f.Separator) != 1 {
			r.fail(errors.New("SEPARATOR takes a single character"))
		}
	default:
		if f.Type == TypeText {
			r.refuse("PHONETIC")
		}
		return false
	}
	return true
}

// Any implements attribute.Reading. The values are tags, numbers, or for places the numbers of their cells.
func (f *Field) Any(v *attribute.View, test func(text []byte) bool) bool {
	return f.Source.Any(v, func(text []byte) bool {
		if f.Type == TypeTag {
			return f.anyTag(v, text, test)
		}
		number := f.number(text)
		return number != nil && test(number)
	})
}

func (f *Field) anyTag(v *attribute.View, text []byte, test func(tag []byte) bool) bool {
	for more := true; more; v.Work++ {
		tag := text
		more = f.Separator != nil
		if more {
			tag, text, more = bytes.Cut(text, f.Separator)
			tag = bytes.TrimSpace(tag)
		}
		if (len(tag) > 0 || f.Has(IndexEmpty)) && test(f.Tag(tag)) {
			return true
		}
	}
	return false
}

// Tag is the form in which the field compares one.
func (f *Field) Tag(text []byte) []byte {
	if f.Has(CaseSensitive) {
		return text
	}
	return words.Fold(text)
}

// number is a numeric or geo field's value, in JSON's grammar, or nil if the text is not of its type.
func (f *Field) number(text []byte) []byte {
	if f.Type == TypeNumeric {
		return Number(text)
	}
	longitude, latitude, _ := bytes.Cut(bytes.Replace(bytes.TrimSpace(text), []byte(" "), []byte(","), 1), []byte(","))
	x, badLongitude := strconv.ParseFloat(string(longitude), 64)
	y, badLatitude := strconv.ParseFloat(string(bytes.TrimLeft(latitude, ", ")), 64)
	if p := (globe.Point{Longitude: x, Latitude: y}); badLongitude == nil && badLatitude == nil && p.OnMap() {
		return strconv.AppendInt(nil, int64(p.Score()), 10)
	}
	return nil
}

// Number respells a number as C would read it, such as +1, .5 or inf, in JSON's grammar. It returns nil for any other text.
func Number(text []byte) []byte {
	if _, isPlain := value.ParseNumber(text); isPlain {
		return text
	}
	switch f, err := strconv.ParseFloat(string(text), 64); {
	case err != nil || math.IsNaN(f):
		return nil
	case math.IsInf(f, 1):
		return []byte("1e999")
	case math.IsInf(f, -1):
		return []byte("-1e999")
	default:
		return strconv.AppendFloat(nil, f, 'g', -1, 64)
	}
}

// fits reports whether all of an entry's values are of the field's type.
func (f *Field) fits(v *attribute.View) bool {
	switch {
	case f.Type == TypeVector:
		return f.vectorsFit(v)
	case f.Source.path == nil:
		return f.Type <= TypeTag || !f.Source.Any(v, func(text []byte) bool { return f.number(text) == nil })
	}
	return !f.Source.anyScalar(v, func(node json.Value) bool {
		switch kind := node.Kind(); {
		case f.Type == TypeNumeric:
			return !kind.IsNumeric()
		case kind != json.String:
			return f.Type != TypeTag || kind != json.Boolean
		}
		return f.Type == TypeGeo && f.number(node.Text()) == nil
	})
}

// SortText is the first value as the field is sorted by it.
func (f *Field) SortText(v *attribute.View) (first []byte, found bool) {
	found = f.Source.Any(v, func(text []byte) bool {
		first = text
		return true
	})
	if f.Type <= TypeTag && !f.Has(Unnormalized|CaseSensitive) {
		first = words.Fold(first)
	}
	return first, found
}

// Order is the reading by which to sort. Unless the field is numeric, its values are in the order of their bytes, even if they look like numbers.
func (f *Field) Order() attribute.Reading {
	if f.Type == TypeNumeric {
		return f
	}
	return textOrder{f}
}

type textOrder struct{ *Field }

func (o textOrder) Any(v *attribute.View, test func(text []byte) bool) bool {
	text, found := o.SortText(v)
	return found && test(append([]byte("$"), text...))
}
