// Package hash is the commands on hashes.
package hash

import (
	"gridis/command"
	"gridis/store/hash"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
	fast  = command.Fast

	fieldsSyntax    = " FIELDS numfields field..."
	conditionSyntax = " [NX|XX|GT|LT]" + fieldsSyntax
	expirySyntax    = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
)

// Family declares the commands.
var Family = command.Family{Name: "hash", Category: "hash", Commands: []command.Spec{
	{Name: "HGET", Syntax: "key field", Run: get,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads a field."},
	{Name: "HMGET", Syntax: "key field...", Run: getMany,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads several fields, with a null for each that is missing."},
	{Name: "HEXISTS", Syntax: "key field", Run: exists,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Tells whether a hash has a field."},
	{Name: "HSTRLEN", Syntax: "key field", Run: valueLength,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the bytes of a field's value."},
	{Name: "HLEN", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the fields of a hash."},

	{Name: "HGETALL", Syntax: "key", Run: getAll,
		Flags: read | command.Unordered, Keys: command.Key(command.Reads),
		Summary: "Reads a whole hash."},
	{Name: "HKEYS", Syntax: "key", Run: list(fieldOf),
		Flags: read | command.Unordered, Keys: command.Key(command.Reads),
		Summary: "Lists the fields of a hash, without their values."},
	{Name: "HVALS", Syntax: "key", Run: list(valueOf),
		Flags: read | command.Unordered, Keys: command.Key(command.Reads),
		Summary: "Lists the values of a hash, without their fields."},
	{Name: "HSCAN", Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Run: scan,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Reads a hash a page at a time."},
	{Name: "HRANDFIELD", Syntax: "key [count [WITHVALUES]]", Run: random,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Draws fields by chance. A negative count allows repeats."},

	{Name: "HSET", Syntax: "key (field value)...", Run: set,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Writes fields, which lose any deadline, and counts the new ones."},
	{Name: "HMSET", Syntax: "key (field value)...", Run: setMany, Event: eventSet,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "The older form of HSET, which replies OK."},
	{Name: "HSETNX", Syntax: "key field value", Run: setIfMissing, Event: eventSet,
		Flags: write | fast, Keys: command.Key(command.Inserts),
		Summary: "Writes a field unless it exists."},
	{Name: "HSETEX", Syntax: "key [FNX|FXX] [" + expirySyntax + "|KEEPTTL] FIELDS numfields (field value)...",
		Run: setAndExpire, Event: eventSet,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Writes fields, with one condition and one deadline."},
	{Name: "HINCRBY", Syntax: "key field increment", Run: increment,
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds to the integer in a field, which starts at zero."},
	{Name: "HINCRBYFLOAT", Syntax: "key field amount", Run: incrementFloat,
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds to the decimal number in a field, which starts at zero."},
	{Name: "HDEL", Syntax: "key field...", Run: remove,
		Flags: command.Write | fast, Keys: command.Key(command.Removes),
		Summary: "Removes fields. The key goes with its last one."},
	{Name: "HGETDEL", Syntax: "key" + fieldsSyntax, Run: getAndRemove, Event: eventRemove,
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Reads fields and removes them."},

	{Name: "HEXPIRE", Syntax: "key seconds" + conditionSyntax, Run: expire(command.Seconds),
		Flags: command.Write | fast, Keys: command.Key(command.Changes),
		Summary: "Makes fields last for some seconds."},
	{Name: "HPEXPIRE", Syntax: "key milliseconds" + conditionSyntax, Run: expire(command.Milliseconds),
		Flags: command.Write | fast, Keys: command.Key(command.Changes),
		Summary: "Makes fields last for some milliseconds."},
	{Name: "HEXPIREAT", Syntax: "key unix-time-seconds" + conditionSyntax, Run: expire(command.UnixSeconds),
		Flags: command.Write | fast, Keys: command.Key(command.Changes),
		Summary: "Gives fields a deadline in Unix seconds."},
	{Name: "HPEXPIREAT", Syntax: "key unix-time-milliseconds" + conditionSyntax, Run: expire(command.UnixMilliseconds),
		Flags: command.Write | fast, Keys: command.Key(command.Changes),
		Summary: "Gives fields a deadline in Unix milliseconds."},
	{Name: "HPERSIST", Syntax: "key" + fieldsSyntax, Run: persist,
		Flags: command.Write | fast, Keys: command.Key(command.Changes),
		Summary: "Takes away the deadlines of fields."},
	{Name: "HGETEX", Syntax: "key [" + expirySyntax + "|PERSIST]" + fieldsSyntax, Run: getAndExpire, Event: eventPersist,
		Flags: command.Write | fast, Keys: command.Key(command.Updates),
		Summary: "Reads fields, and sets or removes their deadlines."},
	{Name: "HTTL", Syntax: "key" + fieldsSyntax, Run: deadlinesIn(command.Seconds),
		Flags: read | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "Tells how many seconds fields have left."},
	{Name: "HPTTL", Syntax: "key" + fieldsSyntax, Run: deadlinesIn(command.Milliseconds),
		Flags: read | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "Tells how many milliseconds fields have left."},
	{Name: "HEXPIRETIME", Syntax: "key" + fieldsSyntax, Run: deadlinesIn(command.UnixSeconds),
		Flags: read | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "Gives the deadlines of fields in Unix seconds."},
	{Name: "HPEXPIRETIME", Syntax: "key" + fieldsSyntax, Run: deadlinesIn(command.UnixMilliseconds),
		Flags: read | fast | command.Random, Keys: command.Key(command.Reads),
		Summary: "Gives the deadlines of fields in Unix milliseconds."},
}}

const (
	eventSet     = "hset"
	eventRemove  = "hdel"
	eventExpire  = "hexpire"
	eventPersist = "hpersist"
)

// open looks up the first argument.
func open(c *command.Call) (hash.Hash, error) { return hash.Open(c.Tx, c.Args[0]) }
