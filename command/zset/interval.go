package zset

import (
	"bytes"
	"cmp"

	"gridis/command"
	"gridis/resp"
	"gridis/store/zset"
)

// measure is what the ends of an interval are given in.
type measure uint8

const (
	byRank measure = iota
	byScore
	byName
)

// bound is one end of an interval. Its measure says which field holds it.
type bound struct {
	rank      int64
	score     float64
	name      []byte
	extreme   byte // '-' or '+' in place of a name
	exclusive bool
}

type interval struct {
	by        measure
	low, high bound
}

func parseInterval(by measure, low, high []byte) (in interval, err error) {
	in.by = by
	err = cmp.Or(in.low.parse(by, low), in.high.parse(by, high))
	return in, err
}

func (b *bound) parse(by measure, arg []byte) (err error) {
	rest, exclusive := bytes.CutPrefix(arg, []byte("("))
	b.exclusive = exclusive
	switch {
	case by == byRank:
		b.rank, err = command.Int(arg)
	case by == byScore:
		if b.score, err = command.LooseFloat(rest); err == command.ErrNotFloat {
			return resp.Error("ERR min or max is not a float")
		}
		return nil
	case exclusive || bytes.HasPrefix(arg, []byte("[")):
		b.name = arg[1:]
	case string(arg) == "-" || string(arg) == "+":
		b.extreme = arg[0]
	default:
		err = resp.Error("ERR min or max not valid string range item")
	}
	return err
}

// ranksIn finds the interval in a sorted set. Only bounds that are ranks depend on the order.
func (in *interval) ranksIn(z *zset.SortedSet, order zset.Order) zset.Span {
	if in.by == byRank {
		all := z.Ranks()
		start, end := command.Range(in.low.rank, in.high.rank, all.Len())
		return all.Slice(start, end-start, order)
	}
	start, end := in.countBelow(z, &in.low, in.low.exclusive), in.countBelow(z, &in.high, !in.high.exclusive)
	return zset.Span{Start: start, End: max(start, end)}
}

func (in *interval) countBelow(z *zset.SortedSet, b *bound, orEqual bool) int {
	switch {
	case in.by == byScore:
		return z.CountScoresBelow(b.score, orEqual)
	case b.extreme == '-':
		return 0
	case b.extreme == '+':
		return z.Len()
	}
	return z.CountMembersBelow(b.name, orEqual)
}
