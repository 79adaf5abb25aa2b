package query

import (
	"cmp"
	"fmt"
	"slices"

	"gridis/query/pattern"
	"gridis/store/codec"
)

// The limits of definitions. Every write pays a little for each keyset that has indexes, a policy or listeners.
const (
	MaxKeysets   = 1024
	MaxIndexes   = 64 // of one keyset, and as many references
	MaxNameBytes = 256
)

// Definition is what is stored of a keyset.
type Definition struct {
	Name       string
	Pattern    *pattern.Pattern
	Indexes    []string    // attributes, in order
	References []Reference // in the order of their keysets
	Expiry     Policy
	// JournalBytes is the size of the journal of its events, or 0 for none.
	JournalBytes int
}

// Reference says that an attribute holds the key, or the only key attribute, of an entry of a keyset.
type Reference struct{ Attribute, Keyset string }

// Keyset never changes: altering one makes another. One that is only a pattern has no name.
type Keyset struct {
	Definition
	indexes []*index // as in Indexes
}

// String is the name, or else the pattern.
func (k *Keyset) String() string { return cmp.Or(k.Name, k.Pattern.String()) }

func (k *Keyset) bytes() int64 {
	const keysetBytes, indexBytes, referenceBytes = 512, 128, 64
	bytes := keysetBytes + len(k.Name) + 3*len(k.Pattern.String())
	for _, attribute := range k.Indexes {
		bytes += indexBytes + 2*len(attribute)
	}
	for _, r := range k.References {
		bytes += referenceBytes + len(r.Attribute) + len(r.Keyset)
	}
	return int64(bytes)
}

// AddIndex indexes an attribute, unless it is already. Like the other changes, it leaves copies of d as they are.
func (d *Definition) AddIndex(attribute string) {
	if at, found := slices.BinarySearch(d.Indexes, attribute); !found {
		d.Indexes = slices.Insert(slices.Clip(d.Indexes), at, attribute)
	}
}

// DropIndex reports whether the attribute had one.
func (d *Definition) DropIndex(attribute string) bool {
	at, found := slices.BinarySearch(d.Indexes, attribute)
	if found {
		d.Indexes = slices.Concat(d.Indexes[:at], d.Indexes[at+1:])
	}
	return found
}

// Refer sets the one reference to a keyset, and indexes its attribute.
func (d *Definition) Refer(r Reference) {
	d.References = append(slices.DeleteFunc(slices.Clone(d.References), func(old Reference) bool { return old.Keyset == r.Keyset }), r)
	slices.SortFunc(d.References, func(a, b Reference) int { return cmp.Compare(a.Keyset, b.Keyset) })
	d.AddIndex(r.Attribute)
}

// ReferenceTo returns the attribute that refers to a keyset.
func (d *Definition) ReferenceTo(keyset string) (attribute string, found bool) {
	for _, r := range d.References {
		if r.Keyset == keyset {
			return r.Attribute, true
		}
	}
	return "", false
}

// Equal reports whether two definitions say the same.
func (d *Definition) Equal(other *Definition) bool { return slices.Equal(d.encode(), other.encode()) }

// Extends reports whether d keeps old's name, indexes, references and journal.
func (d *Definition) Extends(old *Definition) bool {
	return d.Name == old.Name && d.JournalBytes >= old.JournalBytes && includes(d.Indexes, old.Indexes) && includes(d.References, old.References)
}

func includes[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// Check holds a definition to the limits.
func (d *Definition) Check() error {
	switch {
	case !pattern.IsName(d.Name) || len(d.Name) > MaxNameBytes:
		return fmt.Errorf("the keyset name '%.64s' must be 1 to %d letters, digits, _ and -", d.Name, MaxNameBytes)
	case len(d.Indexes) > MaxIndexes || len(d.References) > MaxIndexes:
		return fmt.Errorf("a keyset can have %d indexes and %[1]d references", MaxIndexes)
	}
	for _, attribute := range d.Indexes {
		if attribute == "" || len(attribute) > MaxNameBytes {
			return fmt.Errorf("the name of the indexed attribute '%.64s' must have 1 to %d bytes", attribute, MaxNameBytes)
		}
	}
	return nil
}

func (d *Definition) encode() []byte {
	r := codec.Record(nil).Text(d.Pattern.String()).Int(int64(len(d.Indexes)))
	for _, attribute := range d.Indexes {
		r = r.Text(attribute)
	}
	r = r.Int(int64(len(d.References)))
	for _, reference := range d.References {
		r = r.Text(reference.Attribute).Text(reference.Keyset)
	}
	return r.Int(int64(d.Expiry.RenewedBy)).Int(d.Expiry.Milliseconds).Int(int64(d.JournalBytes))
}

func decodeDefinition(name string, record []byte) (d Definition, err error) {
	r := codec.Read(record)
	d.Name = name
	source := r.Text()
	for n := r.Int(); n > 0 && r.Err() == nil; n-- {
		d.Indexes = append(d.Indexes, r.Text())
	}
	for n := r.Int(); n > 0 && r.Err() == nil; n-- {
		d.References = append(d.References, Reference{r.Text(), r.Text()})
	}
	d.Expiry, d.JournalBytes = Policy{Use(r.Int()), r.Int()}, int(r.Int())
	if err = r.Err(); err == nil {
		d.Pattern, err = pattern.Parse(source)
	}
	return d, err
}
