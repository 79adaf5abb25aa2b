package keyset

import (
	"errors"
	"strconv"

	"gridis/command"
	"gridis/query"
	"gridis/query/pattern"
	"gridis/store"
)

const tokenBase = 36

func claim(c *command.Call) error {
	shape, w, err := readClaim(c)
	if err != nil {
		return err
	}
	return takeShaped(c, shape, w)
}

func readClaim(c *command.Call) (query.Shape, waiting, error) {
	o := readOptions(c, 2)
	o.current = "the claim's time"
	shape := query.Shape{ClaimMillis: o.milliseconds()}
	if pattern.Is(c.Args[0]) {
		o.Fail(errors.New("a claim needs a named keyset: make one with KEYSET.CREATE"))
	}
	w, err := readTake(c, o, &shape)
	return shape, w, err
}

func writeClaims(c *command.Call, rows []query.Row) {
	c.Reply.Array(len(rows))
	for _, row := range rows {
		c.Reply.Array(4)
		c.Reply.Bulk(row.Key)
		command.WriteAttributes(c.Reply, row.Attributes)
		c.Reply.Bulk(strconv.AppendInt(c.Scratch(), row.Claim.Token, tokenBase))
		c.Reply.Int64(row.Claim.Deliveries)
	}
}

// withClaim runs work if the arguments "key token" are those of a claim that holds, and replies whether they are.
func withClaim(c *command.Call, o *options, work func(*store.Entry, query.Claim)) error {
	if o.More() {
		o.unknown()
	}
	if o.Err() != nil {
		return o.Err()
	}
	token, _ := strconv.ParseInt(string(c.Args[1]), tokenBase, 64) // one that is malformed is that of no claim
	e := c.Tx.Find(c.Args[0])
	claim, held := c.Tenant.Keysets.Held(&e, token)
	if held {
		work(&e, claim)
	}
	c.Reply.Flag(held)
	return nil
}

func acknowledge(c *command.Call) error {
	return withClaim(c, readOptions(c, 2), func(e *store.Entry, _ query.Claim) { e.Delete() })
}

func release(c *command.Call) error {
	o, delay := readOptions(c, 2), int64(0)
	if o.once("DELAY") {
		delay = o.between(0, maxMillis)
	}
	return withClaim(c, o, func(e *store.Entry, claim query.Claim) {
		claim.Token, claim.Until = 0, 0
		if delay > 0 {
			claim.Until = c.Tx.Now() + delay
		}
		c.Tenant.Keysets.SetClaim(c.Tx, e.Key(), claim)
	})
}

func extend(c *command.Call) error {
	o := readOptions(c, 2)
	o.current = "the claim's time"
	millis := o.milliseconds()
	return withClaim(c, o, func(e *store.Entry, claim query.Claim) {
		claim.Until = c.Tx.Now() + millis
		c.Tenant.Keysets.SetClaim(c.Tx, e.Key(), claim)
	})
}
