package list

import (
	"bytes"

	"gridis/command"
	"gridis/store"
	"gridis/store/list"
)

// move takes an element from the list that is the first argument to the one that is the second.
type move struct{ from, to list.End }

type moveParser func(args [][]byte) (move, error)

func tailToHead([][]byte) (move, error) { return move{list.Tail, list.Head}, nil }

func namedEnds(args [][]byte) (move, error) {
	o := command.ReadOptions(args[2:])
	m := move{readEnd(&o), readEnd(&o)}
	return m, o.Err()
}

func (m move) try(c *command.Call) (done bool, err error) {
	source, err := open(c)
	if err != nil || !source.Exists() {
		return false, err
	}
	destination, err := list.Open(c.Tx, c.Args[1])
	if err != nil {
		return false, err
	}
	element := source.Peek(m.from)
	if bytes.Equal(c.Args[0], c.Args[1]) {
		element = c.Tx.Keep(element)
	}
	// The push comes first, so a list that is moved onto itself is never empty, and keeps its deadline.
	c.Tx.Label(pushEvents[m.to])
	destination.Push(m.to, element)
	take(c, &source, m.from, single)
	return true, nil
}

func moveNow(parse moveParser) func(*command.Call) error {
	return func(c *command.Call) error {
		m, err := parse(c.Args)
		if err != nil {
			return err
		}
		done, err := m.try(c)
		if !done {
			c.Reply.Null()
		}
		return err
	}
}

func awaitMove(parse moveParser) func(*command.Call) error {
	return func(c *command.Call) error {
		m, err := parse(c.Args)
		if err != nil {
			return err
		}
		timeout, err := c.Timeout(c.Args[len(c.Args)-1], command.Seconds)
		if err != nil {
			return err
		}
		if done, err := m.try(c); done || err != nil {
			return err
		}
		if c.Nested() {
			c.Reply.Null()
			return nil
		}
		return c.Block(command.Wait{
			Keys: c.Args[:1], Kind: store.List, Timeout: timeout,
			Try:      func() (bool, error) { return m.try(c) },
			TimedOut: func() { c.Reply.NullArray() },
		})
	}
}
