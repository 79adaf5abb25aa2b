// Package array is the commands on arrays.
package array

import (
	"bytes"
	"strconv"

	"gridis/command"
	"gridis/resp"
	"gridis/store/array"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
	fast  = command.Fast
)

// Family declares the commands.
var Family = command.Family{Name: "array", Category: "array", Commands: []command.Spec{
	{Name: "ARGET", Syntax: "key index", Run: get,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads the element at an index."},
	{Name: "ARMGET", Syntax: "key index...", Run: getMany,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads several elements, with a null for each index that is empty."},
	{Name: "ARGETRANGE", Syntax: "key start end", Run: getRange,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads each index from one to another, in either direction, with a null for each that is empty."},
	{Name: "ARSCAN", Syntax: "key start end [LIMIT limit]", Run: scan,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Lists only the elements that are set in such a range, each with its index."},
	{Name: "ARGREP", Syntax: "key start end ((EXACT|MATCH|GLOB|RE) text)... [AND|OR] [LIMIT limit] [WITHVALUES] [NOCASE]", Run: grep,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Finds the indexes whose elements are some text, contain it, or fit a glob or a regular expression. A bound may be - or +."},
	{Name: "AROP", Syntax: "key start end (SUM|MIN|MAX|AND|OR|XOR|MATCH value|USED)", Run: aggregate,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Combines the numbers in a range, or counts its elements."},
	{Name: "ARLEN", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Gives one more than the highest index that is set."},
	{Name: "ARCOUNT", Syntax: "key", Run: count,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Counts the elements that are set."},
	{Name: "ARINFO", Syntax: "key [FULL]", Run: describe,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Describes an array, and how it is stored."},

	{Name: "ARSET", Syntax: "key index value...", Run: set,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Writes elements from an index on, and counts those that are new."},
	{Name: "ARMSET", Syntax: "key (index value)...", Run: setMany,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Writes elements at any indexes, and counts those that are new."},
	{Name: "ARDEL", Syntax: "key index...", Run: remove,
		Flags: command.Write | fast, Keys: command.Key(command.Removes),
		Summary: "Empties some indexes. No other element moves."},
	{Name: "ARDELRANGE", Syntax: "key (start end)...", Run: removeRanges,
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Empties some ranges of indexes."},

	{Name: "ARINSERT", Syntax: "key value...", Run: insert,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Writes elements at the array's cursor, which moves on, and gives the last index."},
	{Name: "ARRING", Syntax: "key size value...", Run: insertInRing,
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Does that in a ring of so many indexes. A change of size keeps the latest elements, in order."},
	{Name: "ARLASTITEMS", Syntax: "key count [REV]", Run: latest,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads the indexes just before the cursor, going round at the start."},
	{Name: "ARNEXT", Syntax: "key", Run: cursor,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Gives the cursor, or a null if it is past the last index."},
	{Name: "ARSEEK", Syntax: "key index", Run: seek,
		Flags: command.Write | fast, Keys: command.Key(command.Changes),
		Summary: "Moves the cursor of an array that exists."},
}}

const errIndex resp.Error = "ERR invalid array index"

// open looks up the first argument.
func open(c *command.Call) (array.Array, error) { return array.Open(c.Tx, c.Args[0]) }

// parseCursor reads a number as C's strtoull does, but for those below 0.
func parseCursor(arg []byte) (uint64, error) {
	digits := bytes.TrimLeft(arg, " \t\n\v\f\r")
	negative := bytes.HasPrefix(digits, []byte("-"))
	if negative || bytes.HasPrefix(digits, []byte("+")) {
		digits = digits[1:]
	}
	n, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil || negative && n != 0 {
		return 0, errIndex
	}
	return n, nil
}

func parseIndex(arg []byte) (uint64, error) {
	index, err := parseCursor(arg)
	if index > array.MaxIndex {
		return 0, errIndex
	}
	return index, err
}

// checkIndexes checks every stride'th argument, so that indexOf can read them.
func checkIndexes(args [][]byte, stride int) error {
	for i := 0; i < len(args); i += stride {
		if _, err := parseIndex(args[i]); err != nil {
			return err
		}
	}
	return nil
}

func indexOf(checked []byte) uint64 {
	index, _ := parseIndex(checked)
	return index
}

// parseRange reads the two indexes after the key.
func parseRange(c *command.Call) (from, to uint64, err error) {
	return indexOf(c.Args[1]), indexOf(c.Args[2]), checkIndexes(c.Args[1:3], 1)
}
