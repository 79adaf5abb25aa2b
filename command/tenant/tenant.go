// Package tenant is the commands that manage tenants.
package tenant

import (
	"cmp"
	"fmt"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

const (
	asks    = command.Admin | command.NoScript
	manages = asks | command.Operator
	options = "MAXMEMORY size|POLICY policy|MAXCLIENTS count|MAXOPS per-second|PLACEMENT (AUTO|WHOLE|SPREAD)|NEARCACHE size"
)

// Family declares the commands.
var Family = command.Family{Name: "tenant", Category: "tenant", Commands: []command.Spec{
	{Name: "TENANT.CREATE", Syntax: "name PASSWORD password [" + options + "]...", Run: create,
		Flags: manages | command.Defines | command.Secret, Public: isName, Scope: command.ScopeTenant,
		Summary: "Makes a tenant, whose name and password are then a login."},
	{Name: "TENANT.SET", Syntax: "name (PASSWORD password|" + options + "|FOLLOW (url|NONE))...", Run: set,
		Flags: manages | command.Defines | command.Secret, Public: isName, Scope: command.ScopeTenant,
		Summary: "Changes a tenant's password or limits, or the Redis that it follows: all that are given, or none."},
	{Name: "TENANT.DROP", Syntax: "name", Run: drop, Flags: manages | command.Defines, Scope: command.ScopeTenant,
		Summary: "Deletes a tenant with all that it holds, and closes its connections."},
	{Name: "TENANT.INFO", Syntax: "[name]", Run: info, Flags: asks | command.Random,
		Summary: "Describes the connection's tenant, or to an operator any."},
	{Name: "TENANT.LIST", Run: list, Flags: manages | command.Random,
		Summary: "Describes every tenant."},
}}

func isName(_ [][]byte, i int) bool { return i == 0 }

func create(c *command.Call) error {
	var profile tenant.Profile
	given, err := readOptions(c.Args[1:], &profile)
	if err != nil {
		return err
	}
	switch {
	case given.password == nil:
		return resp.Error("ERR a tenant needs a PASSWORD")
	case given.source != nil:
		return resp.Error("ERR FOLLOW is for TENANT.SET, once the tenant is there")
	}
	if err := c.Instance.Tenants.Create(c.Tx, string(c.Args[0]), given.password, profile); err != nil {
		return err
	}
	c.Instance.Cluster.ShareOperator(c.Tx, c.Tenant) // no member may be without a password now
	c.Reply.OK()
	return nil
}

func set(c *command.Call) error {
	tenants := c.Instance.Tenants
	t, err := find(c)
	if err != nil {
		return err
	}
	profile := t.Profile()
	profile.Policy = ""
	given, err := readOptions(c.Args[1:], &profile)
	if err = cmp.Or(err, tenants.CheckProfile(t, profile)); err != nil {
		return err
	}
	// The tenant can change its password and its policy too, and stop following. They are written in its own
	// partition, so that the operator's change is ordered after any that the tenant has made.
	setOwn := func(tx *store.Tx) (err error) {
		if given.password != nil {
			err = tenants.SetPassword(tx, t, string(given.password))
		}
		if err == nil && profile.Policy != "" {
			err = c.Instance.Configure(tx, t, [][]byte{[]byte("maxmemory-policy"), []byte(profile.Policy)})
		}
		if err == nil && given.source != nil {
			t.Upstream.Follow(tx, *given.source)
		}
		return err
	}
	switch {
	case given.password == nil && given.source == nil && profile.Policy == "":
	case t == c.Tenant:
		err = setOwn(c.Tx)
	default:
		err = c.Visit(t, setOwn)
	}
	if err != nil {
		return err
	}
	tenants.SetProfile(c.Tx, t, profile)
	c.Reply.OK()
	return nil
}

func drop(c *command.Call) error {
	t, err := find(c)
	if err != nil {
		return err
	}
	c.Reply.OK()
	return c.Instance.Tenants.Drop(c.Tx, t)
}

func info(c *command.Call) (err error) {
	t := c.Tenant
	switch {
	case len(c.Args) > 1:
		return c.ErrArity()
	case len(c.Args) == 0 || string(c.Args[0]) == t.Name:
	case !t.IsDefault():
		return resp.Error("NOPERM only an operator can ask about another tenant")
	default:
		if t, err = find(c); err != nil {
			return err
		}
	}
	describe(c, t)
	return nil
}

func list(c *command.Call) error {
	tenants := slices.SortedFunc(slices.Values(c.Instance.Tenants.All()), func(a, b *tenant.Tenant) int { return cmp.Compare(a.Name, b.Name) })
	c.Reply.Array(len(tenants))
	for _, t := range tenants {
		describe(c, t)
		c.Tx.Work(16)
	}
	return nil
}

func find(c *command.Call) (*tenant.Tenant, error) {
	if t := c.Instance.Tenants.Find(string(c.Args[0])); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("no such tenant '%.64s'", c.Args[0])
}
