// Package connection is the commands about the client's own connection.
package connection

import (
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/session"
)

const (
	own      = command.Connection | command.NoScript | command.Loading
	others   = own | command.Admin
	anyTime  = own | command.Fast | command.NoAuth | command.AllowBusy
	farewell = anyTime | command.Immediate | command.Subscribed
)

// Family declares the commands.
var Family = command.Family{Name: "connection", Category: "connection", Commands: []command.Spec{
	{Name: "HELLO", Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Run: hello,
		Flags: anyTime | command.Secret, Public: isHelloKeyword,
		Summary: "Chooses the protocol, logs in, and describes the server."},
	{Name: "AUTH", Syntax: "[username] password", Run: auth, Flags: anyTime | command.Secret,
		Summary: "Logs in. The user name decides the tenant."},
	{Name: "SELECT", Syntax: "index", Run: selectDatabase, Flags: command.Selects | command.Loading | command.Fast,
		Summary: "Chooses the database that later commands use."},
	{Name: "PING", Syntax: "[message]", Run: ping, Flags: command.Fast | command.Subscribed,
		Summary: "Replies with PONG, or with the message."},
	{Name: "ECHO", Syntax: "message", Run: echo, Flags: command.Loading | command.Fast,
		Summary: "Replies with the message."},
	{Name: "QUIT", Syntax: "[ignored...]", Run: quit, Flags: farewell,
		Summary: "Closes the connection. Nothing sent after it runs."},
	{Name: "RESET", Run: reset, Flags: farewell,
		Summary: "Makes the connection as it was when new, logged out."},

	{Name: "CLIENT ID", Run: clientID, Flags: own,
		Summary: "Tells the connection's number."},
	{Name: "CLIENT GETNAME", Run: getName, Flags: own,
		Summary: "Tells the connection's name."},
	{Name: "CLIENT SETNAME", Syntax: "name", Run: setName, Flags: own,
		Summary: "Names the connection."},
	{Name: "CLIENT SETINFO", Syntax: "(LIB-NAME name|LIB-VER version)", Run: setLibrary, Flags: own,
		Summary: "Says which library is using the connection."},
	{Name: "CLIENT INFO", Run: describeSelf, Flags: own | command.Random,
		Summary: "Describes the connection, as a line of CLIENT LIST."},
	{Name: "CLIENT REPLY", Syntax: "(ON|OFF|SKIP)", Run: chooseReplies, Flags: own,
		Summary: "Turns replies on or off, or skips the next."},
	{Name: "CLIENT NO-TOUCH", Syntax: "(ON|OFF)", Run: noTouch, Flags: own,
		Summary: "Stops the connection's reads from counting as use of a key."},
	{Name: "CLIENT NO-EVICT", Syntax: "(ON|OFF)", Run: noEvict, Flags: others,
		Summary: "Spares an operator's connection when clients are closed for the memory that they hold."},

	{Name: "CLIENT TRACKING", Syntax: "(ON|OFF) [REDIRECT client-id] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]", Run: track, Flags: own,
		Summary: "Asks to be told when keys change, so that the client can cache them."},
	{Name: "CLIENT CACHING", Syntax: "(YES|NO)", Run: caching, Flags: own,
		Summary: "Makes the next command an exception to OPTIN or OPTOUT."},
	{Name: "CLIENT GETREDIR", Run: redirection, Flags: own,
		Summary: "Tells which client gets the invalidations: 0 for this one, -1 if tracking is off."},
	{Name: "CLIENT TRACKINGINFO", Run: describeTracking, Flags: own,
		Summary: "Describes the connection's tracking."},

	{Name: "CLIENT LIST", Syntax: "[TYPE (NORMAL|REPLICA|PUBSUB)|ID client-id...]", Run: list, Flags: others | command.Random,
		Summary: "Describes the tenant's connections, a line each."},
	{Name: "CLIENT KILL", Run: kill, Flags: others,
		Syntax:  "(address|(ID client-id|TYPE type|USER username|ADDR address|LADDR address|MAXAGE seconds|SKIPME (YES|NO))...)",
		Summary: "Closes the tenant's connections that match every filter."},
	{Name: "CLIENT UNBLOCK", Syntax: "client-id [TIMEOUT|ERROR]", Run: unblock, Flags: others,
		Summary: "Ends another connection's blocking command."},
	{Name: "CLIENT PAUSE", Syntax: "timeout [WRITE|ALL]", Run: pause, Flags: others,
		Summary: "Holds back the tenant's commands, or only its writes, for some milliseconds."},
	{Name: "CLIENT UNPAUSE", Run: unpause, Flags: others,
		Summary: "Ends a pause early."},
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
	switch s := session.Of(c); {
	case len(c.Args) > 1:
		return c.ErrArity()
	case c.Reply.Protocol == resp.RESP2 && s != nil && s.Subscriptions.Any():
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
	c.Caller.Closing = true
	c.Reply.OK()
	return nil
}

func reset(c *command.Call) error {
	s := session.Of(c)
	s.Subscriptions.Clear()
	s.FlushPushes(c)
	s.Reset()
	c.Reply.Status("RESET")
	return nil
}
