package command

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"gridis/command/wire"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/store"
	"gridis/tenant/fence"
)

// This file holds a transaction's changes to the keysets' constraints, by queries within that transaction.

// Enforce carries out the cascades that the changes so far call for, and fails if any constraint is then broken.
// unchecked gives the shards that have changes which it has yet to see.
func (c *Call) Enforce(unchecked func() store.Shards) error {
	var checks []query.Obligation
	for shards := unchecked(); shards != 0; shards = unchecked() {
		var needs fence.Footprint
		needs.AddShards(shards)
		parts, err := listObligations.gather(c, struct{}{}, needs)
		if err != nil {
			return err
		}
		for rule, obligations := range byRule(slices.Concat(parts...)) {
			if rule.Duty != query.DeleteChildren {
				checks = append(checks, obligations...)
			} else if _, err := deleteChildren.Gather(c, probeFor(rule, obligations), store.AllShards); err != nil {
				return err
			}
		}
	}
	for rule, obligations := range byRule(checks) {
		if err := c.check(rule, obligations); err != nil {
			return err
		}
	}
	return nil
}

// byRule keeps the order in which the rules first come, so that the same fault gives the same error.
func byRule(all []query.Obligation) iter.Seq2[query.Rule, []query.Obligation] {
	return func(yield func(query.Rule, []query.Obligation) bool) {
		var rules []query.Rule
		groups := map[query.Rule][]query.Obligation{}
		for _, o := range all {
			if groups[o.Rule] == nil {
				rules = append(rules, o.Rule)
			}
			groups[o.Rule] = append(groups[o.Rule], o)
		}
		for _, rule := range rules {
			if !yield(rule, groups[rule]) {
				return
			}
		}
	}
}

func (c *Call) check(rule query.Rule, obligations []query.Obligation) error {
	holders, err := c.countHolders(rule, obligations)
	if err != nil {
		return err
	}
	for _, o := range obligations {
		for _, text := range o.Texts {
			switch n := holders[string(text)]; {
			case rule.Duty == query.BeUnique && n > 1:
				return rule.Broken(o.Key, query.Duplicate)
			case rule.Duty == query.HaveParent && n == 0:
				return rule.Broken(o.Key, query.Orphan)
			case rule.Duty == query.HaveNoChildren && n > 0:
				return rule.Broken(o.Key, query.Childed)
			}
		}
	}
	return nil
}

// countHolders counts, for each of the obligations' texts, the entries that have it, or the parents that answer to it.
func (c *Call) countHolders(rule query.Rule, obligations []query.Obligation) (map[string]int, error) {
	p, needs := probeFor(rule, obligations), fence.Footprint{Whole: store.AllShards}
	textsOf := func(row query.Row) [][]byte { return row.Links }
	switch rule.Duty {
	case query.HaveParent:
		parents, err := c.Tenant.Keysets.Named(rule.Parents)
		if err != nil {
			return nil, err
		}
		names := p.Texts
		p = probe{DB: rule.DB, Keyset: rule.Parents, Attribute: attribute.Key}
		for _, name := range names {
			p.Texts = append(p.Texts, parents.KeysNamed(name)...)
		}
		needs, textsOf = fence.Around(p.Texts...), func(row query.Row) [][]byte { return parents.NamesOf(row.Key) }
	case query.HaveNoChildren:
		p.Limit = 1
	default:
	}
	parts, err := findHolders.gather(c, p, needs)
	holders := map[string]int{}
	for _, row := range slices.Concat(parts...) {
		texts := textsOf(row)
		slices.SortFunc(texts, bytes.Compare)
		for _, text := range slices.CompactFunc(texts, bytes.Equal) {
			holders[string(text)]++
		}
	}
	return holders, err
}

// A probe is a query for the entries whose attribute has one of some texts. It sees every key, whoever the user is.
type probe struct {
	DB        int
	Keyset    string
	Attribute []byte
	Texts     [][]byte
	Limit     int
}

func probeFor(rule query.Rule, obligations []query.Obligation) probe {
	p := probe{DB: rule.DB, Keyset: rule.Keyset, Attribute: []byte(rule.Attribute)}
	for _, o := range obligations {
		p.Texts = append(p.Texts, o.Texts...)
	}
	return p
}

// uninterruptible is a query.Caller that goes on after its client has gone, as the write that it checks does.
type uninterruptible struct{ *Call }

func (uninterruptible) Abandoned() bool { return false }

// SearchAll returns a search of a keyset that no ACL and no limit on results holds back.
func (c *Call) SearchAll(k *query.Keyset, e *example.Example) *query.Search {
	return &query.Search{
		Tx: c.Tx, Caller: uninterruptible{c}, Registry: &c.Tenant.Keysets, Keyset: k, Example: e, MaxResults: math.MaxInt,
		Visible: func([]byte) bool { return true }, ReadsAllUnder: func(string) bool { return true },
	}
}

// probing turns a method of query.Search into the function of a Part.
func probing[Out any](method func(*query.Search, store.Shards) (Out, error)) PartFunc[probe, Out] {
	return func(c *Call, p probe, shards store.Shards) (out Out, err error) {
		k, err := c.Tenant.Keysets.Named(p.Keyset)
		if err != nil {
			return out, err
		}
		defer c.Tx.Select(c.Tx.DB())
		c.Tx.Select(p.DB)
		s := c.SearchAll(k, example.Among(p.Attribute, query.TextsOf(p.Texts)))
		s.Link, s.Limit = p.Attribute, p.Limit
		return method(s, shards)
	}
}

var (
	findHolders    = NewPart("constraint.find", probeFormat, wire.Slice(RowFormat), probing((*query.Search).Find))
	deleteChildren = NewWritingPart("constraint.cascade", probeFormat, wire.Int, probing((*query.Search).Delete))

	listObligations = NewPart("constraint.list", wire.Nothing, wire.Slice(obligationFormat),
		func(c *Call, _ struct{}, _ store.Shards) ([]query.Obligation, error) {
			return c.Tenant.Keysets.Obligations(c.Tx)
		})
)

func probeFormat(c *wire.Coder, p *probe) {
	wire.Int(c, &p.DB)
	wire.Text(c, &p.Keyset)
	wire.Bytes(c, &p.Attribute)
	wire.List(c, &p.Texts)
	wire.Int(c, &p.Limit)
}

func obligationFormat(c *wire.Coder, o *query.Obligation) {
	wire.Int(c, &o.Duty)
	wire.Int(c, &o.DB)
	wire.Text(c, &o.Keyset)
	wire.Text(c, &o.Attribute)
	wire.Text(c, &o.Parents)
	wire.Bytes(c, &o.Key)
	wire.List(c, &o.Texts)
}
