package list

import (
	"math"

	"gridis/command"
	"gridis/store"
	"gridis/store/list"
)

var (
	pushEvents = [...]string{list.Head: "lpush", list.Tail: "rpush"}
	popEvents  = [...]string{list.Head: "lpop", list.Tail: "rpop"}
)

// single is the count of a pop that replies with an element, not an array.
const single = -1

// take removes elements from a list that exists, and replies with them.
func take(c *command.Call, l *list.List, from list.End, count int) {
	if count == single {
		c.Reply.Bulk(l.Peek(from))
		count = 1
	} else {
		count = min(count, l.Len())
		start, end := from.Span(count, l.Len())
		replyRange(c, l, start, end, from)
	}
	if count > 0 {
		c.Tx.Label(popEvents[from])
		l.Drop(from, count)
	}
}

func pop(from list.End) func(*command.Call) error {
	return func(c *command.Call) (err error) {
		count := int64(single)
		if len(c.Args) > 2 {
			return c.ErrArity()
		}
		if len(c.Args) == 2 {
			if count, err = command.IntIn(c.Args[1], 0, math.MaxInt64, command.ErrNotPositive); err != nil {
				return err
			}
		}
		var l list.List
		switch err := c.Tx.OpenInto(&l.Entry, c.Args[0], store.List); {
		case err != nil:
			return err
		case l.Exists():
			take(c, &l, from, int(count))
		case count == single:
			c.Reply.Null()
		default:
			c.Reply.NullArray()
		}
		return nil
	}
}

// firstPop is a pop from the first of some lists that exists.
type firstPop struct {
	keys  [][]byte
	from  list.End
	count int
}

// parseFirstPop reads the arguments of LMPOP.
func parseFirstPop(args [][]byte) (firstPop, error) {
	p, err := command.ReadMultiPop(args, "LEFT", "RIGHT")
	if p.Last {
		return firstPop{p.Keys, list.Tail, p.Count}, err
	}
	return firstPop{p.Keys, list.Head, p.Count}, err
}

func (p firstPop) try(c *command.Call) (done bool, err error) {
	for _, key := range p.keys {
		l, err := list.Open(c.Tx, key)
		if err != nil {
			return false, err
		}
		if l.Exists() {
			c.Reply.Array(2)
			c.Reply.Bulk(key)
			take(c, &l, p.from, p.count)
			return true, nil
		}
	}
	return false, nil
}

func (p firstPop) await(c *command.Call, seconds []byte) error {
	timeout, err := c.Timeout(seconds, command.Seconds)
	if err != nil {
		return err
	}
	if done, err := p.try(c); done || err != nil {
		return err
	}
	return c.Block(command.Wait{
		Keys: p.keys, Kind: store.List, Timeout: timeout,
		Try:      func() (bool, error) { return p.try(c) },
		TimedOut: func() { c.Reply.NullArray() },
	})
}

func popMany(c *command.Call) error {
	p, err := parseFirstPop(c.Args)
	if err != nil {
		return err
	}
	done, err := p.try(c)
	if !done {
		c.Reply.NullArray()
	}
	return err
}

func awaitPopMany(c *command.Call) error {
	p, err := parseFirstPop(c.Args[1:])
	if err != nil {
		return err
	}
	return p.await(c, c.Args[0])
}

func awaitPop(from list.End) func(*command.Call) error {
	return func(c *command.Call) error {
		last := len(c.Args) - 1
		return firstPop{c.Args[:last], from, single}.await(c, c.Args[last])
	}
}
