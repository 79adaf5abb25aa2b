// Package tenant is the commands that manage tenants.
package tenant

import "gridis/command"

// Family declares the commands.
var Family = command.Family{Name: "tenant", Commands: []command.Spec{
	{Name: "TENANT.CREATE", Syntax: "name PASSWORD password", Run: create,
		Flags: command.Admin | command.Operator | command.NoScript | command.Secret, Scope: command.ScopeTenant,
		Summary: "Makes a tenant, whose name and password are then a login."},
}}

func create(c *command.Call) error {
	if !command.Is(c.Args[1], "PASSWORD") {
		return command.ErrSyntax
	}
	if err := c.Engine.Tenants.Create(c.Tx, string(c.Args[0]), c.Args[2]); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}
