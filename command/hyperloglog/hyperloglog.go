// Package hyperloglog is the commands that estimate how many distinct items there are.
package hyperloglog

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store/hll"
)

// Family declares the commands.
var Family = command.Family{Name: "hyperloglog", Category: "hyperloglog", Commands: []command.Spec{
	{Name: "PFADD", Syntax: "key [element...]", Run: worded(add),
		Flags: command.Write | command.DenyOOM | command.Fast, Keys: command.Key(command.Inserts),
		Summary: "Shows items to a HyperLogLog, and tells whether that changed it."},
	{Name: "PFCOUNT", Syntax: "key...", Run: worded(count),
		Flags: command.ReadOnly | command.MayReplicate, Keys: command.EveryKey(command.Refreshes),
		Summary: "Estimates how many distinct items some HyperLogLogs have seen between them."},
	{Name: "PFMERGE", Syntax: "destination [source...]", Run: worded(merge), Event: "pfadd",
		Flags:   command.Write | command.DenyOOM,
		Keys:    []command.Keys{command.KeyAt(0, "RW access insert"), command.KeyRange(1, -1, command.Reads)},
		Summary: "Adds to a HyperLogLog all that some others have seen."},
}}

// worded gives a handler's errors the texts that clients know.
func worded(run func(*command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error {
		switch err := run(c); err {
		case hll.ErrNotSketch:
			return resp.Error("WRONGTYPE Key is not a valid HyperLogLog string value.")
		case hll.ErrCorrupt:
			return resp.Error("INVALIDOBJ Corrupted HLL object detected")
		default:
			return err
		}
	}
}

func add(c *command.Call) error {
	s, err := hll.Open(c.Tx, c.Args[0])
	if err != nil {
		return err
	}
	changed, err := s.Add(c.Args[1:])
	c.Reply.Flag(changed)
	return err
}

func count(c *command.Call) error {
	if len(c.Args) > 1 || c.Caller.ReadsCopy() { // only the source may cache an estimate in a copy
		return countUnion(c)
	}
	s, err := hll.Open(c.Tx, c.Args[0])
	if err != nil {
		return err
	}
	c.Tx.Label("") // caching the estimate in the value causes no notification
	estimate, err := s.Count()
	c.Reply.Int64(estimate)
	return err
}

func countUnion(c *command.Call) error {
	var u hll.Union
	if err := includeAll(c, &u); err != nil {
		return err
	}
	c.Reply.Int64(u.Count())
	return nil
}

func merge(c *command.Call) error {
	var u hll.Union
	c.Tx.CountLookups()
	if err := includeAll(c, &u); err != nil {
		return err
	}
	destination := hll.Sketch{Entry: c.Tx.Peek(c.Tx.DB(), c.Args[0])}
	c.Reply.OK()
	return destination.Merge(&u)
}

func includeAll(c *command.Call, u *hll.Union) error {
	for _, key := range c.Args {
		s, err := hll.Open(c.Tx, key)
		if err == nil {
			err = u.Include(&s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
