package keyset

import (
	"slices"
	"time"

	"gridis/command"
	"gridis/query"
	"gridis/store"
	"gridis/tenant"
)

func take(c *command.Call) error {
	var shape query.Shape
	w, err := readTake(c, readOptions(c, 2), &shape)
	if err != nil {
		return err
	}
	return takeShaped(c, shape, w)
}

// waiting is the option BLOCK.
type waiting struct {
	blocks  bool
	timeout time.Duration
}

// takeShaped is KEYSET.TAKE and KEYSET.CLAIM.
func takeShaped(c *command.Call, shape query.Shape, w waiting) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Takes)
	if err != nil {
		return err
	}
	*q.Shape = shape
	blocks := w.blocks && !c.Nested()
	if blocks && !c.Coordinates() {
		return takeOrWait(c, q, w.timeout)
	}
	var rows []query.Row
	try := func() (done bool, err error) {
		rows, err = takeFirst(c, q)
		return len(rows) > 0, err
	}
	done, err := try()
	if blocks && !done && err == nil {
		err = c.AwaitSignal(command.Signal{Timeout: w.timeout, Try: try, AtLeaders: func() command.Task { return takersLine.Join(q, store.AllShards) }})
	}
	writeTaken(c, q, rows)
	return err
}

func writeTaken(c *command.Call, q *Query, rows []query.Row) {
	if q.Shape.ClaimMillis == 0 {
		writeRows(c, rows, true)
	} else {
		writeClaims(c, rows)
	}
}

// takeFirst takes those of the first matches that are still there, in one transaction. It returns none only if it has found none.
func takeFirst(c *command.Call, q *Query) ([]query.Row, error) {
	for {
		found, err := findAll(c, q, findToTake)
		if len(found) == 0 || err != nil {
			return nil, err
		}
		choice := takeRequest{q, keysOfRows(found)}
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
	keys := slices.DeleteFunc(slices.Clone(r.Keys), func(key []byte) bool { return !shards.Covers(store.ShardOf(key)) })
	err = c.Writing(shards, func() error {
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

func readTake(c *command.Call, o *options, s *query.Shape) (w waiting, err error) {
	s.Limit, s.Unclaimed = 1, true
	for o.More() {
		if o.once("BLOCK") {
			w.blocks = true
			w.timeout, err = c.Timeout(o.value(), command.Milliseconds)
			o.Fail(err)
		} else {
			readOrder(o, s)
		}
	}
	return w, o.Err()
}

func takeOrWait(c *command.Call, q *Query, timeout time.Duration) error {
	s := q.search
	takers, taker := &c.Tenant.Takers, &tenant.Taker{DB: c.Tx.DB(), Pattern: s.Keyset.Pattern, Example: s.Example}
	takers.Add(taker)
	defer takers.Remove(taker)

	if rows, err := takeFirst(c, q); err != nil || len(rows) > 0 {
		writeTaken(c, q, rows)
		return err
	}
	try := func() (done bool, err error) {
		var rows []query.Row
		s.Tx = c.Tx
		keys, swapped := takers.Collect(taker)
		if swapped != 0 {
			rows, err = s.FindToTake(c.Tx.Locked())
			keys = keysOfRows(rows)
		}
		if err == nil {
			err = c.Enforced(func() error { rows = s.TakeAmong(keys); return nil })
		}
		if err != nil || len(rows) == 0 {
			return false, err
		}
		writeTaken(c, q, rows)
		return true, nil
	}
	return c.Locked(store.AllShards, func() error {
		return c.Await(command.Wait{
			Taker: taker, Timeout: timeout,
			Try: try, TimedOut: func() { c.Reply.Array(0) },
		})
	})
}
