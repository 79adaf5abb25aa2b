package hash

import (
	"gridis/command"
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/pack"
)

func get(c *command.Call) error {
	var h hash.Hash
	if err := c.Tx.OpenInto(&h.Entry, c.Args[0], store.Hash); err != nil {
		return err
	}
	replyValue(c, &h, c.Args[1])
	return nil
}

func getMany(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 1)
	for _, field := range c.Args[1:] {
		replyValue(c, &h, field)
	}
	return nil
}

// replyValue writes a field's value or a null, and returns what it found.
func replyValue(c *command.Call, h *hash.Hash, field []byte) (pack.Pair, bool) {
	p, found := h.Get(field)
	if found {
		c.Reply.Bulk(p.Value)
	} else {
		c.Reply.Null()
	}
	return p, found
}

func exists(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	_, found := h.Get(c.Args[1])
	c.Reply.Flag(found)
	return nil
}

func valueLength(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	p, _ := h.Get(c.Args[1])
	c.Reply.Int(len(p.Value))
	return nil
}

func length(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(h.Len())
	return nil
}
