package hash

import (
	"strconv"

	"gridis/command"
	"gridis/resp"
	"gridis/store/hash"
	"gridis/store/pack"
)

var zero = []byte("0")

// counter is the field that the second argument names, with its deadline, or a new one at zero.
func counter(c *command.Call, h *hash.Hash) pack.Pair {
	p, found := h.Get(c.Args[1])
	p.Field = c.Args[1]
	if !found {
		p.Value = zero
	}
	return p
}

func increment(c *command.Call) error {
	step, err := command.Int(c.Args[2])
	if err != nil {
		return err
	}
	h, err := open(c)
	if err != nil {
		return err
	}
	p := counter(c, &h)
	n, ok := resp.ParseInt(p.Value)
	if !ok {
		return resp.Error("ERR hash value is not an integer")
	}
	if n, err = command.Add(n, step); err != nil {
		return err
	}
	p.Value = strconv.AppendInt(c.Scratch(), n, 10)
	h.Put(p)
	c.Reply.Int64(n)
	return nil
}

func incrementFloat(c *command.Call) error {
	step, ok := command.ParseLongDouble(c.Args[2])
	if !ok {
		return command.ErrNotFloat
	}
	if step.IsInf() {
		return resp.Error("ERR value is NaN or Infinity")
	}
	h, err := open(c)
	if err != nil {
		return err
	}
	p := counter(c, &h)
	old, ok := command.ParseLongDouble(p.Value)
	if !ok {
		return resp.Error("ERR hash value is not a float")
	}
	if p.Value, err = old.Plus(step); err != nil {
		return err
	}
	h.Put(p)
	c.Reply.Bulk(p.Value)
	return nil
}
