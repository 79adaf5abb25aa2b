package strings

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

func appendTo(c *command.Call) error {
	e, err := open(c)
	if err != nil {
		return err
	}
	return patch(c, &e, int64(len(e.Bytes())), c.Args[1])
}

func setRange(c *command.Call) error {
	offset, err := command.Int(c.Args[1])
	if err != nil {
		return err
	}
	if offset < 0 {
		return resp.Error("ERR offset is out of range")
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	if len(c.Args[2]) == 0 {
		c.Reply.Int(len(e.Bytes()))
		return nil
	}
	return patch(c, &e, offset, c.Args[2])
}

func patch(c *command.Call, e *store.Entry, offset int64, part []byte) error {
	if offset > int64(c.Instance.Settings().MaxBulkBytes-len(part)) {
		return command.ErrTooLong
	}
	e.Patch(int(offset), part)
	c.Reply.Int(len(e.Bytes()))
	return nil
}

func getRange(c *command.Call) error {
	o := command.ReadOptions(c.Args[1:])
	first, last := o.Int(), o.Int()
	if o.Err() != nil {
		return o.Err()
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	start, end := command.StringRange(first, last, int64(len(e.Bytes())))
	c.Reply.Bulk(e.Bytes()[start:end])
	return nil
}
