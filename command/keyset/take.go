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
	blocks = blocks && !c.Nested()
	if blocks && !c.Coordinates() {
		return takeOrWait(c, s, timeout)
	}
	var rows []query.Row
	try := func() (done bool, err error) {
		rows, err = takeFirst(c, q)
		return len(rows) > 0, err
	}
	done, err := try()
	if blocks && !done && err == nil {
		err = c.AwaitSignal(command.Signal{Timeout: timeout, Try: try, AtLeaders: func() command.Task { return takersLine.Join(q, store.AllShards) }})
	}
	writeRows(c, rows, true)
	return err
}

// takeFirst takes those of the first matches that are still there, in one transaction. It returns none only if it has found none.
func takeFirst(c *command.Call, q *Query) ([]query.Row, error) {
	for {
		found, err := findAll(c, q, findToTake)
		if len(found) == 0 || err != nil {
			return nil, err
		}
		choice := takeRequest{Query: q}
		for _, row := range found {
			choice.Keys = append(choice.Keys, row.Key)
		}
		var taken []query.Row
		err = c.Atomically(func() error {
			parts, err := takeRows.GatherAt(c, choice, choice.Keys)
			if err == nil {
				taken, err = q.merge(parts)
			}
			return err
		})
		if len(taken) > 0 || err != nil {
			return taken, err
		}
	}
}

type takeRequest struct {
	Query *Query
	Keys  [][]byte
}

var findToTake = command.NewPart("keyset.find-to-take", QueryFormat, rowsFormat, searching((*query.Search).FindToTake))

var takeRows = command.NewWritingPart("keyset.take", takeRequestFormat, rowsFormat, func(c *command.Call, r takeRequest, shards store.Shards) (taken []query.Row, err error) {
	s, err := r.Query.Search(c)
	if err != nil {
		return nil, err
	}
	keys := slices.DeleteFunc(r.Keys, func(key []byte) bool { return !shards.Covers(store.ShardOf(key)) })
	err = c.Locked(shards, func() error {
		taken = s.TakeAmong(keys)
		return nil
	})
	return taken, err
})

var takersLine = command.NewLine("keyset.wait", QueryFormat, func(c *command.Call, q *Query, _ store.Shards) (tenant.Proxy, error) {
	s, err := q.Search(new(*c)) // it outlasts the call
	if err != nil {
		return tenant.Proxy{}, err
	}
	return tenant.Proxy{
		Taker: &tenant.Taker{DB: c.Tx.DB(), Pattern: s.Keyset.Pattern, Example: s.Example},
		Choose: func(tx *store.Tx, written [][]byte) (chosen [][]byte) {
			s.Tx = tx
			for _, key := range written {
				if len(chosen) < s.Limit && s.Matches(new(tx.Peek(tx.DB(), key))) {
					chosen = append(chosen, key)
				}
			}
			return chosen
		},
	}, nil
})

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
