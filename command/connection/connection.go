// Package connection is the commands about the client's own connection.
package connection

import (
	"slices"

	"gridis/command"
	"gridis/resp"
)

const (
	anyTime  = command.NoScript | command.Loading | command.Fast | command.NoAuth | command.AllowBusy
	farewell = anyTime | command.Immediate | command.Subscribed
)

// Family declares the commands.
var Family = command.Family{Name: "connection", Category: "connection", Commands: []command.Spec{
	{Name: "HELLO", Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Run: hello, Flags: anyTime | command.Secret,
		Summary: "Chooses the protocol, logs in, and describes the server."},
	{Name: "AUTH", Syntax: "[username] password", Run: auth, Flags: anyTime | command.Secret,
		Summary: "Logs in. The user name decides the tenant."},
	{Name: "SELECT", Syntax: "index", Run: selectDatabase, Flags: command.Loading | command.Fast,
		Summary: "Chooses the database that later commands use."},
	{Name: "PING", Syntax: "[message]", Run: ping, Flags: command.Fast | command.Subscribed,
		Summary: "Replies with PONG, or with the message."},
	{Name: "ECHO", Syntax: "message", Run: echo, Flags: command.Loading | command.Fast,
		Summary: "Replies with the message."},
	{Name: "QUIT", Syntax: "[ignored...]", Run: quit, Flags: farewell,
		Summary: "Closes the connection. Nothing sent after it runs."},
	{Name: "RESET", Run: reset, Flags: farewell,
		Summary: "Makes the connection as it was when new, logged out."},
}}

func selectDatabase(c *command.Call) error {
	db, err := c.Database(c.Args[0])
	if err != nil {
		return err
	}
	c.Tx.Select(db)
	c.Reply.OK()
	return nil
}

func ping(c *command.Call) error {
	switch {
	case len(c.Args) > 1:
		return c.ErrArity()
	case c.Reply.Protocol == resp.RESP2 && c.Client.Subscriptions.Any():
		c.Reply.Array(2)
		c.Reply.String("pong")
		c.Reply.Bulk(slices.Concat(c.Args...))
	case len(c.Args) == 1:
		c.Reply.Bulk(c.Args[0])
	default:
		c.Reply.Status("PONG")
	}
	return nil
}

func echo(c *command.Call) error {
	c.Reply.Bulk(c.Args[0])
	return nil
}

func quit(c *command.Call) error {
	c.Client.Quit()
	c.Reply.OK()
	return nil
}

func reset(c *command.Call) error {
	c.Client.Subscriptions.Clear()
	c.FlushPushes()
	c.Client.Reset()
	c.Reply.Status("RESET")
	return nil
}
