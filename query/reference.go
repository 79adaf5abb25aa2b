package query

import (
	"cmp"
	"fmt"
	"slices"

	"gridis/query/attribute"
	"gridis/query/example"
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
		return fmt.Errorf("$has finds more than %d references (query-max-results); narrow its example", s.MaxResults)
	}
	return nil
}

func (s *Search) resolveHas(r *Registry, readable func(key []byte) bool, texts func(inner *Search, name []byte) (Texts, error)) error {
	for _, has := range s.Example.Has {
		children, err := r.Named(has.Keyset)
		if err != nil {
			return err
		}
		name, refers := children.ReferenceTo(s.Keyset.Name)
		if !refers {
			return fmt.Errorf("$has needs the keyset '%s' to have a REFERENCE to '%s'", children.Name, s.Keyset)
		}
		if err := checkReference(&children.Definition, name, &s.Keyset.Definition); err != nil {
			return err // the parents have been made again, with another pattern
		}
		inner := &Search{
			Tx: s.Tx, Caller: s.Caller, Visible: readable, ReadsAllUnder: s.ReadsAllUnder, MaxResults: s.MaxResults,
			Keyset: children, Example: has.Example,
		}
		if err := inner.resolveHas(r, readable, texts); err != nil {
			return err
		}
		references, err := texts(inner, []byte(name))
		if err != nil {
			return err
		}
		s.Keyset.admit(has, references)
	}
	return nil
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
		"use a field, or a rest attribute", parents.Name, parents.Pattern, name)
}

// Texts is a set of attributes' values.
type Texts = map[string]struct{}

// Texts is the values that the matches have for an attribute. Sets merge by union.
func (s *Search) Texts(name []byte, shards store.Shards) (Texts, error) {
	return planned(s, shards, func(p *Plan) (Texts, error) {
		texts := map[string]struct{}{}
		return texts, s.each(p, func() {
			s.view.Any(attribute.Scope{}, name, func(text []byte) bool {
				if _, seen := texts[string(text)]; !seen {
					s.Tx.Borrow(2 * (store.MapEntryBytes + len(text))) // for the keys that admit makes of it
					store.Remember(s.Tx, texts, text, struct{}{})
				}
				return false
			})
		}, func() error { return s.checkReferences(len(texts)) })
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
			if p.Includes([]byte(text)) {
				keys[text] = struct{}{}
			}
			if key, err := p.Build([][]byte{[]byte(text)}); err == nil {
				keys[string(key)] = struct{}{}
			}
		}
		has.Admit(attribute.Key, keys)
	}
}
