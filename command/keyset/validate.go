package keyset

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/store"
)

// This file checks a new constraint against the entries that exist, in every database.

// A survey asks for all the keys of a pattern, with their values of one attribute.
type survey struct {
	Pattern   string
	Attribute []byte
}

// A census is what a survey has found in one database.
type census struct {
	DB   int
	Rows []query.Row
}

var takeCensus = command.NewPart("keyset.census", surveyFormat, wire.Slice(censusFormat), func(c *command.Call, s survey, shards store.Shards) (all []census, err error) {
	k, err := c.Tenant.Keysets.Resolve([]byte(s.Pattern))
	if err != nil {
		return nil, err
	}
	databases := map[int]bool{}
	err = c.Locked(shards, func() error {
		for part := range c.Tx.DBSlices() {
			databases[part.DB] = true
		}
		return nil
	})
	defer c.Tx.Select(c.Tx.DB())
	for db := range databases {
		if err != nil {
			break
		}
		c.Tx.Select(db)
		search, n := c.SearchAll(k, example.Everything()), census{DB: db}
		search.Link = s.Attribute
		n.Rows, err = search.Find(shards)
		all = append(all, n)
	}
	return all, err
})

// entriesOf lists a keyset's entries in each database, by key.
func entriesOf(c *command.Call, d *query.Definition, name []byte) (map[int][]query.Row, error) {
	parts, err := takeCensus.Gather(c, survey{d.Pattern.String(), name}, store.AllShards)
	byDB := map[int][]query.Row{}
	for _, n := range slices.Concat(parts...) {
		byDB[n.DB] = append(byDB[n.DB], n.Rows...)
	}
	for _, rows := range byDB {
		slices.SortFunc(rows, func(a, b query.Row) int { return bytes.Compare(a.Key, b.Key) })
	}
	return byDB, err
}

// validate checks the constraints that d has, and old has not.
func validate(c *command.Call, old, d *query.Definition) (err error) {
	unique, references := d.Constraints(old)
	if len(unique)+len(references) > 0 && !c.Coordinates() && c.Serves() != store.AllShards {
		return errors.New("in a cluster, a constraint cannot be added within MULTI")
	}
	defer c.Tx.Repay(c.Tx.Borrowed())
	for i := 0; i < len(unique) && err == nil; i++ {
		err = validateUnique(c, d, unique[i])
	}
	for i := 0; i < len(references) && err == nil; i++ {
		err = validateReference(c, d, references[i])
	}
	return err
}

func validateUnique(c *command.Call, d *query.Definition, name string) error {
	entries, err := entriesOf(c, d, []byte(name))
	for _, db := range slices.Sorted(maps.Keys(entries)) {
		holders := map[string][]byte{}
		for _, row := range entries[db] {
			for _, text := range row.Links {
				if holder, held := holders[string(text)]; held && !bytes.Equal(holder, row.Key) {
					return query.Rule{Keyset: d.Name, Attribute: name}.Broken(row.Key, query.Duplicate)
				}
				store.Remember(c.Tx, holders, text, row.Key)
			}
		}
	}
	return err
}

func validateReference(c *command.Call, d *query.Definition, r query.Reference) error {
	rule, family := query.Rule{Keyset: d.Name, Attribute: r.Attribute, Parents: r.Keyset}, d
	if k, err := c.Tenant.Keysets.Named(r.Keyset); err == nil && r.Keyset != d.Name {
		family = &k.Definition
	}
	parents, err := entriesOf(c, family, attribute.Key)
	if err != nil {
		return err
	}
	names := map[int]query.Texts{}
	for db, rows := range parents {
		names[db] = query.Texts{}
		for _, row := range rows {
			if row.Lifetime != 0 {
				return rule.Broken(row.Key, query.Mortal)
			}
			for _, name := range family.NamesOf(row.Key) {
				store.Remember(c.Tx, names[db], name, struct{}{})
			}
		}
	}
	if !r.Required {
		return nil
	}
	children, err := entriesOf(c, d, []byte(r.Attribute))
	for _, db := range slices.Sorted(maps.Keys(children)) {
		for _, row := range children[db] {
			if breach := breachBy(row, names[db]); breach != "" {
				return rule.Broken(row.Key, breach)
			}
		}
	}
	return err
}

// breachBy is "" for a child that keeps to a required reference.
func breachBy(child query.Row, parents query.Texts) query.Breach {
	isOrphan := func(name []byte) bool {
		_, exists := parents[string(name)]
		return !exists
	}
	switch {
	case len(child.Links) == 0:
		return query.Parentless
	case child.Lifetime&query.FieldsExpire != 0:
		return query.MortalLink
	case slices.ContainsFunc(child.Links, isOrphan):
		return query.Orphan
	}
	return ""
}
