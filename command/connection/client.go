package connection

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/session"
)

func clientID(c *command.Call) error {
	c.Reply.Int64(session.Of(c).ID)
	return nil
}

func getName(c *command.Call) error {
	if c.Caller.Name == "" {
		c.Reply.Null()
	} else {
		c.Reply.String(c.Caller.Name)
	}
	return nil
}

func setName(c *command.Call) error {
	if err := checkName(c.Args[0]); err != nil {
		return err
	}
	c.Caller.Name = string(c.Args[0])
	c.Reply.OK()
	return nil
}

func setLibrary(c *command.Call) error {
	var label *string
	switch {
	case command.Is(c.Args[0], "LIB-NAME"):
		label = &c.Caller.Library
	case command.Is(c.Args[0], "LIB-VER"):
		label = &c.Caller.LibraryVersion
	default:
		return resp.Error(fmt.Sprintf("ERR Unrecognized option '%s'", c.Args[0]))
	}
	if !isOneWord(c.Args[1]) {
		return resp.Error(fmt.Sprintf("ERR %s cannot contain spaces, newlines or special characters.", c.Args[0]))
	}
	*label = string(c.Args[1])
	c.Reply.OK()
	return nil
}

func noTouch(c *command.Call) error { return toggle(c, &c.Caller.NoTouch) }

func noEvict(c *command.Call) error { return toggle(c, &session.Of(c).NoEvict) }

func toggle(c *command.Call, setting *bool) error {
	on := command.Is(c.Args[0], "ON")
	if !on && !command.Is(c.Args[0], "OFF") {
		return command.ErrSyntax
	}
	*setting = on
	c.Reply.OK()
	return nil
}

func chooseReplies(c *command.Call) error {
	switch replies := &session.Of(c).Replies; {
	case c.Nested():
		return resp.Error("ERR CLIENT REPLY is not allowed inside a transaction")
	case command.Is(c.Args[0], "ON"):
		*replies = session.AllReplies
		c.Reply.OK()
	case command.Is(c.Args[0], "OFF"):
		*replies = session.NoReplies
	case !command.Is(c.Args[0], "SKIP"):
		return command.ErrSyntax
	case *replies != session.NoReplies:
		*replies = session.SkipNextReply
	}
	return nil
}

func pause(c *command.Call) error {
	everything := len(c.Args) == 1 || command.Is(c.Args[1], "ALL")
	switch {
	case len(c.Args) > 2:
		return c.ErrSubcommandSyntax()
	case !everything && !command.Is(c.Args[1], "WRITE"):
		return resp.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	length, err := c.Timeout(c.Args[0], command.Milliseconds)
	if err != nil {
		return err
	}
	if length == 0 && string(c.Args[0]) != "0" {
		length = math.MaxInt64 / 2
	}
	c.Aside(func() { err = c.Instance.Cluster.Pause(c.Tenant, length, everything) })
	c.Reply.OK()
	return err
}

func unpause(c *command.Call) (err error) {
	c.Aside(func() { err = c.Instance.Cluster.Unpause(c.Tenant) })
	c.Reply.OK()
	return err
}

func unblock(c *command.Call) error {
	var reason error
	switch {
	case len(c.Args) > 2:
		return c.ErrSubcommandSyntax()
	case len(c.Args) == 1 || command.Is(c.Args[1], "TIMEOUT"):
	case command.Is(c.Args[1], "ERROR"):
		reason = resp.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return resp.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := command.Int(c.Args[0])
	if err != nil {
		return err
	}
	peer := session.Of(c).Peer(id)
	c.Reply.Flag(peer != nil && peer.Unblock(reason))
	return nil
}
