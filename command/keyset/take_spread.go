package keyset

import (
	"slices"
	"time"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/store"
	"gridis/tenant"
)

// This file is KEYSET.TAKE in a spread tenant. It searches every partition, and then takes from the one that has the first match.

var (
	findToTake = command.NewPart("keyset.find-to-take", QueryFormat, rowsFormat, searching((*query.Search).FindToTake))
	takeRows   = command.NewWritingPart("keyset.take", QueryFormat, rowsFormat, searching((*query.Search).Take))
)

func takeFromOnePartition(c *command.Call, q *Query, blocks bool, timeout time.Duration) error {
	for limit, patience := q.Shape.Limit, command.NewPatience(timeout); ; {
		q.Shape.Limit = 1
		found, err := findAll(c, q, findToTake)
		if err != nil {
			return err
		}
		if len(found) > 0 {
			q.Shape.Limit = limit
			taken, err := takeRows.Gather(c, q, store.ShardOf(found[0].Key))
			if err != nil || len(taken[0]) > 0 {
				writeRows(c, slices.Concat(taken...), true)
				return err
			}
			continue
		}
		var arrived []bool
		if left, waits := patience.Left(); blocks && waits {
			arrived, err = awaitMatch.Race(c, matchWait{q, left}, store.AllShards)
		}
		if !slices.Contains(arrived, true) {
			c.Reply.Array(0)
			return err
		}
	}
}

type matchWait struct {
	Query   *Query
	Timeout time.Duration
}

func matchWaitFormat(c *wire.Coder, w *matchWait) {
	QueryFormat(c, &w.Query)
	wire.Int(c, &w.Timeout)
}

// awaitMatch blocks until there is something to take, and reports whether there is.
var awaitMatch = command.NewPart("keyset.await", matchWaitFormat, wire.Bool, func(c *command.Call, v matchWait, shards store.Shards) (arrived bool, err error) {
	s, err := v.Query.Search(c)
	if err != nil {
		return false, err
	}
	takers, taker := &c.Tenant.Takers, &tenant.Taker{DB: c.Tx.DB(), Pattern: s.Keyset.Pattern, Example: s.Example}
	takers.Add(taker)
	defer takers.Remove(taker)
	if rows, err := s.Find(shards); err != nil || len(rows) > 0 {
		return len(rows) > 0, err
	}
	wait := command.Wait{Taker: taker, Timeout: v.Timeout, TimedOut: func() {}}
	wait.Try = func() (bool, error) {
		s.Tx = c.Tx
		keys, swapped := takers.Collect(taker)
		arrived = swapped != 0 || slices.ContainsFunc(keys, func(key []byte) bool { return s.Matches(new(c.Tx.Peek(c.Tx.DB(), key))) })
		return arrived, nil
	}
	err = c.Locked(store.AllShards, func() error { return c.Await(wait) })
	return arrived, err
})
