package strings

import (
	"gridis/command"
	"gridis/store"
)

func get(c *command.Call) error {
	var e store.Entry
	if err := c.Tx.OpenInto(&e, c.Args[0], store.String); err != nil {
		return err
	}
	replyValue(c, &e)
	return nil
}

func getMany(c *command.Call) error {
	c.Reply.Array(len(c.Args))
	for _, key := range c.Args {
		e := c.Tx.Find(key)
		replyValue(c, &e)
	}
	return nil
}

func getAndDelete(c *command.Call) error {
	c.Tx.CountLookups()
	e, err := open(c)
	if err != nil {
		return err
	}
	replyValue(c, &e)
	e.Delete()
	return nil
}

func getAndExpire(c *command.Call) error {
	var expiry expiry
	o := command.ReadOptions(c.Args[1:])
	for o.More() {
		expiry.read(&o, "PERSIST")
	}
	if o.Err() != nil {
		return o.Err()
	}
	c.Tx.CountLookups()
	e, err := open(c)
	if err != nil {
		return err
	}
	replyValue(c, &e)
	if !e.Exists() {
		return nil
	}
	deadline, err := c.PositiveDeadline(expiry.time, expiry.unit)
	switch {
	case err != nil:
		return err
	case deadline != 0 && c.Tx.HasCome(deadline):
		e.Delete()
	case deadline != 0 || expiry.alternative && e.Deadline() != 0:
		e.SetDeadline(deadline)
	}
	return nil
}

func length(c *command.Call) error {
	e, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(len(e.Bytes()))
	return nil
}
