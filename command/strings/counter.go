package strings

import (
	"math"
	"strconv"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

func stepBy(step int64) func(*command.Call) error {
	return func(c *command.Call) error { return add(c, step) }
}

func increment(c *command.Call) error {
	step, err := command.Int(c.Args[1])
	if err != nil {
		return err
	}
	return add(c, step)
}

func decrement(c *command.Call) error {
	step, err := command.Int(c.Args[1])
	if err != nil {
		return err
	}
	if step == math.MinInt64 {
		return resp.Error("ERR decrement would overflow")
	}
	return add(c, -step)
}

func add(c *command.Call, step int64) error {
	var e store.Entry
	err := c.Tx.OpenInto(&e, c.Args[0], store.String)
	var n int64
	if err == nil && e.Exists() {
		n, err = command.Int(e.Bytes())
	}
	if err == nil {
		n, err = command.Add(n, step)
	}
	if err != nil {
		return err
	}
	e.Update(strconv.AppendInt(c.Scratch(), n, 10))
	c.Reply.Int64(n)
	return nil
}

func incrementFloat(c *command.Call) error {
	e, err := open(c)
	if err != nil {
		return err
	}
	text := []byte("0")
	if e.Exists() {
		text = e.Bytes()
	}
	old, oldOK := command.ParseLongDouble(text)
	step, stepOK := command.ParseLongDouble(c.Args[1])
	if !oldOK || !stepOK {
		return command.ErrNotFloat
	}
	sum, err := old.Plus(step)
	if err != nil {
		return err
	}
	e.Update(sum)
	c.Reply.Bulk(sum)
	return nil
}
