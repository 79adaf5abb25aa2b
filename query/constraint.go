package query

import (
	"bytes"
	"fmt"
	"slices"

	"gridis/query/attribute"
	"gridis/query/pattern"
	"gridis/resp"
	"gridis/store"
	"gridis/store/pack"
)

// This file works out what a command's changes must be checked for.
//
// Nothing is stored for a constraint. The observer notes each constrained entry as it was. At the command's end, what
// has changed becomes obligations, and each of those is a query by an index, within the transaction: see command.Call.Enforce.
// A parent never expires and is never evicted, since neither can be refused.

// constrained is a keyset whose entries some constraint concerns.
type constrained struct {
	*Keyset
	required []Reference
	children []childKeyset
}

type childKeyset struct {
	Name string
	Reference
}

func constraintsOf(all []*Keyset) (list []constrained) {
	children := map[string][]childKeyset{}
	for _, k := range all {
		for _, r := range k.References {
			if r.Constrains() {
				children[r.Keyset] = append(children[r.Keyset], childKeyset{k.Name, r})
			}
		}
	}
	for _, k := range all {
		c := constrained{k, slices.DeleteFunc(slices.Clone(k.References), func(r Reference) bool { return !r.Required }), children[k.Name]}
		if len(k.Unique)+len(c.required)+len(c.children) > 0 {
			list = append(list, c)
		}
	}
	return list
}

func (r *Registry) constrained() []constrained {
	if c := r.catalog.Load(); c != nil {
		return c.constrained
	}
	return nil
}

// HasConstraints reports whether any keyset has.
func (r *Registry) HasConstraints() bool { return len(r.constrained()) > 0 }

// Constrains reports whether a change to some key of a pattern might break a constraint.
func (r *Registry) Constrains(p *pattern.Pattern) bool {
	return slices.ContainsFunc(r.constrained(), func(c constrained) bool { return c.Pattern.MayOverlap(p) })
}

// ConstrainsKey is Constrains for one key.
func (r *Registry) ConstrainsKey(key []byte) bool {
	return slices.ContainsFunc(r.constrained(), func(c constrained) bool { return c.Pattern.Includes(key) })
}

// IsParent reports whether a key is of a keyset that a constraint refers to.
func (r *Registry) IsParent(key []byte) bool {
	return slices.ContainsFunc(r.constrained(), func(c constrained) bool { return len(c.children) > 0 && c.Pattern.Includes(key) })
}

// checkParents refuses a definition that would leave some constraint's parents hard to find, or give them TTLs.
func (r *Registry) checkParents(d *Definition) error {
	all := slices.DeleteFunc(slices.Clone(r.All()), func(k *Keyset) bool { return k.Name == d.Name })
	all = append(all, &Keyset{Definition: *d})
	for _, c := range constraintsOf(all) {
		if len(c.children) == 0 {
			continue
		}
		if c.Pattern.HasStar() && len(c.Pattern.Attributes) == 1 {
			return fmt.Errorf("a constraint cannot refer to '%s', whose pattern's * lets several entries have one name", c.Name)
		}
		if c.Expiry.Milliseconds != 0 {
			return fmt.Errorf("a constraint refers to '%s', whose entries therefore cannot have an expiry policy", c.Name)
		}
	}
	return nil
}

// Duty is what an Obligation asks for.
type Duty uint8

// The duties.
const (
	BeUnique Duty = iota
	HaveParent
	HaveNoChildren
	DeleteChildren
)

// Rule is one constraint in one database, as it bears on a change.
type Rule struct {
	Duty Duty
	DB   int
	// Keyset has the constraint, on Attribute. Parents is the keyset that it refers to, if any.
	Keyset, Attribute, Parents string
}

// An Obligation holds an entry that has changed to a rule.
type Obligation struct {
	Rule
	Key []byte
	// Texts is its new values of the attribute, or if it is a parent that has gone, its names.
	Texts [][]byte
}

// Breach is a way to break a rule.
type Breach string

// The ways.
const (
	Duplicate  Breach = "has a value that another entry has"
	Orphan     Breach = "refers to a parent that does not exist"
	Parentless Breach = "lacks the attribute"
	Childed    Breach = "still has children"
	Mortal     Breach = "is a parent, so neither it nor its fields may expire"
	MortalLink Breach = "may not have fields that expire"
)

// Broken is the error for an entry that breaks the rule. It names no other entry, which the user may have no right to know of.
func (r Rule) Broken(key []byte, breach Breach) error {
	constraint := "UNIQUE " + r.Attribute
	if r.Parents != "" {
		constraint = "REFERENCE " + r.Attribute + " " + r.Parents
	}
	return resp.Error(fmt.Sprintf("CONSTRAINT %s of keyset '%s': '%.128s' %s", constraint, r.Keyset, key, breach))
}

func (o *observer) noteConstrained(c *catalog, e *store.Entry) {
	if o.unchecked.find(e) != nil {
		return
	}
	o.buffer = o.buffer[:0]
	for _, k := range c.constrained {
		if k.Pattern.Includes(e.Key()) {
			o.buffer = o.appendConstrained(o.buffer, k, e)
		}
	}
	if len(o.buffer) > 0 {
		o.unchecked.add(e, o.tx.Keep(o.buffer))
	}
}

// appendConstrained packs whether an entry exists, and then the values of each attribute that the keyset constrains.
func (o *observer) appendConstrained(dst []byte, k constrained, e *store.Entry) []byte {
	if !o.view.Show(k.Pattern, e) {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	for _, rule := range k.rules(e.DB()) {
		var texts []byte
		o.view.Any(attribute.Scope{}, []byte(rule.Attribute), func(text []byte) bool {
			texts = pack.Append(texts, text)
			return false
		})
		dst = pack.Append(dst, texts)
	}
	o.pace()
	return dst
}

// rules lists those that the keyset's own entries must keep to.
func (k constrained) rules(db int) (rules []Rule) {
	for _, name := range k.Unique {
		rules = append(rules, Rule{BeUnique, db, k.Name, name, ""})
	}
	for _, r := range k.required {
		rules = append(rules, Rule{HaveParent, db, k.Name, r.Attribute, r.Keyset})
	}
	return rules
}

// Unchecked reports whether a transaction has changed a constrained entry since Obligations was last called.
func (r *Registry) Unchecked(tx *store.Tx) bool {
	return r.HasConstraints() && len(observerOf(tx).unchecked.lines) > 0
}

// Obligations lists what those changes call for. It fails if an entry breaks a rule all by itself.
func (r *Registry) Obligations(tx *store.Tx) (all []Obligation, err error) {
	o := observerOf(tx)
	for e, noted := range o.unchecked.drain(tx) {
		before := *noted
		for _, k := range r.constrained() {
			if err == nil && k.Pattern.Includes(e.Key()) {
				all, before, err = o.appendObligations(all, k, e, before)
			}
		}
	}
	return all, err
}

// appendObligations takes what appendConstrained has packed for the keyset, and returns the rest.
func (o *observer) appendObligations(all []Obligation, k constrained, e *store.Entry, before []byte) (_ []Obligation, rest []byte, err error) {
	existed, exists, lifetime := before[0] == 1, o.view.Show(k.Pattern, e), lifetimeOf(e)
	before = before[1:]
	for _, rule := range k.rules(e.DB()) {
		var old []byte
		if existed {
			old, before = pack.Next(before)
		}
		if !exists {
			continue
		}
		texts := o.view.Texts(attribute.Scope{}, []byte(rule.Attribute))
		switch {
		case rule.Duty == HaveParent && texts == nil:
			return nil, nil, rule.Broken(e.Key(), Parentless)
		case rule.Duty == HaveParent && lifetime&FieldsExpire != 0:
			return nil, nil, rule.Broken(e.Key(), MortalLink)
		}
		texts = newTexts(o.tx, texts, old)
		if len(texts) > 0 {
			const checkBytes = 512 // what the query for one text takes
			o.tx.Borrow(checkBytes * len(texts))
			all = store.Append(o.tx, all, Obligation{rule, e.Key(), texts})
		}
	}
	for _, children := range k.children {
		rule := Rule{HaveNoChildren, e.DB(), children.Name, children.Attribute, k.Name}
		if children.OnDelete == Cascade {
			rule.Duty = DeleteChildren
		}
		if exists && lifetime != 0 {
			return nil, nil, rule.Broken(e.Key(), Mortal)
		}
		if existed && !exists {
			all = store.Append(o.tx, all, Obligation{rule, e.Key(), k.NamesOf(e.Key())})
		}
	}
	o.pace()
	return all, before, nil
}

// newTexts leaves out of some texts those that were there before.
func newTexts(tx *store.Tx, texts [][]byte, packedOld []byte) [][]byte {
	defer tx.Repay(tx.Borrowed())
	var old [][]byte
	for text := range pack.Items(packedOld) {
		old = store.Append(tx, old, text)
	}
	slices.SortFunc(old, bytes.Compare)
	return slices.DeleteFunc(texts, func(text []byte) bool {
		_, found := slices.BinarySearchFunc(old, text, bytes.Compare)
		return found
	})
}
