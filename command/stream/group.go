package stream

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

const (
	errGroupExists resp.Error = "BUSYGROUP Consumer Group name already exists"
	errEntriesRead resp.Error = "ERR value for ENTRIESREAD must be positive or -1"
	errNoStream    resp.Error = "ERR The XGROUP subcommand requires the key to exist. " +
		"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."
)

func errNoKeyOrGroup(key, group []byte) resp.Error {
	return resp.Error(fmt.Sprintf("NOGROUP No such key '%s' or consumer group '%s'", key, group))
}

// openGroup looks up the first two arguments, with one error for the lack of either.
func openGroup(c *command.Call) (stream.Stream, stream.Group, error) {
	s, err := open(c)
	if err != nil {
		return s, stream.Group{}, err
	}
	g, found := s.Group(c.Args[1])
	if !found {
		err = errNoKeyOrGroup(c.Args[0], c.Args[1])
	}
	return s, g, err
}

// openForSubcommand is openGroup with the errors of XGROUP and XINFO.
func openForSubcommand(c *command.Call, missingKey error) (stream.Stream, error) {
	s, err := openExisting(c, missingKey)
	if err != nil {
		return s, err
	}
	if _, found := s.Group(c.Args[1]); !found {
		err = resp.Error(fmt.Sprintf("NOGROUP No such consumer group '%s' for key name '%s'", c.Args[1], c.Args[0]))
	}
	return s, err
}

func createGroup(c *command.Call) error {
	const mostArgs = 6
	read, makeStream, err := readGroupOptions(c, true)
	if err != nil {
		return err
	}
	s, err := open(c)
	switch {
	case err != nil:
		return err
	case !s.Exists() && !makeStream:
		return errNoStream
	case len(c.Args) > mostArgs:
		return c.ErrSubcommandSyntax()
	}
	id := s.State().LastID
	if string(c.Args[2]) != "$" {
		if id, err = parseID(c.Args[2]); err != nil {
			return err
		}
	}
	if _, found := s.Group(c.Args[1]); found {
		return errGroupExists
	}
	placeGroup(c, &s, id, read)
	return nil
}

func moveGroup(c *command.Call) error {
	const mostArgs = 5
	read, _, err := readGroupOptions(c, false)
	if err != nil {
		return err
	}
	s, err := openForSubcommand(c, errNoStream)
	switch {
	case err != nil:
		return err
	case len(c.Args) > mostArgs:
		return c.ErrSubcommandSyntax()
	}
	id := s.State().LastID
	if string(c.Args[2]) != "$" {
		if id, err = parseBound(c.Args[2], 0); err != nil {
			return err
		}
	}
	placeGroup(c, &s, id, read)
	return nil
}

func readGroupOptions(c *command.Call, creating bool) (read int64, makeStream bool, err error) {
	read = stream.Unknown
	o := command.ReadOptions(c.Args[3:])
	for o.More() {
		switch {
		case creating && o.Accept("MKSTREAM"):
			makeStream = true
		case o.AcceptBefore("ENTRIESREAD", 1):
			if read = o.Int(); read < stream.Unknown {
				o.Fail(errEntriesRead)
			}
		default:
			o.Fail(c.ErrSubcommandSyntax())
		}
	}
	return read, makeStream, o.Err()
}

func placeGroup(c *command.Call, s *stream.Stream, id stream.ID, read int64) {
	s.PutGroup(stream.Group{Name: c.Args[1], LastID: id, Read: min(read, s.State().Added)})
	c.Reply.OK()
}

func removeGroup(c *command.Call) error {
	s, err := openExisting(c, errNoStream)
	if err != nil {
		return err
	}
	c.Reply.Flag(s.RemoveGroup(c.Args[1]))
	return nil
}

func createConsumer(c *command.Call) error {
	s, err := openForSubcommand(c, errNoStream)
	if err != nil {
		return err
	}
	_, found := s.Consumer(c.Args[1], c.Args[2])
	if !found {
		touchConsumer(&s, c.Args[1], c.Args[2], false)
	}
	c.Reply.Flag(!found)
	return nil
}

func removeConsumer(c *command.Call) error {
	s, err := openForSubcommand(c, errNoStream)
	if err != nil {
		return err
	}
	c.Reply.Int(s.RemoveConsumer(c.Args[1], c.Args[2]))
	return nil
}
