package search

import (
	"errors"
	"fmt"

	"gridis/command"
	"gridis/command/keyset"
	"gridis/query"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/resp"
	"gridis/store"
)

// errNotOwner is for a change that other users of the index would notice.
const errNotOwner resp.Error = "NOPERM only a user who may read and write all of an index's keys can change or drop it"

func create(c *command.Call) error {
	c.Reply.OK()
	return Create(c.Tx, &c.Tenant.Keysets, c.Args[0], c.Args[1:], nil)
}

// Create makes an index from the words of FT.CREATE that follow its name.
func Create(tx *store.Tx, keysets *query.Registry, name []byte, words, aliases [][]byte) error {
	_, free := keysets.Named(string(name))
	switch {
	case keysets.SearchIndex(string(name)) != nil:
		return resp.Error("Index already exists")
	case free == nil:
		return fmt.Errorf("'%.64s' is the name of a keyset", name)
	}
	d, err := Parse(name, words)
	if err != nil {
		return err
	}
	for _, alias := range aliases {
		d.AddAlias(string(alias))
	}
	return keysets.Define(tx, d)
}

// Parse reads the arguments of FT.CREATE. Its errors are those that hold in any tenant.
func Parse(name []byte, words [][]byte) (query.Definition, error) {
	if pattern.Is(name) {
		return query.Definition{}, errors.New("the name of an index cannot have < or *, which would make it a pattern")
	}
	s, err := schema.Parse(words)
	if err != nil {
		return query.Definition{}, err
	}
	d := query.Definition{Name: string(name), Pattern: pattern.OfPrefixes(s.Rule.Prefixes), Schema: s}
	return d, d.Check()
}

// findOwnIndex is findIndex for a change.
func findOwnIndex(c *command.Call, name []byte) (*query.Keyset, error) {
	k, err := findIndex(c, name)
	if err == nil && !mayAccessAll(c, k, command.Takes) {
		return nil, errNotOwner
	}
	return k, err
}

func alter(c *command.Call) error {
	k, err := findOwnIndex(c, c.Args[0])
	if err != nil {
		return err
	}
	o := command.ReadOptions(c.Args[1:])
	if !o.Accept("SCHEMA") || !o.Accept("ADD") {
		return errors.New("the index must be followed by SCHEMA ADD; SKIPINITIALSCAN is not supported")
	}
	d := k.Definition
	if d.Schema, err = d.Schema.WithFields(o.Rest()); err != nil {
		return err
	}
	c.Reply.OK()
	return c.Tenant.Keysets.Define(c.Tx, d)
}

func drop(c *command.Call) error {
	o := command.ReadOptions(c.Args[1:])
	deletes := o.Accept("DD")
	k, err := findOwnIndex(c, c.Args[0])
	switch {
	case o.More():
		return command.ErrSyntax
	case deletes && c.Nested(): // a cluster cannot change data and definitions together
		return errors.New("DD cannot be used in a transaction: delete the documents with KEYSET.DEL, and drop the index afterwards")
	case err != nil && err != errNotOwner:
		return errDropOfNothing
	case err == nil && deletes:
		_, err = keyset.Delete(c, []byte(k.Name), []byte("ALL"))
	}
	if err != nil {
		return err
	}
	c.Reply.OK()
	return c.Locked(store.AllShards, func() error {
		if k, err = findOwnIndex(c, []byte(k.Name)); err != nil {
			return err
		}
		return c.Tenant.Keysets.Drop(c.Tx, k)
	})
}

func addAlias(c *command.Call) error {
	if c.Tenant.Keysets.SearchIndex(string(c.Args[0])) != nil {
		return errAliasExists
	}
	return updateAlias(c)
}

func updateAlias(c *command.Call) error {
	alias := string(c.Args[0])
	k, err := findOwnIndex(c, c.Args[1])
	if err != nil {
		return err
	}
	d := k.Definition
	d.AddAlias(alias)
	switch holder := c.Tenant.Keysets.SearchIndex(alias); {
	case k.Name != string(c.Args[1]):
		return resp.Error("Unknown index name (or name is an alias itself)")
	case holder != nil && holder.Name == alias:
		return fmt.Errorf("'%.64s' is the name of an index", alias)
	case holder != nil && holder != k:
		err = d.Check()
		if err == nil {
			err = takeAlias(c, holder, alias)
		}
	}
	if err != nil {
		return err
	}
	c.Reply.OK()
	return c.Tenant.Keysets.Define(c.Tx, d)
}

func deleteAlias(c *command.Call) error {
	alias := string(c.Args[0])
	holder := c.Tenant.Keysets.SearchIndex(alias)
	if holder == nil || holder.Name == alias {
		return errNoAlias
	}
	c.Reply.OK()
	return takeAlias(c, holder, alias)
}

func takeAlias(c *command.Call, holder *query.Keyset, alias string) error {
	if !mayAccessAll(c, holder, command.Takes) {
		return errNotOwner
	}
	d := holder.Definition
	d.DropAlias(alias)
	return c.Tenant.Keysets.Define(c.Tx, d)
}
