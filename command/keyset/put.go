package keyset

import (
	"errors"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query/attribute"
	"gridis/store"
)

type replacement struct {
	Entry newEntry
	Lease int64
	If    []byte // an example, or nil
}

func put(c *command.Call) error {
	k, err := c.Tenant.Keysets.Resolve(c.Args[0])
	if err != nil {
		return err
	}
	o, r := readPut(c)
	if o.Err() != nil {
		return o.Err()
	}
	if r.Entry, err = readEntry(c, k.Pattern, o.Rest()[0], o); err != nil {
		return err
	}
	return c.Atomically(func() error {
		stored, err := replaceEntry.GatherAt(c, r, [][]byte{r.Entry.Key})
		if err == nil && stored[0] {
			c.Reply.Bulk(r.Entry.Key)
		} else {
			c.Reply.Null()
		}
		return err
	})
}

// readPut reads the options. What remains in o is the object.
func readPut(c *command.Call) (o *options, r replacement) {
	for o = readOptions(c, 1); len(o.Rest()) > 1; {
		switch {
		case o.once("PX"):
			r.Lease = o.milliseconds()
		case o.once("IF"):
			r.If = o.value()
		case o.once("JSON", "KEYONLY"), o.once("KEYONLY", "JSON"):
		default:
			o.unknown()
		}
	}
	if !o.More() {
		o.Fail(c.ErrArity())
	}
	return o, r
}

var replaceEntry = command.NewWritingPart("keyset.put", replacementFormat, wire.Bool, func(c *command.Call, r replacement, shard store.Shards) (stored bool, err error) {
	test, err := r.condition(c)
	if err != nil {
		return false, err
	}
	err = c.Writing(shard, func() error {
		e := c.Tx.Peek(c.Tx.DB(), r.Entry.Key)
		stored = test(&e)
		if stored {
			e.Clear()
			r.Entry.store(c.Tx, r.Lease)
		}
		return nil
	})
	return stored, err
})

// condition checks the user's rights, and returns the test that the present entry must pass.
func (r *replacement) condition(c *command.Call) (func(*store.Entry) bool, error) {
	if r.If == nil {
		return func(*store.Entry) bool { return true }, checkAccess(c, r.Entry.Key, command.Overwrites)
	}
	k, err := c.Tenant.Keysets.Resolve(c.Args[0])
	if err != nil {
		return nil, err
	}
	wanted, err := parseExample(c, k.Schema, r.If, command.Overwrites)
	switch {
	case err != nil:
		return nil, err
	case len(wanted.Has) > 0:
		return nil, errors.New("IF tests the one entry, so it cannot use $has or $parent")
	}
	var view attribute.View
	return func(e *store.Entry) bool { return k.Show(&view, e) && wanted.Matches(&view) }, checkAccess(c, r.Entry.Key, command.Updates)
}
