// Package strings is the commands on strings.
package strings

import (
	"gridis/command"
	"gridis/store"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
	fast  = command.Fast

	expirySyntax = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
	matchSyntax  = "IFEQ value|IFNE value|IFDEQ digest|IFDNE digest"
)

// Family declares the commands.
var Family = command.Family{Name: "string", Category: "string", Commands: []command.Spec{
	{Name: "GET", Syntax: "key", Run: get,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads a string."},
	{Name: "MGET", Syntax: "key...", Run: getMany, Merge: command.ByKey,
		Flags: read | fast, Keys: command.EveryKey(command.Reads),
		Summary: "Reads several strings, with a null for each key that holds none."},
	{Name: "GETDEL", Syntax: "key", Run: getAndDelete,
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Reads a string and deletes it."},
	{Name: "GETEX", Syntax: "key [" + expirySyntax + "|PERSIST]", Run: getAndExpire,
		Flags: command.Write | fast, Keys: command.Key(command.Updates),
		Summary: "Reads a string, and sets or removes its deadline."},
	{Name: "STRLEN", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the bytes of a string."},

	{Name: "SET", Syntax: "key value [NX|XX|" + matchSyntax + "] [GET] [" + expirySyntax + "|KEEPTTL]", Run: set,
		Flags: write, Keys: []command.Keys{{Access: command.Updates, AccessFor: setAccess}},
		Summary: "Makes a key a string, whatever it held, if a condition is met."},
	{Name: "SETNX", Syntax: "key value", Run: setIfMissing, Event: "set",
		Flags: write | fast, Keys: command.Key(command.Creates),
		Summary: "Writes a string unless the key exists."},
	{Name: "SETEX", Syntax: "key seconds value", Run: setFor(command.Seconds), Event: "set",
		Flags: write, Keys: command.Key(command.Overwrites),
		Summary: "Writes a string that lasts for some seconds."},
	{Name: "PSETEX", Syntax: "key milliseconds value", Run: setFor(command.Milliseconds), Event: "set",
		Flags: write, Keys: command.Key(command.Overwrites),
		Summary: "Writes a string that lasts for some milliseconds."},
	{Name: "GETSET", Syntax: "key value", Run: getAndSet, Event: "set",
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Writes a string, and replies with the one before."},
	{Name: "MSET", Syntax: "(key value)...", Run: setMany, Merge: command.Agree, Event: "set",
		Flags: write, Keys: []command.Keys{{Access: command.Overwrites, Last: -1, Step: 2}},
		Summary: "Writes several strings at once."},
	{Name: "MSETNX", Syntax: "(key value)...", Run: setManyIfMissing, Event: "set",
		Flags: write, Keys: []command.Keys{{Access: command.Creates, Last: -1, Step: 2}},
		Summary: "Writes several strings at once, unless any of the keys exists."},
	{Name: "MSETEX", Syntax: "numkeys (key value)... [NX|XX] [" + expirySyntax + "|KEEPTTL]", Run: setManyWithOptions, Event: "set",
		Flags: write, Keys: []command.Keys{{Access: command.Overwrites, Counted: true, Step: 2}},
		Summary: "Writes several strings at once, with one condition and one deadline."},

	{Name: "DIGEST", Syntax: "key", Run: digest,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Hashes a string, for use with IFDEQ and IFDNE."},
	{Name: "DELEX", Syntax: "key [" + matchSyntax + "]", Run: deleteIf,
		Flags: command.Write | fast, Keys: command.Key(command.Removes),
		Summary: "Deletes a key if its string meets a condition."},
	{Name: "DELIFEQ", Syntax: "key value", Run: deleteIfEqual,
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Valkey's form of DELEX IFEQ."},

	{Name: "INCR", Syntax: "key", Run: stepBy(1), Event: "incrby",
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds one to an integer, which starts at zero."},
	{Name: "DECR", Syntax: "key", Run: stepBy(-1), Event: "incrby",
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Takes one from an integer, which starts at zero."},
	{Name: "INCRBY", Syntax: "key increment", Run: increment,
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds to an integer, which starts at zero."},
	{Name: "DECRBY", Syntax: "key decrement", Run: decrement, Event: "incrby",
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Subtracts from an integer, which starts at zero."},
	{Name: "INCRBYFLOAT", Syntax: "key amount", Run: incrementFloat,
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds to a decimal number, which starts at zero."},
	{Name: "INCREX", Run: incrementWithin,
		Syntax: "key [BYINT increment|BYFLOAT amount] [LBOUND low] [UBOUND high] [SATURATE] [" + expirySyntax + "|PERSIST] [ENX]",
		Flags:  write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds to a number unless that would pass a bound, or with SATURATE up to it, and gives the result and what was added. ENX keeps a deadline that exists."},

	{Name: "APPEND", Syntax: "key value", Run: appendTo,
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Adds bytes to the end of a string."},
	{Name: "SETRANGE", Syntax: "key offset value", Run: setRange,
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Writes over part of a string, padding it with zeros up to there."},
	{Name: "GETRANGE", Syntax: "key start end", Run: getRange,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads part of a string."},
	{Name: "SUBSTR", Syntax: "key start end", Run: getRange,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "The older name of GETRANGE."},
	{Name: "LCS", Syntax: "key key [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]", Run: longestCommonSubsequence,
		Flags: read, Keys: []command.Keys{command.KeyRange(0, 1, command.Reads)},
		Summary: "Finds the longest sequence of bytes that two strings share, gaps allowed."},
}}

// open looks up the first argument.
func open(c *command.Call) (store.Entry, error) { return c.Tx.Open(c.Args[0], store.String) }

func replyValue(c *command.Call, e *store.Entry) {
	if e.Kind() == store.String {
		c.Reply.Bulk(e.Bytes())
	} else {
		c.Reply.Null()
	}
}
