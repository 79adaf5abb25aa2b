package set

import (
	"iter"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/pack"
	"gridis/store/set"
)

type operation func([]set.Set) iter.Seq[[]byte]

func openAll(c *command.Call, keys [][]byte) (sets []set.Set, err error) {
	sets = make([]set.Set, len(keys))
	for i, key := range keys {
		if sets[i], err = set.Open(c.Tx, key); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func combine(operate operation) func(*command.Call) error {
	return func(c *command.Call) error {
		sets, err := openAll(c, c.Args)
		if err != nil {
			return err
		}
		start, n := c.Reply.Mark(), 0
		for member := range operate(sets) {
			c.Reply.Bulk(member)
			n++
		}
		c.Reply.Insert(start, (*resp.Writer).Set, n)
		return nil
	}
}

func combineInto(operate operation) func(*command.Call) error {
	return func(c *command.Call) error {
		c.Tx.CountLookups()
		sets, err := openAll(c, c.Args[1:])
		if err != nil {
			return err
		}
		var result []byte // a copy, since the destination may be one of the sets
		for member := range operate(sets) {
			result = store.Pack(c.Tx, result, member)
		}
		destination := set.Set{Entry: c.Tx.Peek(c.Tx.DB(), c.Args[0])}
		if len(result) == 0 {
			destination.Delete()
		}
		destination.Clear()
		for member := range pack.Items(result) {
			destination.Add(member)
		}
		c.Reply.Int(destination.Len())
		return nil
	}
}

func countIntersection(c *command.Call) error {
	keyCount, err := command.KeyCount(c.Args[0])
	if err != nil {
		return err
	}
	keys, options, err := command.SplitKeys(keyCount, c.Args[1:])
	if err != nil {
		return err
	}
	var limit, n int64
	o := command.ReadOptions(options)
	for o.More() {
		if o.Accept("LIMIT") {
			limit = o.IntIn(0, math.MaxInt64, resp.Error("ERR LIMIT can't be negative"))
		} else {
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	sets, err := openAll(c, keys)
	if err != nil {
		return err
	}
	for range set.Intersection(sets) {
		if n++; n == limit {
			break
		}
	}
	c.Reply.Int64(n)
	return nil
}
