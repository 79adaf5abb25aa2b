package zset

import (
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/zset"
)

type addOptions struct {
	zset.Rule
	countUpdates bool
}

func add(c *command.Call) error { return offer(c, addOptions{}) }

func addTo(c *command.Call) error { return offer(c, addOptions{Rule: zset.Rule{Increment: true}}) }

func offer(c *command.Call, r addOptions) error {
	pairs, err := r.read(c.Args[1:])
	if err != nil {
		return err
	}
	scores := make([]float64, 0, 32)
	for pair := range slices.Chunk(pairs, 2) {
		score, err := command.Float(pair[0])
		if err != nil {
			return err
		}
		scores = append(scores, score)
	}
	var z zset.SortedSet
	if err := c.Tx.OpenInto(&z.Entry, c.Args[0], store.SortedSet); err != nil {
		return err
	}
	if r.Increment {
		return increment(c, &z, zset.Element{Member: pairs[1], Score: scores[0]}, r.Rule)
	}
	r.Batch = len(scores)
	count := 0
	for i, score := range scores {
		_, outcome := z.Offer(zset.Element{Member: pairs[2*i+1], Score: score}, r.Rule)
		if outcome == zset.Added || outcome == zset.Updated && r.countUpdates {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func increment(c *command.Call, z *zset.SortedSet, step zset.Element, rule zset.Rule) error {
	c.Tx.Label("zincr")
	switch score, outcome := z.Offer(step, rule); outcome {
	case zset.NotANumber:
		return resp.Error("ERR resulting score is not a number (NaN)")
	case zset.Refused:
		c.Reply.Null()
	default:
		c.Reply.Double(score)
	}
	return nil
}

// read returns the scores and members that follow the options.
func (r *addOptions) read(args [][]byte) (pairs [][]byte, err error) {
	o := command.ReadOptions(args)
	for r.accept(&o) {
	}
	switch pairs = o.Rest(); {
	case len(pairs) == 0 || len(pairs)%2 != 0:
		err = command.ErrSyntax
	case r.OnlyNew && r.OnlyExisting:
		err = resp.Error("ERR XX and NX options at the same time are not compatible")
	case r.OnlyNew && (r.OnlyHigher || r.OnlyLower), r.OnlyHigher && r.OnlyLower:
		err = resp.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case r.Increment && len(pairs) > 2:
		err = resp.Error("ERR INCR option supports a single increment-element pair")
	}
	return pairs, err
}

func (r *addOptions) accept(o *command.Options) bool {
	switch {
	case o.Accept("NX"):
		r.OnlyNew = true
	case o.Accept("XX"):
		r.OnlyExisting = true
	case o.Accept("GT"):
		r.OnlyHigher = true
	case o.Accept("LT"):
		r.OnlyLower = true
	case o.Accept("INCR"):
		r.Increment = true
	case o.Accept("CH"):
		r.countUpdates = true
	default:
		return false
	}
	return true
}

func remove(c *command.Call) error {
	z, err := open(c)
	if err != nil {
		return err
	}
	count := 0
	for _, member := range c.Args[1:] {
		if z.Remove(member) {
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}
