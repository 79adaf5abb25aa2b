package list

import (
	"bytes"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/list"
)

type condition bool

const always, ifExists condition = false, true

func push(end list.End, when condition) func(*command.Call) error {
	return func(c *command.Call) error {
		var l list.List
		if err := c.Tx.OpenInto(&l.Entry, c.Args[0], store.List); err != nil {
			return err
		}
		if when == always || l.Exists() {
			l.Push(end, c.Args[1:]...)
		}
		c.Reply.Int(l.Len())
		return nil
	}
}

func insert(c *command.Call) error {
	after := command.Is(c.Args[1], "AFTER")
	if !after && !command.Is(c.Args[1], "BEFORE") {
		return command.ErrSyntax
	}
	l, err := open(c)
	if err != nil || !l.Exists() {
		c.Reply.Int(0)
		return err
	}
	index := indexOf(&l, c.Args[2])
	if index < 0 {
		c.Reply.Int(-1)
		return nil
	}
	if after {
		index++
	}
	l.Insert(index, c.Args[3])
	c.Reply.Int(l.Len())
	return nil
}

func indexOf(l *list.List, wanted []byte) int {
	for index, element := range l.Range(0, l.Len(), list.Head) {
		if bytes.Equal(element, wanted) {
			return index
		}
	}
	return -1
}

func set(c *command.Call) error {
	l, err := open(c)
	if err != nil {
		return err
	}
	if !l.Exists() {
		return command.ErrNoKey
	}
	index, err := parseIndex(c.Args[1], l.Len())
	if err != nil {
		return err
	}
	if index < 0 {
		return resp.Error("ERR index out of range")
	}
	l.Set(index, c.Args[2])
	c.Reply.OK()
	return nil
}

func remove(c *command.Call) error {
	signed, err := command.IntIn(c.Args[1], -math.MaxInt64, math.MaxInt64, nil)
	if err != nil {
		return err
	}
	l, err := open(c)
	if err != nil {
		return err
	}
	count, from := fromEnd(signed)
	c.Reply.Int(l.Remove(c.Args[2], atMost(count, l.Len()), from))
	return nil
}

func trim(c *command.Call) error {
	l, start, end, err := openRange(c)
	if err != nil {
		return err
	}
	// A trim that removes nothing is still an event, and still fails a WATCH.
	if l.Exists() {
		l.Drop(list.Tail, l.Len()-end)
	}
	if start > 0 {
		l.Drop(list.Head, start)
	}
	c.Reply.OK()
	return nil
}
