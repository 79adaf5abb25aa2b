// Package list is the commands on lists.
package list

import (
	"gridis/command"
	"gridis/store/list"
)

const (
	read     = command.ReadOnly
	write    = command.Write | command.DenyOOM
	fast     = command.Fast
	blocking = command.Blocking
)

var (
	moveKeys    = []command.Keys{command.KeyAt(0, command.Takes), command.KeyAt(1, command.Inserts)}
	awaitedKeys = []command.Keys{command.KeyRange(0, -2, command.Takes)}
)

// Family declares the commands.
var Family = command.Family{Name: "list", Category: "list", Commands: []command.Spec{
	{Name: "LPUSH", Syntax: "key element...", Run: push(list.Head, always),
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Adds elements at the head, one after another."},
	{Name: "RPUSH", Syntax: "key element...", Run: push(list.Tail, always),
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Adds elements at the tail."},
	{Name: "LPUSHX", Syntax: "key element...", Run: push(list.Head, ifExists), Event: "lpush",
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Is LPUSH, but never creates the list."},
	{Name: "RPUSHX", Syntax: "key element...", Run: push(list.Tail, ifExists), Event: "rpush",
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Is RPUSH, but never creates the list."},
	{Name: "LINSERT", Syntax: "key (BEFORE|AFTER) pivot element", Run: insert,
		Flags: write, Keys: command.Key(command.Inserts),
		Summary: "Adds an element beside the first one that equals the pivot."},
	{Name: "LSET", Syntax: "key index element", Run: set,
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Replaces the element at an index."},
	{Name: "LREM", Syntax: "key count element", Run: remove,
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Removes copies of an element: the first few, the last few if count is negative, or all if it is 0."},
	{Name: "LTRIM", Syntax: "key start stop", Run: trim,
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Keeps only the elements between two indexes."},

	{Name: "LLEN", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the elements of a list."},
	{Name: "LINDEX", Syntax: "key index", Run: at,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads one element. A negative index counts from the tail."},
	{Name: "LRANGE", Syntax: "key start stop", Run: between,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads the elements between two indexes."},
	{Name: "LPOS", Syntax: "key element [RANK rank] [COUNT count] [MAXLEN length]", Run: find,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Finds where an element occurs."},

	{Name: "LPOP", Syntax: "key [count]", Run: pop(list.Head),
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Takes elements from the head. The key goes with its last one."},
	{Name: "RPOP", Syntax: "key [count]", Run: pop(list.Tail),
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Takes elements from the tail. The key goes with its last one."},
	{Name: "LMPOP", Syntax: "numkeys key... (LEFT|RIGHT) [COUNT count]", Run: popMany,
		Flags: command.Write | command.TakesFirst, Keys: []command.Keys{command.CountedKeys(0, command.Takes)},
		Summary: "Takes elements from the first of some lists that has any."},
	{Name: "LMOVE", Syntax: "source destination (LEFT|RIGHT) (LEFT|RIGHT)", Run: moveNow(namedEnds),
		Flags: write, Keys: moveKeys,
		Summary: "Takes an element from an end of one list, and adds it at an end of another."},
	{Name: "RPOPLPUSH", Syntax: "source destination", Run: moveNow(tailToHead),
		Flags: write, Keys: moveKeys,
		Summary: "Is LMOVE from RIGHT to LEFT."},

	{Name: "BLPOP", Syntax: "key... timeout", Run: awaitPop(list.Head),
		Flags: command.Write | blocking | command.TakesFirst, Keys: awaitedKeys,
		Summary: "Waits until one of some lists has an element, and takes its first."},
	{Name: "BRPOP", Syntax: "key... timeout", Run: awaitPop(list.Tail),
		Flags: command.Write | blocking | command.TakesFirst, Keys: awaitedKeys,
		Summary: "Waits until one of some lists has an element, and takes its last."},
	{Name: "BLMPOP", Syntax: "timeout numkeys key... (LEFT|RIGHT) [COUNT count]", Run: awaitPopMany,
		Flags: command.Write | blocking | command.TakesFirst, Keys: []command.Keys{command.CountedKeys(1, command.Takes)},
		Summary: "Is LMPOP, but waits for an element."},
	{Name: "BLMOVE", Syntax: "source destination (LEFT|RIGHT) (LEFT|RIGHT) timeout", Run: awaitMove(namedEnds),
		Flags: write | blocking, Keys: moveKeys,
		Summary: "Is LMOVE, but waits for an element."},
	{Name: "BRPOPLPUSH", Syntax: "source destination timeout", Run: awaitMove(tailToHead),
		Flags: write | blocking, Keys: moveKeys,
		Summary: "Is BLMOVE from RIGHT to LEFT."},
}}

// open looks up the first argument.
func open(c *command.Call) (list.List, error) { return list.Open(c.Tx, c.Args[0]) }

// readEnd takes LEFT or RIGHT.
func readEnd(o *command.Options) list.End {
	if o.Accept("LEFT") {
		return list.Head
	}
	if !o.Accept("RIGHT") {
		o.Fail(command.ErrSyntax)
	}
	return list.Tail
}

// fromEnd turns a count whose sign picks an end into both.
func fromEnd(signed int64) (int, list.End) {
	if signed < 0 {
		return int(-signed), list.Tail
	}
	return int(signed), list.Head
}

// parseIndex gives -1 for an index that is outside the list.
func parseIndex(arg []byte, length int) (int, error) {
	index, err := command.Int(arg)
	if index < 0 {
		index += int64(length)
	}
	if index < 0 || index >= int64(length) {
		return -1, err
	}
	return int(index), err
}

// openRange reads the arguments "key start stop".
func openRange(c *command.Call) (l list.List, start, end int, err error) {
	o := command.ReadOptions(c.Args[1:])
	first, last := o.Int(), o.Int()
	if o.Err() != nil {
		return l, 0, 0, o.Err()
	}
	if l, err = open(c); err == nil {
		start, end = command.Range(first, last, l.Len())
	}
	return l, start, end, err
}
