// Package acl is the commands that manage a tenant's users.
package acl

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant/acl"
)

const (
	asks  = command.NoScript | command.Loading
	admin = asks | command.Admin
)

// Family declares the commands.
var Family = command.Family{Name: "acl", Commands: []command.Spec{
	{Name: "ACL SETUSER", Syntax: "username [rule...]", Run: setUser, Flags: admin | command.Defines | command.Secret, Scope: command.ScopeTenant,
		Summary: "Makes a user, or changes one: by all of the rules, or none."},
	{Name: "ACL DELUSER", Syntax: "username...", Run: deleteUsers, Flags: admin | command.Defines | command.Secret, Scope: command.ScopeTenant,
		Summary: "Deletes users, and closes their connections."},
	{Name: "ACL GETUSER", Syntax: "username", Run: getUser, Flags: admin | command.Secret,
		Summary: "Describes a user."},
	{Name: "ACL LIST", Run: list((*acl.User).String), Flags: admin,
		Summary: "Lists the tenant's users with their rules."},
	{Name: "ACL USERS", Run: list(func(u *acl.User) string { return u.Name }), Flags: admin,
		Summary: "Names the tenant's users."},
	{Name: "ACL WHOAMI", Run: whoAmI, Flags: asks,
		Summary: "Names the connection's user, within its tenant."},
	{Name: "ACL CAT", Syntax: "[category]", Run: categories, Flags: asks | command.Unordered,
		Summary: "Lists the categories, or the commands in one."},
	{Name: "ACL DRYRUN", Syntax: "username command [arg...]", Run: dryRun, Flags: admin | command.Secret,
		Summary: "Says whether a user could run a command, or why not."},
	{Name: "ACL GENPASS", Syntax: "[bits]", Run: generatePassword, Flags: asks | command.Random,
		Summary: "Makes up a password."},
	{Name: "ACL LOG", Syntax: "[count|RESET]", Run: log, Flags: admin | command.Random,
		Summary: "Lists the latest denials and failed logins, or forgets them."},
	{Name: "ACL LOAD", Run: load, Flags: admin | command.Defines | command.Operator, Scope: command.ScopeTenant,
		Summary: "Replaces the default tenant's users by those in the aclfile."},
	{Name: "ACL SAVE", Run: save, Flags: admin | command.Operator,
		Summary: "Writes the default tenant's users to the aclfile."},
}}

func whoAmI(c *command.Call) error {
	c.Reply.String(c.Caller.User())
	return nil
}

func categories(c *command.Call) error {
	catalog := c.Tenant.Users.Dialect()
	switch {
	case len(c.Args) > 1:
		return c.ErrSubcommandSyntax()
	case len(c.Args) == 0:
		c.Reply.Strings(catalog.Categories()...)
		return nil
	}
	members := catalog.Members(string(c.Args[0]))
	if members == nil {
		return resp.Error(fmt.Sprintf("ERR Unknown category '%.128s'", c.Args[0]))
	}
	c.Reply.Strings(members...)
	return nil
}

func dryRun(c *command.Call) error {
	user := c.Tenant.Users.Find(string(c.Args[0]))
	if user == nil {
		return resp.Error(fmt.Sprintf("ERR User '%s' not found", c.Args[0]))
	}
	r, err := c.Table.Resolve(c.Args[1:])
	if r.Spec == nil {
		return resp.Error(fmt.Sprintf("ERR Command '%s' not found", c.Args[1]))
	}
	if err != nil {
		return err
	}
	switch d, denied := command.Deny(user, r); {
	case r.Spec.Is(command.Operator) && !c.Tenant.IsDefault() || denied && d.Reason == acl.DeniedCommand:
		c.Reply.String(fmt.Sprintf("User %s has no permissions to run the '%s' command", user.Name, r.Spec.ID()))
	case denied:
		c.Reply.String(fmt.Sprintf("User %s has no permissions to access the '%s' %s", user.Name, d.Object, d.Reason))
	default:
		c.Reply.OK()
	}
	return nil
}

func generatePassword(c *command.Call) error {
	const maxBits = 4096
	bits, o := int64(256), command.ReadOptions(c.Args)
	if o.More() {
		bits = o.Int()
	}
	switch {
	case len(c.Args) > 1:
		return c.ErrSubcommandSyntax()
	case o.Err() != nil:
		return o.Err()
	case bits <= 0 || bits > maxBits:
		return resp.Error(fmt.Sprintf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxBits))
	}
	random := make([]byte, (bits+7)/8)
	rand.Read(random)
	c.Reply.String(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}
