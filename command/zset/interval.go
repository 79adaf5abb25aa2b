package zset

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"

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
		b.score, err = parseScoreBound(rest)
	case exclusive || bytes.HasPrefix(arg, []byte("[")):
		b.name = arg[1:]
	case string(arg) == "-" || string(arg) == "+":
		b.extreme = arg[0]
	default:
		err = resp.Error("ERR min or max not valid string range item")
	}
	return err
}

// parseScoreBound is as lenient as Redis: the number may start with spaces, it ends
// at a zero byte, it is 0 if empty, and it may be too large or too small to hold.
func parseScoreBound(arg []byte) (float64, error) {
	text, _, _ := bytes.Cut(arg, []byte{0})
	if len(text) == 0 {
		return 0, nil
	}
	text = bytes.TrimLeft(text, " \t\n\v\f\r")
	if score, ok := resp.ParseFloat(text); ok {
		return score, nil
	}
	score, err := strconv.ParseFloat(string(text), 64)
	if outOfRange := errors.Is(err, strconv.ErrRange) || err == nil && score == 0; !outOfRange || bytes.IndexByte(text, '_') >= 0 {
		return 0, resp.Error("ERR min or max is not a float")
	}
	return score, nil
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
