package geo

import (
	"gridis/command"
	"gridis/internal/globe"
	"gridis/store/zset"
)

func add(c *command.Call) error {
	o := command.ReadOptions(c.Args[1:])
	rule, countUpdates := readAddOptions(&o)
	if len(o.Rest())%3 != 0 || !o.More() || rule.OnlyNew && rule.OnlyExisting {
		return command.ErrSyntax
	}
	places := make([]zset.Element, 0, 16)
	for o.More() {
		places = append(places, zset.Element{Score: readPoint(&o).Score(), Member: o.Next()})
	}
	if o.Err() != nil {
		return o.Err()
	}
	z, err := open(c)
	if err != nil {
		return err
	}
	count := 0
	for _, place := range places {
		if _, outcome := z.Offer(place, rule); outcome == zset.Added || outcome == zset.Updated && countUpdates {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func readAddOptions(o *command.Options) (rule zset.Rule, countUpdates bool) {
	for {
		switch {
		case o.Accept("NX"):
			rule.OnlyNew = true
		case o.Accept("XX"):
			rule.OnlyExisting = true
		case o.Accept("CH"):
			countUpdates = true
		default:
			return rule, countUpdates
		}
	}
}

func locate(z *zset.SortedSet, member []byte) (globe.Point, bool) {
	score, found := z.Score(member)
	return globe.At(score), found
}

func positions(c *command.Call) error {
	return replyEach(c, c.Reply.NullArray, func(p globe.Point) { replyPoint(c, p) })
}

func geohashes(c *command.Call) error {
	return replyEach(c, c.Reply.Null, func(p globe.Point) { c.Reply.Bulk(p.AppendGeohash(c.Scratch())) })
}

func replyEach(c *command.Call, missing func(), present func(globe.Point)) error {
	z, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 1)
	for _, member := range c.Args[1:] {
		if p, found := locate(&z, member); found {
			present(p)
		} else {
			missing()
		}
	}
	return nil
}

func distance(c *command.Call) error {
	if len(c.Args) > 4 {
		return command.ErrSyntax
	}
	o, in := command.ReadOptions(c.Args[3:]), unit(1)
	if o.More() {
		in = readUnit(&o)
	}
	if o.Err() != nil {
		return o.Err()
	}
	z, err := open(c)
	if err != nil {
		return err
	}
	from, foundFirst := locate(&z, c.Args[1])
	if to, found := locate(&z, c.Args[2]); found && foundFirst {
		replyDistance(c, globe.Distance(from, to), in)
	} else {
		c.Reply.Null()
	}
	return nil
}
