package strings

import (
	"math"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// expiry is an option such as EX, or the one word that may stand in its place.
type expiry struct {
	unit        command.TimeUnit
	time        []byte
	alternative bool
}

// read lets an option be repeated, but not mixed with another.
func (x *expiry) read(o *command.Options, alternative string) {
	if x.unit == command.NoTime && o.Accept(alternative) {
		x.alternative = true
		return
	}
	unit := o.AcceptTimeUnit()
	if unit == command.NoTime || x.alternative || x.unit != command.NoTime && x.unit != unit {
		o.Fail(command.ErrSyntax)
	}
	x.unit, x.time = unit, o.Next()
}

func put(e *store.Entry, value []byte, deadline int64, keepDeadline bool) {
	switch {
	case keepDeadline:
		e.Update(value)
	case deadline != 0 && e.Tx().HasCome(deadline):
		e.Delete()
	default:
		e.Put(value, deadline)
	}
}

func set(c *command.Call) error {
	if len(c.Args) > 2 {
		return setWithOptions(c)
	}
	var e store.Entry
	_ = c.Tx.OpenInto(&e, c.Args[0], store.String) // a value of any type is replaced
	e.Put(c.Args[1], 0)
	c.Reply.OK()
	return nil
}

func setWithOptions(c *command.Call) error {
	var when condition
	var expiry expiry
	replyOld := false
	o := command.ReadOptions(c.Args[2:])
	for o.More() {
		if o.Accept("GET") {
			replyOld = true
		} else if !when.readPresence(&o) && !when.readMatch(&o) {
			expiry.read(&o, "KEEPTTL")
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	deadline, err := c.PositiveDeadline(expiry.time, expiry.unit)
	if err != nil {
		return err
	}
	if replyOld {
		c.Tx.CountLookups()
	}
	var e store.Entry
	err = c.Tx.OpenInto(&e, c.Args[0], store.String)
	if err != nil && (replyOld || when.comparesValue()) {
		return err
	}
	met, err := when.metBy(&e)
	switch {
	case err != nil:
		return err
	case replyOld:
		replyValue(c, &e)
	case met:
		c.Reply.OK()
	default:
		c.Reply.Null()
	}
	if met {
		put(&e, c.Args[1], deadline, expiry.alternative)
	}
	return nil
}

// setAccess counts a comparison as a read, since enough of them would reveal the value.
func setAccess(args [][]byte) command.Access {
	reads := slices.ContainsFunc(args[2:], func(arg []byte) bool {
		return command.Is(arg, "GET") || len(arg) > 2 && command.Is(arg[:2], "IF")
	})
	if reads {
		return command.Updates
	}
	return command.Overwrites
}

func setIfMissing(c *command.Call) error {
	c.Reply.Flag(putAll(c.Tx, c.Args, condition{test: missing}, 0, false))
	return nil
}

func setFor(unit command.TimeUnit) func(*command.Call) error {
	return func(c *command.Call) error {
		deadline, err := c.PositiveDeadline(c.Args[1], unit)
		if err != nil {
			return err
		}
		e := c.Tx.Find(c.Args[0])
		e.Put(c.Args[2], deadline)
		c.Reply.OK()
		return nil
	}
}

func getAndSet(c *command.Call) error {
	c.Tx.CountLookups()
	e, err := open(c)
	if err != nil {
		return err
	}
	replyValue(c, &e)
	e.Put(c.Args[1], 0)
	return nil
}

func setMany(c *command.Call) error {
	if len(c.Args)%2 != 0 {
		return c.ErrArity()
	}
	putAll(c.Tx, c.Args, condition{}, 0, false)
	c.Reply.OK()
	return nil
}

func setManyIfMissing(c *command.Call) error {
	if len(c.Args)%2 != 0 {
		return c.ErrArity()
	}
	return setIfMissing(c)
}

func setManyWithOptions(c *command.Call) error {
	count, err := command.IntIn(c.Args[0], 1, math.MaxInt32, resp.Error("ERR invalid numkeys value"))
	if err != nil {
		return err
	}
	if 2*count >= int64(len(c.Args)) {
		return resp.Error("ERR wrong number of key-value pairs")
	}
	var when condition
	var expiry expiry
	o := command.ReadOptions(c.Args[1+2*count:])
	for o.More() {
		if !when.readPresence(&o) {
			expiry.read(&o, "KEEPTTL")
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	deadline, err := c.PositiveDeadline(expiry.time, expiry.unit)
	if err != nil {
		return err
	}
	c.Reply.Flag(putAll(c.Tx, c.Args[1:1+2*count], when, deadline, expiry.alternative))
	return nil
}

// putAll writes keys and values if every key meets a condition on its presence.
func putAll(tx *store.Tx, pairs [][]byte, when condition, deadline int64, keepDeadline bool) bool {
	for i := 0; when.test != always && i < len(pairs); i += 2 {
		if e := tx.Find(pairs[i]); e.Exists() != (when.test == present) {
			return false
		}
	}
	for i := 0; i < len(pairs); i += 2 {
		e := tx.Find(pairs[i])
		put(&e, pairs[i+1], deadline, keepDeadline)
	}
	return true
}
