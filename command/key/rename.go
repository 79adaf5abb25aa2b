package key

import (
	"bytes"

	"gridis/command"
	"gridis/resp"
)

const errSameKey resp.Error = "ERR source and destination objects are the same"

func rename(c *command.Call) error {
	from, to := c.Tx.Find(c.Args[0]), c.Tx.Find(c.Args[1])
	if !from.Exists() {
		return command.ErrNoKey
	}
	if !bytes.Equal(from.Key(), to.Key()) {
		from.MoveTo(&to)
	}
	c.Reply.OK()
	return nil
}

func renameIfFree(c *command.Call) error {
	from, to := c.Tx.Find(c.Args[0]), c.Tx.Find(c.Args[1])
	if !from.Exists() {
		return command.ErrNoKey
	}
	c.Reply.Flag(!to.Exists())
	if !to.Exists() {
		from.MoveTo(&to)
	}
	return nil
}

func move(c *command.Call) error {
	db, err := c.Database(c.Args[1])
	if err != nil {
		return err
	}
	if db == c.Tx.DB() {
		return errSameKey
	}
	from, to := c.Tx.Find(c.Args[0]), c.Tx.Peek(db, c.Args[0])
	possible := from.Exists() && !to.Exists()
	c.Reply.Flag(possible)
	if possible {
		from.MoveTo(&to)
	}
	return nil
}

func duplicate(c *command.Call) error {
	db, replace := c.Tx.DB(), false
	o := command.ReadOptions(c.Args[2:])
	for o.More() {
		switch {
		case o.Accept("REPLACE"):
			replace = true
		case o.Accept("DB"):
			var err error
			db, err = c.Database(o.Next())
			o.Fail(err)
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	if db == c.Tx.DB() && bytes.Equal(c.Args[0], c.Args[1]) {
		return errSameKey
	}
	from, to := c.Tx.Find(c.Args[0]), c.Tx.Peek(db, c.Args[1])
	possible := from.Exists() && (replace || !to.Exists())
	c.Reply.Flag(possible)
	if possible {
		from.CopyTo(&to)
	}
	return nil
}
