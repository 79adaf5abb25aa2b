// Package set is the commands on sets.
package set

import (
	"gridis/command"
	"gridis/store/set"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
	fast  = command.Fast
)

var storeKeys = []command.Keys{command.KeyAt(0, command.Overwrites), command.KeyRange(1, -1, command.Reads)}

// Family declares the commands.
var Family = command.Family{Name: "set", Category: "set", Commands: []command.Spec{
	{Name: "SADD", Syntax: "key member...", Run: add,
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Adds members, and counts the new ones."},
	{Name: "SREM", Syntax: "key member...", Run: remove,
		Flags: command.Write | fast, Keys: command.Key(command.Removes),
		Summary: "Removes members. The key goes with its last one."},
	{Name: "SMOVE", Syntax: "source destination member", Run: move, Event: "srem",
		Flags: command.Write | fast, Keys: []command.Keys{command.KeyAt(0, command.Takes), command.KeyAt(1, command.Inserts)},
		Summary: "Takes a member out of one set and adds it to another."},
	{Name: "SISMEMBER", Syntax: "key member", Run: has,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Tells whether a set has a member."},
	{Name: "SMISMEMBER", Syntax: "key member...", Run: hasEach,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Tells whether a set has each of several members."},
	{Name: "SCARD", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the members of a set."},
	{Name: "SMEMBERS", Syntax: "key", Run: members,
		Flags: read | command.Unordered, Keys: command.Key(command.Reads),
		Summary: "Reads a whole set."},
	{Name: "SSCAN", Syntax: "key cursor [MATCH pattern] [COUNT count]", Run: scan,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Reads a set a page at a time."},

	{Name: "SRANDMEMBER", Syntax: "key [count]", Run: random,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Draws members by chance. A negative count allows repeats."},
	{Name: "SPOP", Syntax: "key [count]", Run: pop,
		Flags: command.Write | fast | command.Random, Keys: command.Key(command.Takes),
		Summary: "Draws members by chance, and removes them."},

	{Name: "SINTER", Syntax: "key...", Run: combine(set.Intersection),
		Flags: read | command.Unordered, Keys: command.EveryKey(command.Reads),
		Summary: "Lists the members that are in all of some sets."},
	{Name: "SUNION", Syntax: "key...", Run: combine(set.Union),
		Flags: read | command.Unordered, Keys: command.EveryKey(command.Reads),
		Summary: "Lists the members that are in any of some sets."},
	{Name: "SDIFF", Syntax: "key...", Run: combine(set.Difference),
		Flags: read | command.Unordered, Keys: command.EveryKey(command.Reads),
		Summary: "Lists the members of the first set that are in none of the others."},
	{Name: "SINTERSTORE", Syntax: "destination key...", Run: combineInto(set.Intersection),
		Flags: write, Keys: storeKeys,
		Summary: "Makes a key the set that SINTER would give."},
	{Name: "SUNIONSTORE", Syntax: "destination key...", Run: combineInto(set.Union),
		Flags: write, Keys: storeKeys,
		Summary: "Makes a key the set that SUNION would give."},
	{Name: "SDIFFSTORE", Syntax: "destination key...", Run: combineInto(set.Difference),
		Flags: write, Keys: storeKeys,
		Summary: "Makes a key the set that SDIFF would give."},
	{Name: "SINTERCARD", Syntax: "numkeys key... [LIMIT limit]", Run: countIntersection,
		Flags: read, Keys: []command.Keys{command.CountedKeys(0, command.Reads)},
		Summary: "Counts the members that are in all of some sets, up to a limit."},
}}

// open looks up the first argument.
func open(c *command.Call) (set.Set, error) { return set.Open(c.Tx, c.Args[0]) }
