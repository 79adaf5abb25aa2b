package zset

import (
	"math"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/zset"
)

const noLimit = -1

// query is ZRANGE's options, some of which its older forms fix.
type query struct {
	by            measure
	order         zset.Order
	flexible      bool // options may change by and order, as in ZRANGE itself
	storing       bool
	withScores    bool
	offset, count int64
}

func list(form query) func(*command.Call) error {
	return func(c *command.Call) error {
		q := form
		z, ranks, err := q.find(c, c.Args)
		if err != nil {
			return err
		}
		listing{c.Reply, q.withScores}.writeRanks(&z, ranks, q.order)
		return nil
	}
}

func storeRange(c *command.Call) error {
	c.Tx.CountLookups()
	q := query{flexible: true, storing: true}
	z, ranks, err := q.find(c, c.Args[1:])
	if err != nil {
		return err
	}
	elements := store.Grow(c.Tx, []zset.Element(nil), ranks.Len())
	zset.Replace(c.Tx, c.Args[0], slices.AppendSeq(elements, z.Range(ranks, zset.Ascending)))
	c.Reply.Int(ranks.Len())
	return nil
}

func countRange(by measure) func(*command.Call) error {
	return func(c *command.Call) error {
		q := query{by: by}
		_, ranks, err := q.find(c, c.Args)
		c.Reply.Int(ranks.Len())
		return err
	}
}

func removeRange(by measure) func(*command.Call) error {
	return func(c *command.Call) error {
		q := query{by: by}
		z, ranks, err := q.find(c, c.Args)
		if err != nil {
			return err
		}
		z.RemoveRanks(ranks)
		c.Reply.Int(ranks.Len())
		return nil
	}
}

// find takes a key, two bounds and any options.
func (q *query) find(c *command.Call, args [][]byte) (z zset.SortedSet, ranks zset.Span, err error) {
	if err = q.read(args[3:]); err != nil {
		return z, ranks, err
	}
	low, high := args[1], args[2]
	if q.order == zset.Descending && q.by != byRank {
		low, high = high, low
	}
	in, err := parseInterval(q.by, low, high)
	if err != nil {
		return z, ranks, err
	}
	if z, err = zset.Open(c.Tx, args[0]); err != nil {
		return z, ranks, err
	}
	return z, q.limit(in.ranksIn(&z, q.order)), nil
}

func (q *query) limit(ranks zset.Span) zset.Span {
	switch {
	case q.by == byRank:
		return ranks
	case q.offset < 0:
		return zset.Span{}
	case q.count < 0:
		return ranks.Slice(int(q.offset), math.MaxInt, q.order)
	}
	return ranks.Slice(int(q.offset), int(q.count), q.order)
}

func (q *query) read(args [][]byte) error {
	q.count = noLimit
	o := command.ReadOptions(args)
	for o.More() {
		switch {
		case !q.storing && o.Accept("WITHSCORES"):
			q.withScores = true
		case o.AcceptBefore("LIMIT", 2):
			q.offset, q.count = o.Int(), o.Int()
		case q.flexible && q.order == zset.Ascending && o.Accept("REV"):
			q.order = zset.Descending
		case q.flexible && q.by == byRank && o.Accept("BYSCORE"):
			q.by = byScore
		case q.flexible && q.by == byRank && o.Accept("BYLEX"):
			q.by = byName
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	switch {
	case q.by == byRank && q.count != noLimit:
		o.Fail(resp.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"))
	case q.by == byName && q.withScores:
		o.Fail(resp.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX"))
	}
	return o.Err()
}
