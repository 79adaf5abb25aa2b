package set

import (
	"bytes"

	"gridis/command"
	"gridis/store"
	"gridis/store/set"
)

func add(c *command.Call) error {
	var s set.Set
	if err := c.Tx.OpenInto(&s.Entry, c.Args[0], store.Set); err != nil {
		return err
	}
	c.Reply.Int(countWhere(c.Args[1:], s.Add))
	return nil
}

func remove(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(countWhere(c.Args[1:], s.Remove))
	return nil
}

func countWhere(members [][]byte, change func([]byte) bool) (n int) {
	for _, member := range members {
		if change(member) {
			n++
		}
	}
	return n
}

func move(c *command.Call) error {
	from, err := open(c)
	if err != nil {
		return err
	}
	to, err := set.Open(c.Tx, c.Args[1])
	if err != nil && from.Exists() {
		return err
	}
	member := c.Args[2]
	found := from.Has(member)
	c.Reply.Flag(found)
	if found && !bytes.Equal(from.Key(), to.Key()) {
		from.Remove(member)
		c.Tx.Label("sadd")
		to.Add(member)
	}
	return nil
}

func has(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Flag(s.Has(c.Args[1]))
	return nil
}

func hasEach(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 1)
	for _, member := range c.Args[1:] {
		c.Reply.Flag(s.Has(member))
	}
	return nil
}

func length(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(s.Len())
	return nil
}

func members(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	replyAll(c, &s)
	return nil
}

func replyAll(c *command.Call, s *set.Set) {
	c.Reply.Set(s.Len())
	for member := range s.All() {
		c.Reply.Bulk(member)
	}
}

func scan(c *command.Call) error {
	page, err := command.NewScan(c.Args[1])
	if err != nil {
		return err
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	if err := page.ReadMemberOptions(c.Args[2:]); err != nil && s.Exists() { // Redis ignores them for a missing key
		return err
	}
	start, found := c.Reply.Mark(), 0
	next := s.Scan(page.Cursor, page.Count, func(member []byte) {
		if page.Matches(member) {
			c.Reply.Bulk(member)
			found++
		}
	})
	command.InsertCursor(c.Reply, start, next, found)
	return nil
}
