package zset

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store/zset"
)

func length(c *command.Call) error {
	z, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int(z.Len())
	return nil
}

func score(c *command.Call) error {
	z, err := open(c)
	if err != nil {
		return err
	}
	replyScore(c, &z, c.Args[1])
	return nil
}

func scores(c *command.Call) error {
	z, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 1)
	for _, member := range c.Args[1:] {
		replyScore(c, &z, member)
	}
	return nil
}

func replyScore(c *command.Call, z *zset.SortedSet, member []byte) {
	if score, found := z.Score(member); found {
		c.Reply.Double(score)
	} else {
		c.Reply.Null()
	}
}

func rank(order zset.Order) func(*command.Call) error {
	return func(c *command.Call) error {
		withScore := len(c.Args) > 2
		if len(c.Args) > 3 {
			return c.ErrArity()
		}
		if withScore && !command.Is(c.Args[2], "WITHSCORE") {
			return command.ErrSyntax
		}
		z, err := open(c)
		if err != nil {
			return err
		}
		rank, found := z.Rank(c.Args[1])
		if order == zset.Descending {
			rank = z.Len() - 1 - rank
		}
		switch {
		case found && withScore:
			c.Reply.Array(2)
			c.Reply.Int(rank)
			replyScore(c, &z, c.Args[1])
		case found:
			c.Reply.Int(rank)
		case withScore:
			c.Reply.NullArray()
		default:
			c.Reply.Null()
		}
		return nil
	}
}

func scan(c *command.Call) error {
	page, err := command.NewScan(c.Args[1])
	if err != nil {
		return err
	}
	z, err := open(c)
	if err != nil {
		return err
	}
	if err := page.ReadMemberOptions(c.Args[2:]); err != nil && z.Exists() { // Redis ignores them for a missing key
		return err
	}
	start, items := c.Reply.Mark(), 0
	next := z.Scan(page.Cursor, page.Count, func(e zset.Element) {
		if page.Matches(e.Member) {
			c.Reply.Bulk(e.Member)
			c.Reply.Bulk(resp.AppendFloat(c.Scratch(), e.Score))
			items += 2
		}
	})
	command.InsertCursor(c.Reply, start, next, items)
	return nil
}

func random(c *command.Call) error {
	if len(c.Args) > 1 {
		return randomMany(c)
	}
	z, err := open(c)
	if err != nil {
		return err
	}
	if z.Exists() {
		c.Reply.Bulk(z.Random().Member)
	} else {
		c.Reply.Null()
	}
	return nil
}

func randomMany(c *command.Call) error {
	count, withScores, err := command.PairDrawCount(c.Args[1:], "WITHSCORES")
	if err != nil {
		return err
	}
	z, err := open(c)
	if err != nil {
		return err
	}
	l, member := listing{c.Reply, withScores}, func(e zset.Element) []byte { return e.Member }
	return command.Draw[zset.Element]{From: &z, Name: member, Begin: l.begin, Write: l.write}.Reply(c, count)
}
