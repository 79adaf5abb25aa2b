package keyset

import (
	"time"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/store"
	"gridis/tenant"
)

func take(c *command.Call) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Takes)
	if err != nil {
		return err
	}
	s := q.search
	s.Limit = 1
	blocks, timeout, err := readTake(c, &s.Shape)
	if err != nil {
		return err
	}
	if c.Coordinates() {
		return takeFromOnePartition(c, q, blocks, timeout)
	}
	if blocks && !c.Nested() {
		return takeOrWait(c, s, timeout)
	}
	rows, err := s.Take(store.AllShards)
	writeRows(c, rows, true)
	return err
}

func readTake(c *command.Call, s *query.Shape) (blocks bool, timeout time.Duration, err error) {
	o := readOptions(c, 2)
	for o.More() {
		if o.once("BLOCK") {
			timeout, err = c.Timeout(o.value(), command.Milliseconds)
			o.Fail(err)
		} else {
			readOrder(o, s)
		}
	}
	return o.seen["BLOCK"], timeout, o.Err()
}

func takeOrWait(c *command.Call, s *query.Search, timeout time.Duration) error {
	takers, taker := &c.Tenant.Takers, &tenant.Taker{DB: c.Tx.DB(), Pattern: s.Keyset.Pattern, Example: s.Example}
	takers.Add(taker)
	defer takers.Remove(taker)

	if rows, err := s.Take(store.AllShards); err != nil || len(rows) > 0 {
		writeRows(c, rows, true)
		return err
	}
	try := func() (done bool, err error) {
		var rows []query.Row
		s.Tx = c.Tx
		if keys, swapped := takers.Collect(taker); swapped != 0 {
			rows, err = s.Take(c.Tx.Locked())
		} else {
			rows = s.TakeAmong(keys)
		}
		if len(rows) > 0 {
			writeRows(c, rows, true)
		}
		return len(rows) > 0, err
	}
	return c.Locked(store.AllShards, func() error {
		return c.Await(command.Wait{
			Taker: taker, Timeout: timeout,
			Try: try, TimedOut: func() { c.Reply.Array(0) },
		})
	})
}

var deleteRows = command.NewWritingPart("keyset.delete", QueryFormat, wire.Int, searching((*query.Search).Delete))

func deleteMatches(c *command.Call) error { return replySum(c, deleteRows, command.Takes) }
