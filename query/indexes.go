package query

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gridis/query/schema"
	"gridis/store"
)

// This file is which indexes a keyset has.

// wantedIndexes starts with that of the members.
func (d *Definition) wantedIndexes() []*index {
	wanted := []*index{{}}
	for _, attribute := range d.Indexes {
		wanted = append(wanted, &index{name: []byte(attribute), attributes: [][]byte{[]byte(attribute)}})
	}
	for _, attributes := range d.Compounds {
		x := &index{name: []byte(strings.Join(attributes, ","))}
		for _, attribute := range attributes {
			x.attributes = append(x.attributes, []byte(attribute))
		}
		wanted = append(wanted, x)
	}
	if d.Schema != nil {
		wanted = append(wanted, indexesOf(d.Schema)...)
	}
	var membership []byte
	if d.IsSearchIndex() {
		membership = fmt.Appendf(nil, " %x", sha256.Sum256(d.Schema.Append(nil)))
	}
	for _, x := range wanted {
		x.pattern, x.schema = d.Pattern, d.Schema
		x.signature = fmt.Sprintf("%q %q %q %d", d.Pattern, x.name, x.attributes, d.Schema.Kind())
		if x.vectors == nil { // which take too long to build again, and so ignore the rest of the rule
			x.signature += string(membership)
		}
	}
	return wanted
}

// The names of the indexes that are of no one field.
const (
	textIndex     = "text"
	lengthIndex   = "text-length"
	failuresIndex = "failures"
)

func indexesOf(s *schema.Schema) (all []*index) {
	for _, f := range s.Fields {
		x := &index{name: fmt.Appendf(nil, "%s(%s)", strings.ToLower(f.Type.String()), f.Name), attributes: [][]byte{f.ID}, reading: f}
		if f.Type == schema.TypeVector {
			x.vectors = f
		}
		if f.Type != schema.TypeText && !f.Has(schema.NoIndex) {
			all = append(all, x)
		}
	}
	if t := &s.Text; len(t.Fields) > 0 {
		all = append(all,
			&index{name: []byte(textIndex), attributes: [][]byte{t.ID}, reading: t},
			&index{name: []byte(lengthIndex), attributes: [][]byte{lengthID(t)}, reading: schema.Length{Text: t}, sums: true})
	}
	if s.Rule != nil {
		all = append(all, &index{name: []byte(failuresIndex), holds: schema.Failed})
	}
	return all
}

func lengthID(t *schema.Text) []byte { return slices.Concat([]byte("$length"), t.ID) }

// giveIndexes gives k its indexes, taking what it can from old, and returns those left over.
func (r *Registry) giveIndexes(tx *store.Tx, k *Keyset, old []*index) (unused []*index) {
	unused = slices.Clone(old)
	for _, x := range k.wantedIndexes() {
		if at := slices.IndexFunc(unused, func(old *index) bool { return old.signature == x.signature }); at >= 0 {
			k.indexes = append(k.indexes, unused[at])
			unused = slices.Delete(unused, at, at+1)
			continue
		}
		for part := range tx.DBSlices() {
			x.shelfIn(part).building = true
			x.unbuilt.Or(1 << part.Shard)
		}
		r.unbuilt.Or(x.unbuilt.Load())
		k.indexes = append(k.indexes, x)
	}
	return unused
}
