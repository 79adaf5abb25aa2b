package set

import (
	"math"

	"gridis/command"
	"gridis/store/set"
)

func random(c *command.Call) error {
	if len(c.Args) > 1 {
		return randomMany(c)
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	if s.Exists() {
		c.Reply.Bulk(s.Random())
	} else {
		c.Reply.Null()
	}
	return nil
}

func randomMany(c *command.Call) error {
	if len(c.Args) > 2 {
		return command.ErrSyntax
	}
	count, err := command.DrawCount(c.Args[1])
	if err != nil {
		return err
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	itself := func(member []byte) []byte { return member }
	return command.Draw[[]byte]{From: &s, Name: itself, Begin: c.Reply.Array, Write: c.Reply.Bulk}.Reply(c, count)
}

func pop(c *command.Call) error {
	if len(c.Args) > 1 {
		return popMany(c)
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	if s.Exists() {
		popOne(c, &s)
	} else {
		c.Reply.Null()
	}
	return nil
}

func popMany(c *command.Call) error {
	if len(c.Args) > 2 {
		return command.ErrSyntax
	}
	count, err := command.IntIn(c.Args[1], 0, math.MaxInt64, command.ErrNotPositive)
	if err != nil {
		return err
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	if count < int64(s.Len()) {
		c.Reply.Set(int(count))
		for range count {
			popOne(c, &s)
		}
		return nil
	}
	replyAll(c, &s)
	if s.Exists() {
		s.Remove(s.Random()) // one removal gives the event, and the rest go with the key
		s.Delete()
	}
	return nil
}

func popOne(c *command.Call, s *set.Set) {
	member := s.Random()
	c.Reply.Bulk(member)
	s.Remove(member)
}
