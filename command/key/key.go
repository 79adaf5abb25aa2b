// Package key is the commands that work on a key of any type.
package key

import (
	"gridis/command"
	"gridis/store"
)

const (
	inspect = command.ReadOnly | command.NoTouch
	write   = command.Write
	fast    = command.Fast

	expireConditions = " [NX|XX|GT|LT]"
)

// Family declares the commands.
var Family = command.Family{Name: "generic", Category: "keyspace", Commands: []command.Spec{
	{Name: "DEL", Syntax: "key...", Run: remove, Merge: command.Sum,
		Flags: write, Keys: command.EveryKey(command.Deletes),
		Summary: "Deletes keys, and counts those that were there."},
	{Name: "UNLINK", Syntax: "key...", Run: remove, Merge: command.Sum,
		Flags: write | fast, Keys: command.EveryKey(command.Deletes),
		Summary: "The same as DEL, which also frees large values in the background."},
	{Name: "EXISTS", Syntax: "key...", Run: count, Merge: command.Sum,
		Flags: inspect | fast, Keys: command.EveryKey(command.Inspects),
		Summary: "Counts how many of the keys exist."},
	{Name: "TOUCH", Syntax: "key...", Run: touch, Merge: command.Sum,
		Flags: command.ReadOnly | fast, Keys: command.EveryKey(command.Inspects),
		Summary: "Marks keys as just used, and counts those that exist."},
	{Name: "TYPE", Syntax: "key", Run: kind,
		Flags: inspect | fast, Keys: command.Key(command.Inspects),
		Summary: "Names the type that a key holds."},

	{Name: "RENAME", Syntax: "key newkey", Run: rename,
		Flags: write, Keys: []command.Keys{command.KeyAt(0, command.Takes), command.KeyAt(1, command.Overwrites)},
		Summary: "Gives a key another name, replacing whatever had it."},
	{Name: "RENAMENX", Syntax: "key newkey", Run: renameIfFree, Event: "rename",
		Flags: write | fast, Keys: []command.Keys{command.KeyAt(0, command.Takes), command.KeyAt(1, command.Creates)},
		Summary: "Gives a key another name, unless that is taken."},
	{Name: "MOVE", Syntax: "key db", Run: move,
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Moves a key to another database, unless it is there already."},
	{Name: "COPY", Syntax: "source destination [DB db] [REPLACE]", Run: duplicate,
		Flags: write | command.DenyOOM, Keys: []command.Keys{command.KeyAt(0, command.Reads), command.KeyAt(1, command.Overwrites)},
		Summary: "Copies a key, with its deadline."},

	{Name: "EXPIRE", Syntax: "key seconds" + expireConditions, Run: expire(command.Seconds),
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Has a key deleted after some seconds."},
	{Name: "PEXPIRE", Syntax: "key milliseconds" + expireConditions, Run: expire(command.Milliseconds),
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Has a key deleted after some milliseconds."},
	{Name: "EXPIREAT", Syntax: "key unix-time-seconds" + expireConditions, Run: expire(command.UnixSeconds),
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Has a key deleted at a time in seconds."},
	{Name: "PEXPIREAT", Syntax: "key unix-time-milliseconds" + expireConditions, Run: expire(command.UnixMilliseconds),
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Has a key deleted at a time in milliseconds."},
	{Name: "PERSIST", Syntax: "key", Run: persist,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Removes a key's deadline."},
	{Name: "TTL", Syntax: "key", Run: deadlineIn(command.Seconds),
		Flags: inspect | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "Tells the seconds that a key has left: -1 if it has no deadline, -2 if it is missing."},
	{Name: "PTTL", Syntax: "key", Run: deadlineIn(command.Milliseconds),
		Flags: inspect | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "TTL in milliseconds."},
	{Name: "EXPIRETIME", Syntax: "key", Run: deadlineIn(command.UnixSeconds),
		Flags: inspect | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "Tells a key's deadline in Unix seconds: -1 if it has none, -2 if it is missing."},
	{Name: "PEXPIRETIME", Syntax: "key", Run: deadlineIn(command.UnixMilliseconds),
		Flags: inspect | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "EXPIRETIME in milliseconds."},

	{Name: "SCAN", Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Run: scan,
		Flags: inspect | command.Random | command.PerNode, Scope: command.ScopeShards,
		Summary: "Lists the keys a page at a time. A key that is there throughout comes exactly once."},
	{Name: "KEYS", Syntax: "pattern", Run: keys, Merge: command.Concatenate,
		Flags: inspect | command.Dangerous | command.Unordered | command.PerNode, Scope: command.ScopeTenant,
		Summary: "Lists every key that matches a pattern."},
	{Name: "RANDOMKEY", Run: randomKey, Merge: command.AnyOne,
		Flags: inspect | command.Random | command.PerNode, Scope: command.ScopeTenant,
		Summary: "Picks any key."},

	{Name: "OBJECT ENCODING", Syntax: "key", Run: describe(encoding),
		Flags: inspect | command.Random, Keys: command.Key(command.Inspects),
		Summary: "Says whether a value is in its packed form or its large one, by Redis's names for them."},
	{Name: "OBJECT IDLETIME", Syntax: "key", Run: describe(idleTime),
		Flags: inspect | command.Random, Keys: command.Key(command.Inspects),
		Summary: "Tells the seconds since a key was last used."},
	{Name: "OBJECT FREQ", Syntax: "key", Run: describe(frequency),
		Flags: inspect | command.Random, Keys: command.Key(command.Inspects),
		Summary: "Tells how often a key is used, on a logarithmic scale, under an LFU policy."},
	{Name: "OBJECT REFCOUNT", Syntax: "key", Run: describe(references),
		Flags: inspect | command.Random, Keys: command.Key(command.Inspects),
		Summary: "Counts the keys that share a value, which is always one."},
}}

func remove(c *command.Call) error { return countKeys(c, (*store.Entry).Delete) }

func count(c *command.Call) error { return countKeys(c, (*store.Entry).Exists) }

// touch works even under CLIENT NO-TOUCH.
func touch(c *command.Call) error {
	return countKeys(c, func(e *store.Entry) bool {
		if e.Exists() {
			e.Touch()
		}
		return e.Exists()
	})
}

func countKeys(c *command.Call, counts func(*store.Entry) bool) error {
	n := 0
	var e store.Entry
	for _, key := range c.Args {
		if e = c.Tx.Find(key); counts(&e) {
			n++
		}
	}
	c.Reply.Int(n)
	return nil
}

func kind(c *command.Call) error {
	e := c.Tx.Find(c.Args[0])
	c.Reply.Status(e.Kind().String())
	return nil
}
