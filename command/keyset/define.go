package keyset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gridis/command"
	"gridis/conf"
	"gridis/query"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/resp"
	"gridis/store"
)

// policyNames is indexed by the uses that renew a TTL.
var policyNames = []string{0: "created", query.Writing: "modified", query.Reading: "accessed", query.Writing | query.Reading: "touched"}

var onDeleteNames = []string{query.Nothing: "", query.Cascade: "cascade", query.Restrict: "restrict"}

func create(c *command.Call) error {
	p, err := pattern.Parse(string(c.Args[1]))
	if err != nil {
		return err
	}
	d, o := query.Definition{Name: string(c.Args[0]), Pattern: p}, readOptions(c, 2)
	for o.More() {
		if !o.once("NX") {
			readDefinition(c, o, &d)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	return redefine(c, func() (old, _ query.Definition, _ error) {
		existing, missing := c.Tenant.Keysets.Named(d.Name)
		switch {
		case missing != nil:
			return old, d, nil
		case !o.seen["NX"] && !existing.Equal(&d):
			return old, d, fmt.Errorf("the keyset '%s' exists with another definition; use KEYSET.ALTER, or NX to leave it", d.Name)
		}
		return existing.Definition, existing.Definition, nil
	})
}

func alter(c *command.Call) error {
	return redefine(c, func() (old, d query.Definition, _ error) {
		k, err := c.Tenant.Keysets.Named(string(c.Args[0]))
		if err != nil {
			return old, d, err
		}
		if k.IsSearchIndex() {
			return old, d, fmt.Errorf("'%.64s' is a search index: use FT.ALTER", k.Name)
		}
		d, o := k.Definition, readOptions(c, 1)
		for o.More() {
			if !readRemoval(o, &d) {
				readDefinition(c, o, &d)
			}
		}
		return k.Definition, d, o.Err()
	})
}

// redefine changes a keyset as plan says, which gives the zero Definition for one that does not exist yet.
//
// A new constraint is checked against the data before it is defined. That is no snapshot, so it is checked once
// more when every write is being held to it, and is taken back if one has broken it meanwhile.
func redefine(c *command.Call, plan func() (old, d query.Definition, err error)) error {
	old, d, err := plan()
	if err == nil {
		err = cmp.Or(mayRedefine(c, old, d), c.Tenant.Keysets.Check(&d))
	}
	if err == nil {
		err = validate(c, &old, &d)
	}
	if err != nil {
		return err
	}
	err = c.Locked(store.AllShards, func() error {
		if old, d, err = plan(); err != nil || old.Pattern != nil && old.Equal(&d) {
			return err
		}
		if err := mayRedefine(c, old, d); err != nil {
			return err
		}
		return c.Tenant.Keysets.Define(c.Tx, d)
	})
	c.Reply.OK()
	if unique, references := d.Constraints(&old); err != nil || c.Nested() || len(unique)+len(references) == 0 {
		return err
	}
	if err = c.AwaitDefinitions(); err == nil {
		err = validate(c, &old, &d)
	}
	if err != nil {
		return cmp.Or(c.Locked(store.AllShards, func() error { return revert(c, old, d) }), err)
	}
	return nil
}

// revert undoes a change from old to d, unless another has followed it.
func revert(c *command.Call, old, d query.Definition) error {
	switch k, _ := c.Tenant.Keysets.Named(d.Name); {
	case k == nil || !k.Equal(&d):
		return nil
	case old.Pattern == nil:
		return c.Tenant.Keysets.Drop(c.Tx, k)
	}
	return c.Tenant.Keysets.Define(c.Tx, old)
}

// mayRedefine checks the user's right to change a keyset from old to d. An expiry policy or a cascade deletes other users'
// keys, and other users may rely on an index or a journal, so such changes need wide rights.
// The zero Definition stands for a keyset that does not exist.
func mayRedefine(c *command.Call, old, d query.Definition) error {
	newUnique, newReferences := d.Constraints(&old)
	oldUnique, oldReferences := old.Constraints(&d)
	switch {
	case len(newUnique)+len(newReferences) > 0 && c.Tenant.Upstream.Source() != nil:
		return errors.New("a tenant that follows another server can have no constraints, which its source would not keep")
	case len(newUnique)+len(newReferences)+len(oldUnique)+len(oldReferences) > 0 && !c.MayAccessEveryKey(command.Takes):
		return resp.Error("NOPERM only a user who may read and write every key can change a constraint")
	case d.Expiry != old.Expiry && !c.MayAccessEveryKey(command.Takes):
		return resp.Error("NOPERM only a user who may read and write every key can change an expiry policy")
	case old.Pattern != nil && !d.Extends(&old) && !c.MayAccessKeysUnder(old.Pattern.Prefix(), command.Takes):
		return resp.Error("NOPERM only a user who may read and write the whole keyset can drop it, or take away from its definition")
	}
	return nil
}

func drop(c *command.Call) error {
	k, err := c.Tenant.Keysets.Named(string(c.Args[0]))
	if err != nil {
		return err
	}
	if err := mayRedefine(c, k.Definition, query.Definition{}); err != nil {
		return err
	}
	c.Reply.OK()
	return c.Tenant.Keysets.Drop(c.Tx, k)
}

// readDefinition takes one of the options that CREATE and ALTER share.
func readDefinition(c *command.Call, o *options, d *query.Definition) {
	switch {
	case o.repeated("INDEX"):
		d.AddIndex(string(o.value()))
	case o.repeated("COMPOUND"):
		d.AddIndex(readCompound(o)...)
	case o.repeated("UNIQUE"):
		d.AddUnique(string(o.value()))
	case o.repeated("REFERENCE"):
		r := readReference(o)
		if r.Keyset != d.Name {
			_, err := c.Tenant.Keysets.Named(r.Keyset)
			o.Fail(err)
		}
		d.Refer(r)
	case o.repeated("FIELD"):
		words, _, err := schema.CutField(o.Rest())
		for range words {
			o.Next()
		}
		o.Fail(cmp.Or(err, d.Declare(words)))
	case o.once("LANGUAGE"):
		o.Fail(d.SetLanguage(o.value()))
	case o.once("EXPIRY"):
		d.Expiry = readPolicy(o)
	case o.once("JOURNAL"):
		text := o.value()
		size, err := conf.ParseSize(string(text))
		d.JournalBytes = size
		if err != nil {
			o.Fail(fmt.Errorf("JOURNAL takes a size such as 16mb, not '%.64s'", text))
		}
	default:
		o.unknown()
	}
	o.Fail(d.Check())
}

// readRemoval takes one of the options that only ALTER has, if that comes next.
func readRemoval(o *options, d *query.Definition) (read bool) {
	var what string
	var found bool
	switch {
	case o.repeated("DROPINDEX"):
		attribute := string(o.value())
		what, found = fmt.Sprintf("index on '%.64s'", attribute), d.DropIndex(attribute)
	case o.repeated("DROPCOMPOUND"):
		attributes := readCompound(o)
		what, found = fmt.Sprintf("index on '%.128s'", strings.Join(attributes, ",")), d.DropIndex(attributes...)
	case o.repeated("DROPUNIQUE"):
		attribute := string(o.value())
		what, found = fmt.Sprintf("UNIQUE %.64s", attribute), d.DropUnique(attribute)
	case o.repeated("DROPFIELD"):
		name := o.value()
		what, found = fmt.Sprintf("FIELD %.64s", name), d.DropField(name)
	case o.repeated("DROPREFERENCE"):
		r := query.Reference{Attribute: string(o.value()), Keyset: string(o.value())}
		what, found = fmt.Sprintf("REFERENCE %.64s %.64s", r.Attribute, r.Keyset), d.DropReference(r)
	default:
		return false
	}
	if !found {
		o.Fail(fmt.Errorf("the keyset '%s' has no %s", d.Name, what))
	}
	return true
}

func readCompound(o *options) (attributes []string) {
	for range o.between(2, query.MaxCompound) {
		attribute := string(o.value())
		if slices.Contains(attributes, attribute) {
			o.Fail(fmt.Errorf("%s has '%.64s' twice", o.current, attribute))
		}
		attributes = append(attributes, attribute)
	}
	return attributes
}

func readReference(o *options) query.Reference {
	r := query.Reference{Attribute: string(o.value()), Keyset: string(o.value())}
	r.Required = o.Accept("REQUIRED")
	if o.repeated("ONDELETE") {
		choice := slices.IndexFunc(onDeleteNames[1:], o.Accept)
		r.OnDelete = query.OnDelete(1 + choice)
		if choice < 0 {
			o.Fail(fmt.Errorf("ONDELETE takes CASCADE or RESTRICT, not '%.64s'", o.value()))
		}
	}
	r.Required = r.Required || o.Accept("REQUIRED")
	if r.Required && r.OnDelete == query.Nothing {
		r.OnDelete = query.Restrict
	}
	return r
}

func readPolicy(o *options) query.Policy {
	if o.Accept("NONE") {
		return query.Policy{}
	}
	for uses, name := range policyNames {
		if o.Accept(name) {
			return query.Policy{RenewedBy: query.Use(uses), Milliseconds: o.milliseconds()}
		}
	}
	o.Fail(fmt.Errorf("EXPIRY takes CREATED, MODIFIED, ACCESSED, TOUCHED or NONE, not '%.64s'", o.value()))
	return query.Policy{}
}
