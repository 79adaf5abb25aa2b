// Package json is the commands on JSON documents.
//
// Most take a path. For a JSONPath they answer with a list, which has a null for each value of a kind that they do not
// work on. For a dotted path they answer about one value, and fail if there is none.
package json

import "gridis/command"

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
)

var module = command.Module{Name: "ReJSON", Version: 80800}

// Family declares the commands.
var Family = command.Family{Name: "json", Category: "json", Module: module, Commands: []command.Spec{
	{Name: "JSON.GET", Syntax: "key [INDENT indent] [NEWLINE newline] [SPACE space] [FORMAT (STRING|EXPAND1|EXPAND)] [path...]", Run: get,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads a document, or the values at some paths, as JSON text."},
	{Name: "JSON.MGET", Syntax: "key... path", Run: getMany, Merge: command.ByKey,
		Flags: read, Keys: []command.Keys{command.KeyRange(0, -2, command.Reads)},
		Summary: "Reads one path of several documents, with a null for each key that holds none."},
	{Name: "JSON.RESP", Syntax: "key [path]", Run: getNested,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads values as nested replies, in which a container starts with its bracket."},
	{Name: "JSON.TYPE", Syntax: "key [path]", Run: kind,
		Flags: read, Keys: command.Key(command.Inspects),
		Summary: "Names the types of values."},
	{Name: "JSON.DEBUG MEMORY", Syntax: "key [path]", Run: memory,
		Flags: read | command.Random, Keys: command.Key(command.Inspects),
		Summary: "Gives about how many bytes values take."},

	{Name: "JSON.SET", Syntax: "key path json [NX|XX] [FPHA (BF16|FP16|FP32|FP64)]", Run: set,
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Replaces values, adds a member to an object, or at the root creates a document."},
	{Name: "JSON.MSET", Syntax: "(key path json)...", Run: setMany, Merge: command.Agree,
		Flags: write, Keys: []command.Keys{{Access: command.Changes, Last: -1, Step: 3}},
		Summary: "Does several JSON.SETs in turn, or if one fails none."},
	{Name: "JSON.MERGE", Syntax: "key path json", Run: merge,
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Applies a merge patch (RFC 7396), in which a null removes a member."},
	{Name: "JSON.DEL", Syntax: "key [path]", Run: remove,
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Removes values, and counts them. The key goes with the last item of its document."},
	{Name: "JSON.FORGET", Syntax: "key [path]", Run: remove, Event: "json.del",
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Another name for JSON.DEL."},
	{Name: "JSON.CLEAR", Syntax: "key [path]", Run: reset,
		Flags: command.Write, Keys: command.Key(command.Changes),
		Summary: "Empties containers and makes numbers 0, and counts those that change."},

	{Name: "JSON.NUMINCRBY", Syntax: "key path number", Run: addition.run,
		Flags: command.Write, Keys: command.Key(command.Updates),
		Summary: "Adds to numbers."},
	{Name: "JSON.NUMMULTBY", Syntax: "key path number", Run: multiplication.run,
		Flags: command.Write, Keys: command.Key(command.Updates),
		Summary: "Multiplies numbers."},
	{Name: "JSON.NUMPOWBY", Syntax: "key path number", Run: exponentiation.run,
		Flags: command.Write, Keys: command.Key(command.Updates),
		Summary: "Raises numbers to a power."},
	{Name: "JSON.TOGGLE", Syntax: "key path", Run: toggle,
		Flags: command.Write, Keys: command.Key(command.Updates),
		Summary: "Negates booleans."},
	{Name: "JSON.STRAPPEND", Syntax: "key [path] json-string", Run: appendToString,
		Flags: write, Keys: command.Key(command.Inserts),
		Summary: "Adds to the end of strings, and gives their lengths."},
	{Name: "JSON.STRLEN", Syntax: "key [path]", Run: stringLength.run,
		Flags: read, Keys: command.Key(command.Inspects),
		Summary: "Counts the bytes of strings."},

	{Name: "JSON.ARRAPPEND", Syntax: "key path json...", Run: appendToArray,
		Flags: write, Keys: command.Key(command.Inserts),
		Summary: "Adds to the end of arrays, and gives their lengths."},
	{Name: "JSON.ARRINSERT", Syntax: "key path index json...", Run: insert,
		Flags: write, Keys: command.Key(command.Inserts),
		Summary: "Adds to arrays before an index, and gives their lengths."},
	{Name: "JSON.ARRPOP", Syntax: "key [FORMAT (STRINGS|EXPAND1|EXPAND)] [path [index]]", Run: pop,
		Flags: command.Write, Keys: command.Key(command.Takes),
		Summary: "Takes an element out of arrays: by default the last."},
	{Name: "JSON.ARRTRIM", Syntax: "key path start stop", Run: trim,
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Keeps only a range of arrays' elements, and gives their lengths."},
	{Name: "JSON.ARRINDEX", Syntax: "key path json [start [stop]]", Run: indexOf,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Finds a value in arrays, before stop unless that is 0. It gives -1 for none."},
	{Name: "JSON.ARRLEN", Syntax: "key [path]", Run: arrayLength.run,
		Flags: read, Keys: command.Key(command.Inspects),
		Summary: "Counts the elements of arrays."},

	{Name: "JSON.OBJKEYS", Syntax: "key [path]", Run: memberNames.run,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Lists the names of objects' members, in order."},
	{Name: "JSON.OBJLEN", Syntax: "key [path]", Run: objectLength.run,
		Flags: read, Keys: command.Key(command.Inspects),
		Summary: "Counts the members of objects."},
}}
