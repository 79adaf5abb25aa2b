package query

import (
	"cmp"
	"fmt"
	"slices"

	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/pattern"
	"gridis/store"
)

// ResolveHas evaluates the example's $has clauses, which must come before any other use of it.
// The entries that refer are those that readable admits. texts runs Texts over all shards, for each clause in turn.
func (s *Search) ResolveHas(r *Registry, readable func(key []byte) bool, texts func(inner *Search, name []byte) (Texts, error)) error {
	// The example keeps what every clause finds, so the limit is on their sum.
	found := 0
	return s.resolveHas(r, readable, func(inner *Search, name []byte) (Texts, error) {
		references, err := texts(inner, name)
		found += len(references)
		return references, cmp.Or(err, s.checkReferences(found))
	})
}

func (s *Search) checkReferences(found int) error {
	if found > s.MaxResults {
		return fmt.Errorf("$has or $parent finds more than %d references (query-max-results); narrow its example", s.MaxResults)
	}
	return nil
}

func (s *Search) resolveHas(r *Registry, readable func(key []byte) bool, texts func(inner *Search, name []byte) (Texts, error)) error {
	for _, has := range s.Example.Has {
		relatives, err := r.Named(has.Keyset)
		if err != nil {
			return err
		}
		inner := &Search{
			Tx: s.Tx, Caller: s.Caller, Registry: r, Visible: readable, ReadsAllUnder: s.ReadsAllUnder, MaxResults: s.MaxResults,
			Keyset: relatives, Example: has.Example,
		}
		resolve, children, parents := resolveChildren, relatives, s.Keyset
		if has.Parent {
			resolve, children, parents = resolveParents, s.Keyset, relatives
		}
		attributes, err := children.Links(parents)
		if err != nil {
			return err
		}
		if err := inner.resolveHas(r, readable, texts); err != nil {
			return err
		}
		if err := resolve(has, parents, attributes, func(name []byte) (Texts, error) { return texts(inner, name) }); err != nil {
			return err
		}
	}
	return nil
}

// resolveChildren resolves a $has, given the values that the matching children have for an attribute.
func resolveChildren(has *example.Has, parents *Keyset, attributes []string, texts func(name []byte) (Texts, error)) error {
	for _, attribute := range attributes {
		references, err := texts([]byte(attribute))
		if err != nil {
			return err
		}
		parents.admit(has, references)
	}
	return nil
}

// resolveParents is resolveChildren for a $parent.
func resolveParents(has *example.Has, parents *Keyset, attributes []string, texts func(name []byte) (Texts, error)) error {
	keys, err := texts(attribute.Key)
	names := Texts{}
	for key := range keys {
		for _, name := range parents.NamesOf([]byte(key)) {
			names[string(name)] = struct{}{}
		}
	}
	for _, name := range attributes {
		has.Admit([]byte(name), names)
	}
	return err
}

// Links lists the attributes by which the keyset refers to another. It fails if there are none that can.
func (k *Keyset) Links(parents *Keyset) (attributes []string, err error) {
	attributes = k.ReferencesTo(parents.Name)
	if attributes == nil {
		return nil, fmt.Errorf("the keyset '%s' needs a REFERENCE to '%s'", k, parents)
	}
	for _, name := range attributes {
		// The parents may have been made again, with another pattern.
		err = cmp.Or(err, checkReference(&k.Definition, name, &parents.Definition))
	}
	return attributes, err
}

// NamesOf lists the texts by which a child can refer to one of the keyset's keys.
func (d *Definition) NamesOf(key []byte) [][]byte {
	var bounds pattern.Bounds
	if len(d.Pattern.Attributes) == 1 && d.Pattern.Match(key, &bounds) {
		return [][]byte{key, d.Pattern.Text(key, &bounds, 0)}
	}
	return [][]byte{key}
}

// KeysNamed is the reverse. It misses those of a pattern that has one attribute and a star.
func (d *Definition) KeysNamed(name []byte) (keys [][]byte) {
	if d.Pattern.Includes(name) {
		keys = append(keys, name)
	}
	if len(d.Pattern.Attributes) != 1 {
		return keys
	}
	if key, err := d.Pattern.Build([][]byte{name}); err == nil {
		keys = append(keys, key)
	}
	return keys
}

// checkNewReferences checks those of d's references that its keyset does not have yet.
func (r *Registry) checkNewReferences(d *Definition) error {
	old, _ := r.Named(d.Name)
	for _, reference := range d.References {
		if old != nil && slices.Contains(old.References, reference) {
			continue
		}
		parents := d
		if reference.Keyset != d.Name {
			k, err := r.Named(reference.Keyset)
			if err != nil {
				return err
			}
			if k.IsSearchIndex() {
				return fmt.Errorf("a REFERENCE cannot be to the search index '%.64s'", k.Name)
			}
			parents = &k.Definition
		}
		if err := checkReference(d, reference.Attribute, parents); err != nil {
			return err
		}
	}
	return nil
}

// checkReference refuses an attribute of the children's key that could never name a parent.
func checkReference(children *Definition, name string, parents *Definition) error {
	at := children.Pattern.Find([]byte(name))
	if at < 0 || len(parents.Pattern.Attributes) == 1 || children.Pattern.Attributes[at].MayHoldKeyOf(parents.Pattern) {
		return nil
	}
	return fmt.Errorf("the REFERENCE to '%s' can never match: it takes a whole key such as '%.128s', which the key attribute '%s' cannot hold; "+
		"use a field, or an escaped or rest attribute", parents.Name, parents.Pattern, name)
}

// Texts is a set of attributes' values.
type Texts = map[string]struct{}

// TextsOf makes a set of a list.
func TextsOf[T string | []byte](list []T) Texts {
	set := make(Texts, len(list))
	for _, text := range list {
		set[string(text)] = struct{}{}
	}
	return set
}

// Texts is the values that the matches have for an attribute, as references. Sets merge by union.
func (s *Search) Texts(name []byte, shards store.Shards) (Texts, error) {
	return s.distinct(attribute.Named(name), shards, s.checkReferences)
}

// Distinct is the values that a reading gives for the matches.
func (s *Search) Distinct(reading attribute.Reading, shards store.Shards) (Texts, error) {
	return s.distinct(reading, shards, s.checkSize)
}

func (s *Search) distinct(reading attribute.Reading, shards store.Shards, check func(texts int) error) (Texts, error) {
	return planned(s, shards, func(p *Plan) (Texts, error) {
		texts := map[string]struct{}{}
		return texts, s.each(p, func() {
			reading.Any(&s.view, func(text []byte) bool {
				if _, seen := texts[string(text)]; !seen {
					s.Tx.Borrow(2 * (store.MapEntryBytes + len(text))) // for the keys or the list that will be made of it
					store.Remember(s.Tx, texts, text, struct{}{})
				}
				return false
			})
		}, func() error { return check(len(texts)) })
	})
}

// admit resolves a clause to the entries that references name: where it can as keys, which are then looked up directly.
func (k *Keyset) admit(has *example.Has, references map[string]struct{}) {
	switch p := k.Pattern; {
	case len(p.Attributes) != 1:
		has.Admit(attribute.Key, references)
	case p.HasStar():
		has.Admit(attribute.Key, references)
		has.Admit([]byte(p.Attributes[0].Name), references)
	default:
		keys := make(map[string]struct{}, len(references))
		for text := range references {
			for _, key := range k.KeysNamed([]byte(text)) {
				keys[string(key)] = struct{}{}
			}
		}
		has.Admit(attribute.Key, keys)
	}
}
