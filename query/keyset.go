package query

import (
	"cmp"
	"fmt"
	"slices"

	"gridis/query/attribute"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/store"
)

// The limits of definitions. Every write pays a little for each keyset that has indexes, a policy or listeners.
const (
	MaxKeysets   = 1024
	MaxIndexes   = 64 // of one keyset, and as many references
	MaxNameBytes = 256
	MaxCompound  = 8 // attributes of one index
)

// Definition is what is stored of a keyset.
type Definition struct {
	Name       string
	Pattern    *pattern.Pattern
	Indexes    []string    // attributes, in order
	Compounds  [][]string  // the attributes of each index on several, in order
	Unique     []string    // attributes, in order
	References []Reference // in the order of their keysets, and then of their attributes
	Expiry     Policy
	// JournalBytes is the size of the journal of its events, or 0 for none.
	JournalBytes int
	// Schema is nil if no field is declared.
	Schema *schema.Schema
	// Aliases are the other names of a search index, in order.
	Aliases []string
}

// IsSearchIndex reports whether the keyset was made by FT.CREATE.
func (d *Definition) IsSearchIndex() bool { return d.Schema != nil && d.Schema.IsSearchIndex }

// Show turns a view to an entry, and reports whether that is one of the keyset's.
func (d *Definition) Show(v *attribute.View, e *store.Entry) bool {
	return v.Show(d.Pattern, e) && d.Schema.Judge(v) == schema.Member
}

// AddAlias gives a search index another name.
func (d *Definition) AddAlias(alias string) { d.Aliases = with(d.Aliases, alias, cmp.Compare) }

// DropAlias takes one away.
func (d *Definition) DropAlias(alias string) { d.Aliases, _ = without(d.Aliases, alias, cmp.Compare) }

// Reference says that an attribute holds the key, or the only key attribute, of an entry of a keyset.
type Reference struct {
	Attribute, Keyset string
	// Required says that every entry must have the attribute, and that it must name an entry that exists.
	Required bool
	OnDelete OnDelete
}

// OnDelete is what the deletion of a parent means for its children. The values are stored.
type OnDelete uint8

// The choices.
const (
	Nothing OnDelete = iota // never for a reference that is Required
	Cascade
	Restrict
)

// Constrains reports whether the reference limits what may be written.
func (r Reference) Constrains() bool { return r.OnDelete != Nothing }

func (r Reference) compare(other Reference) int {
	return cmp.Or(cmp.Compare(r.Keyset, other.Keyset), cmp.Compare(r.Attribute, other.Attribute))
}

// Keyset never changes: altering one makes another. One that is only a pattern has no name.
type Keyset struct {
	Definition
	indexes []*index // that of its members, and then as in Indexes, Compounds and Schema
}

// String is the name, or else the pattern.
func (k *Keyset) String() string { return cmp.Or(k.Name, k.Pattern.String()) }

func (k *Keyset) bytes() int64 {
	const keysetBytes, indexBytes, referenceBytes = 512, 128, 64
	bytes := keysetBytes + len(k.Name) + 3*len(k.Pattern.String())
	for _, attribute := range slices.Concat(k.Indexes, k.Unique, k.Aliases, slices.Concat(k.Compounds...)) {
		bytes += indexBytes + 2*len(attribute)
	}
	if k.Schema != nil {
		bytes += k.Schema.Bytes()
	}
	for _, r := range k.References {
		bytes += referenceBytes + len(r.Attribute) + len(r.Keyset)
	}
	return int64(bytes)
}

// with returns a sorted list that has an item. Like without, it leaves the old list as it is, since copies of a Definition share theirs.
func with[T any](list []T, item T, compare func(a, b T) int) []T {
	list, _ = without(list, item, compare)
	at, _ := slices.BinarySearchFunc(list, item, compare)
	return slices.Insert(slices.Clip(list), at, item)
}

func without[T any](list []T, item T, compare func(a, b T) int) (_ []T, found bool) {
	at, found := slices.BinarySearchFunc(list, item, compare)
	if found {
		list = slices.Concat(list[:at], list[at+1:])
	}
	return list, found
}

// AddIndex indexes one attribute or several, unless they are already.
func (d *Definition) AddIndex(attributes ...string) {
	if len(attributes) == 1 {
		d.Indexes = with(d.Indexes, attributes[0], cmp.Compare)
	} else {
		d.Compounds = with(d.Compounds, attributes, slices.Compare)
	}
}

// DropIndex reports whether there was one.
func (d *Definition) DropIndex(attributes ...string) (found bool) {
	if len(attributes) == 1 {
		d.Indexes, found = without(d.Indexes, attributes[0], cmp.Compare)
	} else {
		d.Compounds, found = without(d.Compounds, attributes, slices.Compare)
	}
	return found
}

func (d *Definition) declaration() schema.Declaration {
	if d.Schema == nil {
		return schema.Declaration{}
	}
	return d.Schema.Declaration
}

func (d *Definition) redeclare(declaration schema.Declaration) error {
	s, err := declaration.Build()
	switch {
	case err != nil:
		return err
	case len(s.Options)+len(s.Fields) == 0:
		s = nil
	}
	d.Schema = s
	return nil
}

// Declare adds a field, in place of any that has its name.
func (d *Definition) Declare(words [][]byte) error {
	alone, err := schema.Declaration{}.WithFields(words)
	if err != nil {
		return err
	}
	d.DropField(alone.Fields[0].Name)
	declaration := d.declaration()
	declaration.FieldWords = append(slices.Clip(declaration.FieldWords), words)
	return d.redeclare(declaration)
}

// DropField reports whether there was one.
func (d *Definition) DropField(name []byte) (found bool) {
	f := d.Schema.Field(name)
	if f == nil {
		return false
	}
	declaration, at := d.declaration(), slices.Index(d.Schema.Fields, f)
	declaration.FieldWords = slices.Delete(slices.Clone(declaration.FieldWords), at, at+1)
	return d.redeclare(declaration) == nil
}

// SetLanguage picks the stemmer of the text fields.
func (d *Definition) SetLanguage(name []byte) error {
	declaration := d.declaration()
	declaration.Options = [][]byte{[]byte("LANGUAGE"), name}
	return d.redeclare(declaration)
}

// AddUnique also indexes the attribute.
func (d *Definition) AddUnique(attribute string) {
	d.Unique = with(d.Unique, attribute, cmp.Compare)
	d.AddIndex(attribute)
}

// DropUnique reports whether the attribute was. Its index stays.
func (d *Definition) DropUnique(attribute string) (found bool) {
	d.Unique, found = without(d.Unique, attribute, cmp.Compare)
	return found
}

// Refer adds or replaces an attribute's reference to a keyset, and indexes the attribute.
func (d *Definition) Refer(r Reference) {
	d.References = with(d.References, r, Reference.compare)
	d.AddIndex(r.Attribute)
}

// DropReference reports whether there was one. Its index stays.
func (d *Definition) DropReference(r Reference) (found bool) {
	d.References, found = without(d.References, r, Reference.compare)
	return found
}

// ReferencesTo lists the attributes that refer to a keyset.
func (d *Definition) ReferencesTo(keyset string) (attributes []string) {
	for _, r := range d.References {
		if r.Keyset == keyset {
			attributes = append(attributes, r.Attribute)
		}
	}
	return attributes
}

// Constraints is the part of d that limits what may be written, less what another definition has as well.
func (d *Definition) Constraints(beyond *Definition) (unique []string, references []Reference) {
	unique = slices.DeleteFunc(slices.Clone(d.Unique), func(attribute string) bool { return slices.Contains(beyond.Unique, attribute) })
	references = slices.DeleteFunc(slices.Clone(d.References), func(r Reference) bool { return !r.Constrains() || slices.Contains(beyond.References, r) })
	return unique, references
}

// Equal reports whether two definitions say the same.
func (d *Definition) Equal(other *Definition) bool { return slices.Equal(d.encode(), other.encode()) }

// Extends reports whether d keeps old's name, indexes, fields, references and journal.
func (d *Definition) Extends(old *Definition) bool {
	return d.Name == old.Name && d.JournalBytes >= old.JournalBytes && includes(d.Indexes, old.Indexes) && includes(d.References, old.References) &&
		d.Schema.Extends(old.Schema) &&
		!slices.ContainsFunc(old.Compounds, func(attributes []string) bool { return !new(*d).DropIndex(attributes...) })
}

func includes[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// Check holds a definition to the limits.
func (d *Definition) Check() error {
	switch {
	case d.IsSearchIndex():
		if len(d.Aliases) > MaxIndexes || slices.ContainsFunc(append([]string{d.Name}, d.Aliases...), func(name string) bool { return name == "" || len(name) > MaxNameBytes }) {
			return fmt.Errorf("a search index can have %d aliases, and each name must have 1 to %d bytes", MaxIndexes, MaxNameBytes)
		}
	case !pattern.IsName(d.Name) || len(d.Name) > MaxNameBytes:
		return fmt.Errorf("the keyset name '%.64s' must be 1 to %d letters, digits, _ and -", d.Name, MaxNameBytes)
	case len(d.Indexes)+len(d.Compounds) > MaxIndexes || len(d.References) > MaxIndexes:
		return fmt.Errorf("a keyset can have %d indexes and %[1]d references", MaxIndexes)
	}
	for _, attribute := range slices.Concat(d.Indexes, slices.Concat(d.Compounds...)) {
		if attribute == "" || len(attribute) > MaxNameBytes {
			return fmt.Errorf("the name of the indexed attribute '%.64s' must have 1 to %d bytes", attribute, MaxNameBytes)
		}
	}
	needed, references := d.Constraints(new(Definition))
	for _, r := range references {
		needed = append(needed, r.Attribute)
	}
	if at := slices.IndexFunc(needed, func(attribute string) bool { return !slices.Contains(d.Indexes, attribute) }); at >= 0 {
		return fmt.Errorf("a constraint needs the index on '%s'", needed[at])
	}
	return nil
}
