package zset

import (
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/zset"
)

var popEvents = [...]string{zset.Ascending: "zpopmin", zset.Descending: "zpopmax"}

func pop(order zset.Order) func(*command.Call) error {
	return func(c *command.Call) (err error) {
		count, counted := int64(1), len(c.Args) > 1
		if len(c.Args) > 2 {
			return command.ErrSyntax
		}
		if counted {
			if count, err = command.IntIn(c.Args[1], 0, math.MaxInt64, command.ErrNotPositive); err != nil {
				return err
			}
		}
		z, err := open(c)
		if err != nil {
			return err
		}
		ranks := z.Ranks().Slice(0, int(count), order)
		if counted || !z.Exists() {
			listing{c.Reply, true}.writeRanks(&z, ranks, order)
		} else {
			c.Reply.Array(2)
			writeElement(c.Reply, z.At(ranks.Start))
		}
		z.RemoveRanks(ranks)
		return nil
	}
}

// multiPop takes from the first of some keys that exists.
type multiPop struct {
	keys  [][]byte
	order zset.Order
	count int
	flat  bool // the reply is the key, a member and its score, side by side
}

func awaitOne(order zset.Order) func(*command.Call) error {
	return func(c *command.Call) error {
		last := len(c.Args) - 1
		return multiPop{keys: c.Args[:last], order: order, count: 1, flat: true}.await(c, c.Args[last])
	}
}

func popFirst(c *command.Call) error {
	p, err := readMultiPop(c.Args)
	if err != nil {
		return err
	}
	done, err := p.try(c)
	if !done {
		c.Reply.NullArray()
	}
	return err
}

func awaitFirst(c *command.Call) error {
	p, err := readMultiPop(c.Args[1:])
	if err != nil {
		return err
	}
	return p.await(c, c.Args[0])
}

func readMultiPop(args [][]byte) (multiPop, error) {
	p, err := command.ReadMultiPop(args, "MIN", "MAX")
	order := zset.Ascending
	if p.Last {
		order = zset.Descending
	}
	return multiPop{keys: p.Keys, order: order, count: p.Count}, err
}

func (p multiPop) await(c *command.Call, seconds []byte) error {
	timeout, err := c.Timeout(seconds, command.Seconds)
	if err != nil {
		return err
	}
	return c.Await(command.Wait{Keys: p.keys, Kind: store.SortedSet, Timeout: timeout,
		Try:      func() (bool, error) { return p.try(c) },
		TimedOut: func() { c.Reply.NullArray() },
	})
}

func (p multiPop) try(c *command.Call) (done bool, err error) {
	for _, key := range p.keys {
		z, err := zset.Open(c.Tx, key)
		if err != nil {
			return false, err
		}
		if z.Exists() {
			ranks := z.Ranks().Slice(0, p.count, p.order)
			p.reply(c.Reply, &z, ranks)
			c.Tx.Label(popEvents[p.order])
			z.RemoveRanks(ranks)
			return true, nil
		}
	}
	return false, nil
}

func (p multiPop) reply(w *resp.Writer, z *zset.SortedSet, ranks zset.Span) {
	if p.flat {
		w.Array(3)
		w.Bulk(z.Key())
		writeElement(w, z.At(ranks.Start))
		return
	}
	w.Array(2)
	w.Bulk(z.Key())
	w.Array(ranks.Len())
	for e := range z.Range(ranks, p.order) {
		w.Array(2)
		writeElement(w, e)
	}
}
