package hash

import (
	"gridis/command"
	"gridis/store/pack"
)

func fieldOf(p pack.Pair) []byte { return p.Field }
func valueOf(p pack.Pair) []byte { return p.Value }

func getAll(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Map(h.Len())
	for p := range h.All() {
		c.Reply.Bulk(p.Field)
		c.Reply.Bulk(p.Value)
	}
	return nil
}

func list(part func(pack.Pair) []byte) func(*command.Call) error {
	return func(c *command.Call) error { return replyEach(c, part) }
}

func replyEach(c *command.Call, part func(pack.Pair) []byte) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Array(h.Len())
	for p := range h.All() {
		c.Reply.Bulk(part(p))
	}
	return nil
}

func scan(c *command.Call) error {
	s, err := command.NewScan(c.Args[1])
	if err != nil {
		return err
	}
	h, err := open(c)
	if err != nil {
		return err
	}
	withValues := true
	o := command.ReadOptions(c.Args[2:])
	for h.Exists() && o.More() { // Redis ignores the options for a missing key
		if o.Accept("NOVALUES") {
			withValues = false
		} else {
			s.ReadOption(&o)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	start, items := c.Reply.Mark(), 0
	next := h.Scan(s.Cursor, s.Count, func(p pack.Pair) {
		if !s.Matches(p.Field) {
			return
		}
		c.Reply.Bulk(p.Field)
		items++
		if withValues {
			c.Reply.Bulk(p.Value)
			items++
		}
	})
	command.InsertCursor(c.Reply, start, next, items)
	return nil
}

func random(c *command.Call) error {
	if len(c.Args) > 1 {
		return randomMany(c)
	}
	h, err := open(c)
	if err != nil {
		return err
	}
	if h.Exists() {
		c.Reply.Bulk(h.Random().Field)
	} else {
		c.Reply.Null()
	}
	return nil
}

func randomMany(c *command.Call) error {
	count, withValues, err := command.PairDrawCount(c.Args[1:], "WITHVALUES")
	if err != nil {
		return err
	}
	h, err := open(c)
	if err != nil {
		return err
	}
	draw := command.Draw[pack.Pair]{From: &h, Name: fieldOf, Begin: c.Reply.Array, Write: func(p pack.Pair) { c.Reply.Bulk(p.Field) }}
	if withValues {
		draw.Begin, draw.Write = c.Reply.Pairs, func(p pack.Pair) {
			c.Reply.Pair()
			c.Reply.Bulk(p.Field)
			c.Reply.Bulk(p.Value)
		}
	}
	return draw.Reply(c, count)
}
