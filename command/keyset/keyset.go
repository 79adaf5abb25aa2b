// Package keyset is the commands that define and query keysets.
package keyset

import "gridis/command"

const (
	define = command.Write | command.Defines | command.NoScript
	read   = command.ReadOnly
	write  = command.Write

	expirySyntax = "(CREATED|MODIFIED|ACCESSED|TOUCHED) milliseconds"
	sortSyntax   = " [SORTBY attribute [ASC|DESC]]..."
	shapeSyntax  = " [INDEX attribute]... [COMPOUND numattributes attribute...]... [UNIQUE attribute]..." +
		" [REFERENCE attribute keyset [REQUIRED] [ONDELETE (CASCADE|RESTRICT)]]..." +
		" [FIELD attribute (TAG|TEXT|NUMERIC|GEO|VECTOR) [option...]]... [LANGUAGE language]"
)

// Family declares the commands.
var Family = command.Family{Name: "keyset", Category: "keyset", Commands: []command.Spec{
	{Name: "KEYSET.CREATE", Run: create,
		Syntax: "name pattern [NX]" + shapeSyntax + " [EXPIRY " + expirySyntax + "] [JOURNAL size]",
		Flags:  define | command.DenyOOM, Scope: command.ScopeComputed,
		Summary: "Names a family of keys, and gives it indexes, constraints, an expiry policy and events."},
	{Name: "KEYSET.ALTER", Run: alter,
		Syntax: "name" + shapeSyntax + " [DROPINDEX attribute]... [DROPCOMPOUND numattributes attribute...]... [DROPUNIQUE attribute]..." +
			" [DROPREFERENCE attribute keyset]... [DROPFIELD attribute]... [EXPIRY (" + expirySyntax + "|NONE)] [JOURNAL size]",
		Flags: define, Scope: command.ScopeComputed,
		Summary: "Changes a keyset's indexes, constraints, references, expiry policy or journal."},
	{Name: "KEYSET.DROP", Syntax: "name", Run: drop,
		Flags: define, Scope: command.ScopeTenant,
		Summary: "Forgets a keyset, and keeps its keys."},
	{Name: "KEYSET.LIST", Run: list,
		Flags:   read,
		Summary: "Lists the definitions of the keysets."},
	{Name: "KEYSET.INFO", Syntax: "name", Run: info,
		Flags: read, Scope: command.ScopeComputed,
		Summary: "Describes a keyset, with counts of its claims, and the size and progress of each index."},

	{Name: "KEYSET.QBE", Run: find, Check: checkFind,
		Syntax: "keyset example [WITHVALUES|RETURN numattributes attribute...] [INCLUDE keyset]..." + sortSyntax +
			" [OFFSET count] [LIMIT count|CURSOR cursor [COUNT count]]",
		Flags: read | command.Unordered, Scope: command.ScopeShards,
		Summary: "Finds the entries that match an example."},
	{Name: "KEYSET.COUNT", Syntax: "keyset example", Run: count, Check: checkCount,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Counts the entries that match an example."},
	{Name: "KEYSET.AGGREGATE", Run: summarize, Check: checkAggregate,
		Syntax: "keyset example [GROUPBY attribute]... (COUNT|SUM attribute|MIN attribute|MAX attribute|AVG attribute|DISTINCT attribute)..." +
			" [SORTBY field [ASC|DESC]]... [OFFSET count] [LIMIT count]",
		Flags: read, Scope: command.ScopeShards,
		Summary: "Sums up the entries that match an example, by group."},
	{Name: "KEYSET.EXPLAIN", Syntax: "keyset example" + sortSyntax + " [LIMIT count]", Run: explain, Check: checkExplain,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Tells how a query would run, and which index would help it."},

	{Name: "KEYSET.ADD", Syntax: "keyset [PX milliseconds] [JSON|KEYONLY] object...", Run: add, Check: checkAddition,
		Flags: write | command.DenyOOM | command.Random, Scope: command.ScopeComputed,
		Summary: "Stores objects under keys made from their attributes, unless any of the keys exists."},
	{Name: "KEYSET.PUT", Syntax: "keyset [PX milliseconds] [JSON|KEYONLY] [IF example] object", Run: put, Check: checkPut,
		Flags: write | command.DenyOOM | command.Random, Scope: command.ScopeComputed,
		Summary: "Stores an object under the key made from its attributes, in place of any entry there."},
	{Name: "KEYSET.KEY", Syntax: "keyset object", Run: buildKey,
		Flags:   read | command.Fast,
		Summary: "Makes a key from an object's attributes."},
	{Name: "KEYSET.PARSE", Syntax: "keyset key", Run: parseKey,
		Flags:   read | command.Fast,
		Summary: "Splits a key into its attributes."},
	{Name: "KEYSET.MGET", Syntax: "keyset key...", Run: getMany, Merge: command.ByKey,
		Flags: read, Keys: []command.Keys{command.KeyRange(1, -1, command.Reads)},
		Summary: "Reads the attributes of several entries, with a null for each that is missing."},
	{Name: "KEYSET.MTAKE", Syntax: "keyset key...", Run: takeMany, Merge: command.ByKey,
		Flags: write, Keys: []command.Keys{command.KeyRange(1, -1, command.Takes)},
		Summary: "Reads the attributes of several entries, and deletes them."},
	{Name: "KEYSET.TAKE", Syntax: "keyset example" + sortSyntax + " [LIMIT count] [BLOCK milliseconds]", Run: take, Check: checkTake,
		Flags: write | command.Blocking | command.Random, Scope: command.ScopeShards,
		Summary: "Reads and deletes entries that match an example, waiting for one if asked to."},
	{Name: "KEYSET.CLAIM", Syntax: "keyset example milliseconds" + sortSyntax + " [LIMIT count] [BLOCK milliseconds]", Run: claim, Check: checkClaim,
		Flags: write | command.Blocking | command.Random, Scope: command.ScopeShards,
		Summary: "Reads entries that match an example, and hides them from other claims and takes for a time."},
	{Name: "KEYSET.ACK", Syntax: "key token", Run: acknowledge,
		Flags: write | command.Fast, Keys: command.Key(command.Removes),
		Summary: "Deletes a claimed entry, unless the claim has lapsed."},
	{Name: "KEYSET.RELEASE", Syntax: "key token [DELAY milliseconds]", Run: release,
		Flags: write | command.Fast, Keys: command.Key(command.Changes),
		Summary: "Ends a claim, so that its entry returns at once or after a delay."},
	{Name: "KEYSET.EXTEND", Syntax: "key token milliseconds", Run: extend,
		Flags: write | command.Fast, Keys: command.Key(command.Changes),
		Summary: "Makes a claim last for a time from now, unless it has lapsed."},
	{Name: "KEYSET.DEL", Syntax: "keyset example", Run: deleteMatches, Check: checkDelete,
		Flags: write, Scope: command.ScopeShards,
		Summary: "Deletes the entries that match an example, and counts them."},
}}
