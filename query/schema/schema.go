// Package schema says how some of a keyset's attributes are read: as tags, text, numbers, places or vectors.
//
// Each reading turns an entry into plain values, such as its words. Examples test those values and indexes hold them,
// just as they do an attribute's, so a query gives the same answer whether or not its index is ready.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"gridis/query/words"
	"gridis/store"
	"gridis/store/codec"
)

// The limits of a schema.
const (
	MaxFields     = 256
	MaxTextFields = 64
	MaxBytes      = 256 << 10 // of all the words that declare it
)

// Schema never changes.
type Schema struct {
	Declaration
	Fields []*Field
	// Text reads all the text fields as one.
	Text Text
	// Rule is nil unless the keyset is a search index.
	Rule *Rule
}

// Declaration is a schema in the words of FT.CREATE, which is also how it is stored.
type Declaration struct {
	IsSearchIndex bool
	Options       [][]byte   // those before the word SCHEMA
	FieldWords    [][][]byte // of each field
}

// Parse reads the arguments of FT.CREATE that follow the name.
func Parse(args [][]byte) (*Schema, error) {
	r := &reader{rest: args}
	new(Schema).readOptions(r, true)
	options := args[:len(args)-len(r.rest)]
	switch {
	case r.err != nil:
		return nil, r.err
	case !r.accept("SCHEMA"):
		return nil, errors.New("no SCHEMA is given")
	}
	return Declaration{IsSearchIndex: true, Options: options}.WithFields(r.rest)
}

// WithFields builds a schema that has some more.
func (d Declaration) WithFields(args [][]byte) (*Schema, error) {
	if len(args) == 0 {
		return nil, errors.New("no field is given")
	}
	for len(args) > 0 && len(d.FieldWords) <= MaxFields {
		field, rest, err := CutField(args)
		if err != nil {
			return nil, err
		}
		d.FieldWords, args = append(slices.Clip(d.FieldWords), field), rest
	}
	return d.Build()
}

// CutField splits the words of a field from those that follow.
func CutField(args [][]byte) (field, rest [][]byte, err error) {
	r := &reader{rest: args}
	readField(r, store.None)
	return args[:len(args)-len(r.rest)], r.rest, r.err
}

// Build checks a declaration, and keeps none of its memory.
func (d Declaration) Build() (*Schema, error) {
	record := d.Append(nil)
	switch {
	case len(d.FieldWords) > MaxFields:
		return nil, fmt.Errorf("a schema can have %d fields", MaxFields)
	case len(record) > MaxBytes:
		return nil, fmt.Errorf("a schema can take %d bytes to declare", MaxBytes)
	}
	s := &Schema{Declaration: ReadDeclaration(new(codec.Read(record)))}
	r := &reader{rest: s.Options}
	s.readOptions(r, s.IsSearchIndex)
	for i := 0; i < len(s.FieldWords) && r.err == nil; i++ {
		r.rest = s.FieldWords[i]
		r.fail(s.add(readField(r, s.Kind())))
	}
	if r.err != nil {
		return nil, r.err
	}
	s.Text.identify()
	return s, s.Rule.bind(s)
}

// ErrDuplicateField begins the error for a field that a schema has already.
var ErrDuplicateField = errors.New("Duplicate field in schema") //nolint:staticcheck // Redis's words, which libraries look for

func (s *Schema) add(f *Field) error {
	if s.Field(f.Name) != nil {
		return fmt.Errorf("%w - %s", ErrDuplicateField, f.Name)
	}
	s.Fields = append(s.Fields, f)
	if f.Type == TypeText && !f.Has(NoIndex) {
		s.Text.Fields = append(s.Text.Fields, f)
	}
	if len(s.Text.Fields) > MaxTextFields {
		return fmt.Errorf("a schema can have %d TEXT fields", MaxTextFields)
	}
	return nil
}

func (s *Schema) readOptions(r *reader, isSearchIndex bool) {
	s.Text.Language, s.Text.StopList = words.English, words.EnglishStopList
	if isSearchIndex {
		s.Rule = &Rule{Kind: store.Hash, Score: 1}
	}
	for r.more() && !r.sees("SCHEMA") {
		switch {
		case r.accept("LANGUAGE"):
			language, err := words.FindLanguage(r.next())
			s.Text.Language = language
			r.fail(err)
		case r.accept("STOPWORDS"):
			s.Text.StopWords = r.list()
			s.Text.StopList = words.NewStopList(s.Text.StopWords)
		case isSearchIndex:
			s.Rule.readOption(r, &s.Text)
		default:
			r.unknown()
		}
	}
}

// Kind is that of a search index's keys, and otherwise None.
func (s *Schema) Kind() store.Kind {
	if s == nil || s.Rule == nil {
		return store.None
	}
	return s.Rule.Kind
}

// Field finds one by its name, or returns nil. The schema may be nil.
func (s *Schema) Field(name []byte) *Field {
	if s == nil {
		return nil
	}
	if at := slices.IndexFunc(s.Fields, func(f *Field) bool { return bytes.Equal(f.Name, name) }); at >= 0 {
		return s.Fields[at]
	}
	return nil
}

// Bytes is about the memory that the schema holds.
func (s *Schema) Bytes() int {
	const fieldBytes, copies = 512, 16 // a path or an expression takes that much more, once parsed
	return fieldBytes*(1+len(s.Fields)) + copies*len(s.Append(nil))
}

// Append adds the declaration to a record.
func (d Declaration) Append(r codec.Record) codec.Record {
	r = r.Bool(d.IsSearchIndex).List(d.Options).Int(int64(len(d.FieldWords)))
	for _, field := range d.FieldWords {
		r = r.List(field)
	}
	return r
}

// ReadDeclaration reads what Append wrote.
func ReadDeclaration(r *codec.Reader) Declaration {
	d := Declaration{IsSearchIndex: r.Bool(), Options: r.List()}
	for n := r.Int(); n > 0 && r.Err() == nil; n-- {
		d.FieldWords = append(d.FieldWords, r.List())
	}
	return d
}

// Extends reports whether s has all of old's fields, and reads them in the same way. Either may be nil.
func (s *Schema) Extends(old *Schema) bool {
	return old == nil || s != nil && s.Text.Language == old.Text.Language && !slices.ContainsFunc(old.Fields, func(f *Field) bool {
		kept := s.Field(f.Name)
		return kept == nil || !bytes.Equal(kept.ID, f.ID)
	})
}
