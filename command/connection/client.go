package connection

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/resp"
)

func clientID(c *command.Call) error {
	c.Reply.Int64(c.Client.ID)
	return nil
}

func getName(c *command.Call) error {
	if c.Client.Name == "" {
		c.Reply.Null()
	} else {
		c.Reply.String(c.Client.Name)
	}
	return nil
}

func setName(c *command.Call) error {
	if err := checkName(c.Args[0]); err != nil {
		return err
	}
	c.Client.Name = string(c.Args[0])
	c.Reply.OK()
	return nil
}

func setLibrary(c *command.Call) error {
	var label *string
	switch {
	case command.Is(c.Args[0], "LIB-NAME"):
		label = &c.Client.Library
	case command.Is(c.Args[0], "LIB-VER"):
		label = &c.Client.LibraryVersion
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

func noTouch(c *command.Call) error { return toggle(c, &c.Client.NoTouch) }

func noEvict(c *command.Call) error { return toggle(c, &c.Client.NoEvict) }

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
	switch replies := &c.Client.Replies; {
	case c.Nested():
		return resp.Error("ERR CLIENT REPLY is not allowed inside a transaction")
	case command.Is(c.Args[0], "ON"):
		*replies = command.AllReplies
		c.Reply.OK()
	case command.Is(c.Args[0], "OFF"):
		*replies = command.NoReplies
	case !command.Is(c.Args[0], "SKIP"):
		return command.ErrSyntax
	case *replies != command.NoReplies:
		*replies = command.SkipNextReply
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
	c.Tenant.Pause.Begin(length, everything)
	c.Reply.OK()
	return nil
}

func unpause(c *command.Call) error {
	c.Tenant.Pause.End()
	c.Reply.OK()
	return nil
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
	peer := c.Peer(id)
	c.Reply.Flag(peer != nil && peer.Unblock(reason))
	return nil
}
