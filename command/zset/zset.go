// Package zset is the commands on sorted sets.
package zset

import (
	"gridis/command"
	"gridis/store/zset"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
	fast  = command.Fast

	limitSyntax   = " [LIMIT offset count]"
	rangeSyntax   = " start stop [BYSCORE|BYLEX] [REV]" + limitSyntax
	combineSyntax = "numkeys key... [WEIGHTS weight...] [AGGREGATE (SUM|MIN|MAX|COUNT)]"
	popSyntax     = "numkeys key... (MIN|MAX) [COUNT count]"
)

var (
	inputKeys   = []command.Keys{command.CountedKeys(0, command.Reads)}
	storeKeys   = []command.Keys{command.KeyAt(0, command.Overwrites), command.CountedKeys(1, command.Reads)}
	awaitedKeys = []command.Keys{command.KeyRange(0, -2, command.Takes)}
)

// Family declares the commands.
var Family = command.Family{Name: "sorted-set", Category: "sortedset", Commands: []command.Spec{
	{Name: "ZADD", Syntax: "key [NX|XX] [GT|LT] [CH] [INCR] (score member)...", Run: add,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Gives members scores, and counts the new ones."},
	{Name: "ZINCRBY", Syntax: "key increment member", Run: addTo,
		Flags: write | fast, Keys: command.Key(command.Updates),
		Summary: "Adds to a member's score, which starts at zero."},
	{Name: "ZREM", Syntax: "key member...", Run: remove,
		Flags: command.Write | fast, Keys: command.Key(command.Removes),
		Summary: "Removes members. The key goes with its last one."},
	{Name: "ZCARD", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the members of a sorted set."},
	{Name: "ZSCORE", Syntax: "key member", Run: score,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads a member's score."},
	{Name: "ZMSCORE", Syntax: "key member...", Run: scores,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads several scores, with a null for each member that is missing."},
	{Name: "ZRANK", Syntax: "key member [WITHSCORE]", Run: rank(zset.Ascending),
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Counts the members below one."},
	{Name: "ZREVRANK", Syntax: "key member [WITHSCORE]", Run: rank(zset.Descending),
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Counts the members above one."},
	{Name: "ZSCAN", Syntax: "key cursor [MATCH pattern] [COUNT count]", Run: scan,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Reads a sorted set a page at a time."},
	{Name: "ZRANDMEMBER", Syntax: "key [count [WITHSCORES]]", Run: random,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Draws members by chance. A negative count allows repeats."},

	{Name: "ZRANGE", Syntax: "key" + rangeSyntax + " [WITHSCORES]", Run: list(query{flexible: true}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Lists the members between two ranks, two scores or two names."},
	{Name: "ZRANGESTORE", Syntax: "destination source" + rangeSyntax, Run: storeRange,
		Flags: write, Keys: []command.Keys{command.KeyAt(0, command.Overwrites), command.KeyAt(1, command.Reads)},
		Summary: "Makes a key the sorted set that ZRANGE would give."},
	{Name: "ZREVRANGE", Syntax: "key start stop [WITHSCORES]", Run: list(query{order: zset.Descending}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "The older form of ZRANGE with REV."},
	{Name: "ZRANGEBYSCORE", Syntax: "key min max [WITHSCORES]" + limitSyntax, Run: list(query{by: byScore}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "The older form of ZRANGE with BYSCORE."},
	{Name: "ZREVRANGEBYSCORE", Syntax: "key max min [WITHSCORES]" + limitSyntax, Run: list(query{by: byScore, order: zset.Descending}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "The older form of ZRANGE with BYSCORE and REV."},
	{Name: "ZRANGEBYLEX", Syntax: "key first last" + limitSyntax, Run: list(query{by: byName}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "The older form of ZRANGE with BYLEX."},
	{Name: "ZREVRANGEBYLEX", Syntax: "key last first" + limitSyntax, Run: list(query{by: byName, order: zset.Descending}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "The older form of ZRANGE with BYLEX and REV."},
	{Name: "ZCOUNT", Syntax: "key min max", Run: countRange(byScore),
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Counts the members between two scores."},
	{Name: "ZLEXCOUNT", Syntax: "key first last", Run: countRange(byName),
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Counts the members between two names, where all scores are equal."},
	{Name: "ZREMRANGEBYRANK", Syntax: "key start stop", Run: removeRange(byRank),
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Removes the members between two ranks."},
	{Name: "ZREMRANGEBYSCORE", Syntax: "key min max", Run: removeRange(byScore),
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Removes the members between two scores."},
	{Name: "ZREMRANGEBYLEX", Syntax: "key first last", Run: removeRange(byName),
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Removes the members between two names, where all scores are equal."},

	{Name: "ZPOPMIN", Syntax: "key [count]", Run: pop(zset.Ascending),
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Takes out the members with the lowest scores."},
	{Name: "ZPOPMAX", Syntax: "key [count]", Run: pop(zset.Descending),
		Flags: command.Write | fast, Keys: command.Key(command.Takes),
		Summary: "Takes out the members with the highest scores."},
	{Name: "ZMPOP", Syntax: popSyntax, Run: popFirst,
		Flags: command.Write | command.TakesFirst, Keys: []command.Keys{command.CountedKeys(0, command.Takes)},
		Summary: "Takes members from one end of the first sorted set that has any."},
	{Name: "BZPOPMIN", Syntax: "key... timeout", Run: awaitOne(zset.Ascending),
		Flags: command.Write | command.Blocking | fast | command.TakesFirst, Keys: awaitedKeys,
		Summary: "Waits for one of some sorted sets to exist, and takes its lowest member."},
	{Name: "BZPOPMAX", Syntax: "key... timeout", Run: awaitOne(zset.Descending),
		Flags: command.Write | command.Blocking | fast | command.TakesFirst, Keys: awaitedKeys,
		Summary: "Waits for one of some sorted sets to exist, and takes its highest member."},
	{Name: "BZMPOP", Syntax: "timeout " + popSyntax, Run: awaitFirst,
		Flags: command.Write | command.Blocking | command.TakesFirst, Keys: []command.Keys{command.CountedKeys(1, command.Takes)},
		Summary: "ZMPOP, which waits until there is something to take."},

	{Name: "ZUNION", Syntax: combineSyntax + " [WITHSCORES]", Run: combine(zset.Union, weighted),
		Flags: read, Keys: inputKeys,
		Summary: "Lists the members that are in any of some sorted or plain sets."},
	{Name: "ZINTER", Syntax: combineSyntax + " [WITHSCORES]", Run: combine(zset.Intersection, weighted),
		Flags: read, Keys: inputKeys,
		Summary: "Lists the members that are in all of some sorted or plain sets."},
	{Name: "ZDIFF", Syntax: "numkeys key... [WITHSCORES]", Run: combine(zset.Difference, unweighted),
		Flags: read, Keys: inputKeys,
		Summary: "Lists the members of the first sorted or plain set that are in none of the others."},
	{Name: "ZUNIONSTORE", Syntax: "destination " + combineSyntax, Run: combineInto(zset.Union, weighted),
		Flags: write, Keys: storeKeys,
		Summary: "Makes a key the sorted set that ZUNION would give."},
	{Name: "ZINTERSTORE", Syntax: "destination " + combineSyntax, Run: combineInto(zset.Intersection, weighted),
		Flags: write, Keys: storeKeys,
		Summary: "Makes a key the sorted set that ZINTER would give."},
	{Name: "ZDIFFSTORE", Syntax: "destination numkeys key...", Run: combineInto(zset.Difference, unweighted),
		Flags: write, Keys: storeKeys,
		Summary: "Makes a key the sorted set that ZDIFF would give."},
	{Name: "ZINTERCARD", Syntax: "numkeys key... [LIMIT limit]", Run: countIntersection,
		Flags: read, Keys: inputKeys,
		Summary: "Counts the members that are in all of some sorted or plain sets, up to a limit."},
}}

// open looks up the first argument.
func open(c *command.Call) (zset.SortedSet, error) { return zset.Open(c.Tx, c.Args[0]) }
