package query

import (
	"cmp"

	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/store/codec"
)

// This file is a Definition as it is stored. Format 1 ends after the journal's size.

func appendTexts(r codec.Record, texts []string) codec.Record {
	r = r.Int(int64(len(texts)))
	for _, text := range texts {
		r = r.Text(text)
	}
	return r
}

func readTexts(r *codec.Reader) (texts []string) {
	for n := r.Int(); n > 0 && r.Err() == nil; n-- {
		texts = append(texts, r.Text())
	}
	return texts
}

func (d *Definition) encode() []byte {
	r := appendTexts(codec.Record(nil).Text(d.Pattern.String()), d.Indexes).Int(int64(len(d.References)))
	for _, reference := range d.References {
		r = r.Text(reference.Attribute).Text(reference.Keyset)
	}
	r = r.Int(int64(d.Expiry.RenewedBy)).Int(d.Expiry.Milliseconds).Int(int64(d.JournalBytes))
	for _, reference := range d.References {
		r = r.Bool(reference.Required).Int(int64(reference.OnDelete))
	}
	r = appendTexts(r, d.Unique).Int(int64(len(d.Compounds)))
	for _, attributes := range d.Compounds {
		r = appendTexts(r, attributes)
	}
	if d.Schema != nil {
		r = appendTexts(d.Schema.Append(r), d.Aliases)
	}
	return r
}

func decodeDefinition(name string, record []byte) (d Definition, err error) {
	r := codec.Read(record)
	source := r.Text()
	d.Name, d.Indexes = name, readTexts(&r)
	for n := r.Int(); n > 0 && r.Err() == nil; n-- {
		d.References = append(d.References, Reference{Attribute: r.Text(), Keyset: r.Text()})
	}
	d.Expiry, d.JournalBytes = Policy{Use(r.Int()), r.Int()}, int(r.Int())
	if len(r.Rest()) > 0 {
		for i := range d.References {
			d.References[i].Required, d.References[i].OnDelete = r.Bool(), OnDelete(r.Int())
		}
		d.Unique = readTexts(&r)
		for n := r.Int(); n > 0 && r.Err() == nil; n-- {
			d.Compounds = append(d.Compounds, readTexts(&r))
		}
	}
	if len(r.Rest()) > 0 {
		d.Schema, err = schema.ReadDeclaration(&r).Build()
		d.Aliases = readTexts(&r)
	}
	switch {
	case r.Err() != nil || err != nil:
		return d, cmp.Or(r.Err(), err)
	case d.IsSearchIndex():
		d.Pattern = pattern.OfPrefixes(d.Schema.Rule.Prefixes)
		return d, nil
	}
	d.Pattern, err = pattern.Parse(source)
	return d, err
}
