package stream

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

// releasing is an XNACK.
type releasing struct {
	recount func(deliveries int64) int64
	ids     [][]byte
	force   bool
}

func release(c *command.Call) error {
	s, g, err := openGroup(c)
	if err != nil {
		return err
	}
	var r releasing
	if err := r.read(c.Args[2:]); err != nil {
		return err
	}
	ids, err := appendIDs(make([]stream.ID, 0, fewIDs), r.ids)
	if err != nil {
		return err
	}
	c.Tx.Label(noEvent)
	count := 0
	for _, id := range ids {
		p, found := s.Pending(g.Name, id)
		if !found && r.force {
			_, found = s.Get(id)
		}
		if found {
			s.Release(g.Name, id, r.recount(p.Deliveries))
			count++
		}
	}
	c.Reply.Int(count)
	return nil
}

func (r *releasing) read(args [][]byte) error {
	o := command.ReadOptions(args)
	switch {
	case o.Accept("SILENT"):
		r.recount = func(n int64) int64 { return max(n-1, 0) }
	case o.Accept("FAIL"):
		r.recount = func(n int64) int64 { return n }
	case o.Accept("FATAL"):
		r.recount = func(int64) int64 { return math.MaxInt64 }
	default:
		return resp.Error("ERR mode must be SILENT, FAIL, or FATAL")
	}
	for o.More() {
		switch {
		case o.Accept("FORCE"):
			r.force = true
		case o.AcceptBefore("RETRYCOUNT", 1):
			count := nextNatural(&o, resp.Error("ERR Invalid RETRYCOUNT value, must be >= 0"))
			r.recount = func(int64) int64 { return int64(count) }
		case o.AcceptBefore("IDS", 1):
			count := o.IntIn(1, math.MaxInt32, resp.Error("ERR numids must be a positive integer"))
			if count > int64(len(o.Rest())) {
				return resp.Error("ERR number of IDs doesn't match numids")
			}
			r.ids = o.Take(count)
		default:
			return resp.Error(fmt.Sprintf("ERR Unrecognized XNACK option '%s'", o.Next()))
		}
	}
	if r.ids == nil {
		o.Fail(resp.Error("ERR syntax error, expected IDS keyword"))
	}
	return o.Err()
}

// oneMore counts a delivery, unless XNACK has made the count as high as it goes.
func oneMore(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }
