package keyset

import (
	"fmt"

	"gridis/command"
	"gridis/conf"
	"gridis/query"
	"gridis/query/pattern"
	"gridis/resp"
)

// policyNames is indexed by the uses that renew a TTL.
var policyNames = []string{0: "created", query.Writing: "modified", query.Reading: "accessed", query.Writing | query.Reading: "touched"}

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
	existing, missing := c.Tenant.Keysets.Named(d.Name)
	switch {
	case missing != nil:
		err = redefine(c, query.Definition{}, d)
	case !o.seen["NX"] && !existing.Equal(&d):
		err = fmt.Errorf("the keyset '%s' exists with another definition; use KEYSET.ALTER, or NX to leave it", d.Name)
	}
	c.Reply.OK()
	return err
}

func alter(c *command.Call) error {
	k, err := c.Tenant.Keysets.Named(string(c.Args[0]))
	if err != nil {
		return err
	}
	d, o := k.Definition, readOptions(c, 1)
	for o.More() {
		if !o.repeated("DROPINDEX") {
			readDefinition(c, o, &d)
		} else if attribute := o.value(); !d.DropIndex(string(attribute)) {
			o.Fail(fmt.Errorf("the keyset '%s' has no index on '%.64s'", d.Name, attribute))
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	c.Reply.OK()
	return redefine(c, k.Definition, d)
}

func redefine(c *command.Call, old, d query.Definition) error {
	if err := mayRedefine(c, old, d); err != nil {
		return err
	}
	return c.Tenant.Keysets.Define(c.Tx, d)
}

// mayRedefine checks the user's right to change a keyset from old to d. An expiry policy deletes other users'
// keys, and other users may rely on an index or a journal, so such changes need wide rights.
// The zero Definition stands for a keyset that does not exist.
func mayRedefine(c *command.Call, old, d query.Definition) error {
	switch {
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
	c.Tenant.Keysets.Drop(c.Tx, k)
	c.Reply.OK()
	return nil
}

// readDefinition takes one of the options that CREATE and ALTER share.
func readDefinition(c *command.Call, o *options, d *query.Definition) {
	switch {
	case o.repeated("INDEX"):
		d.AddIndex(string(o.value()))
	case o.repeated("REFERENCE"):
		r := query.Reference{Attribute: string(o.value()), Keyset: string(o.value())}
		if r.Keyset != d.Name {
			_, err := c.Tenant.Keysets.Named(r.Keyset)
			o.Fail(err)
		}
		if o.seen["REFERENCE "+r.Keyset] {
			o.Fail(fmt.Errorf("there can be only one REFERENCE to '%s'", r.Keyset))
		}
		o.see("REFERENCE " + r.Keyset)
		d.Refer(r)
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
