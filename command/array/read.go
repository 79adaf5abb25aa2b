package array

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store/array"
)

func replyElement(c *command.Call, a *array.Array, index uint64) {
	if value, found := a.Get(index); found {
		c.Reply.Bulk(value)
	} else {
		c.Reply.Null()
	}
}

func get(c *command.Call) error {
	a, err := open(c)
	if err != nil {
		return err
	}
	index, err := parseIndex(c.Args[1])
	if err != nil {
		return err
	}
	replyElement(c, &a, index)
	return nil
}

func getMany(c *command.Call) error {
	a, err := open(c)
	if err == nil {
		err = checkIndexes(c.Args[1:], 1)
	}
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 1)
	for _, arg := range c.Args[1:] {
		replyElement(c, &a, indexOf(arg))
	}
	return nil
}

func getRange(c *command.Call) error {
	const maxItems = 1_000_000
	from, to, err := parseRange(c)
	if err != nil {
		return err
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	if distance(from, to) >= maxItems {
		return fmt.Errorf("range exceeds maximum of %d items", maxItems)
	}
	c.Reply.Array(int(distance(from, to)) + 1)
	replyRange(c, &a, from, to)
	return nil
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

// replyRange writes an item for each index.
func replyRange(c *command.Call, a *array.Array, from, to uint64) {
	written := uint64(0)
	padTo := func(items uint64) {
		for ; written < items; written++ {
			c.Tx.Work(1)
			c.Reply.Null()
		}
	}
	for index, value := range a.Range(from, to) {
		padTo(distance(from, index))
		c.Reply.Bulk(value)
		written++
	}
	padTo(distance(from, to) + 1)
}

func scan(c *command.Call) error {
	from, to, err := parseRange(c)
	if err != nil {
		return err
	}
	if len(c.Args) != 3 && len(c.Args) != 5 {
		return c.ErrArity()
	}
	l := listing{from: from, to: to, limit: math.MaxInt64, withValues: true}
	o := command.ReadOptions(c.Args[3:])
	if o.Accept("LIMIT") {
		l.readLimit(&o)
	} else if o.More() {
		o.Fail(command.ErrSyntax)
	}
	if o.Err() != nil {
		return o.Err()
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	return l.reply(c, &a, func([]byte) bool { return true })
}

// A listing is a request for some of the elements in a range.
type listing struct {
	from, to   uint64
	limit      int64
	withValues bool
}

func (l *listing) readLimit(o *command.Options) {
	l.limit = o.Int()
	if l.limit <= 0 {
		o.Fail(resp.Error("ERR LIMIT must be positive"))
	}
}

func (l *listing) reply(c *command.Call, a *array.Array, wanted func(value []byte) bool) error {
	for list := (command.Listing{Reply: c.Reply}); list.NextPass(); {
		for index, value := range a.Range(l.from, l.to) {
			if wanted(value) && list.Add() {
				l.replyItem(c.Reply, index, value)
			}
			if int64(list.Items) == l.limit {
				break
			}
			if c.Abandoned() {
				return command.ErrNoReply
			}
		}
	}
	return nil
}

func (l *listing) replyItem(w *resp.Writer, index uint64, value []byte) {
	if !l.withValues {
		w.Uint64(index)
		return
	}
	w.Array(2)
	w.Uint64(index)
	w.Bulk(value)
}

func length(c *command.Call) error {
	a, err := open(c)
	if err == nil {
		c.Reply.Uint64(a.Len())
	}
	return err
}

func count(c *command.Call) error {
	a, err := open(c)
	if err == nil {
		c.Reply.Int(a.Count())
	}
	return err
}

// describe has Redis's fields. Its slices are our chunks, all of which are sparse.
func describe(c *command.Call) error {
	const sliceSize = 4096 // Redis's default, though a chunk may span any number of indexes
	o := command.ReadOptions(c.Args[1:])
	full := o.Accept("FULL")
	if o.More() {
		return command.ErrSyntax
	}
	a, err := open(c)
	switch {
	case err != nil:
		return err
	case !a.Exists():
		return command.ErrNoKey
	case full:
		c.Reply.Map(12)
	default:
		c.Reply.Map(7)
	}
	w := c.Reply
	w.Field("count").Int(a.Count())
	w.Field("len").Uint64(a.Len())
	w.Field("next-insert-index").Uint64(a.Cursor())
	w.Field("slices").Int(a.Chunks())
	w.Field("directory-size").Int(a.Chunks())
	w.Field("super-dir-entries").Int(0)
	w.Field("slice-size").Int(sliceSize)
	if full {
		w.Field("dense-slices").Int(0)
		w.Field("sparse-slices").Int(a.Chunks())
		w.Field("avg-dense-size").Double(0)
		w.Field("avg-dense-fill").Double(0)
		w.Field("avg-sparse-size").Double(float64(a.Count()) / float64(a.Chunks()))
	}
	return nil
}
