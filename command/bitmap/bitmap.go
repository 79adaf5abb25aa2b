// Package bitmap is the commands on the bits of strings. Bit 0 is the highest
// bit of the first byte, and a string reads as if zeros followed it for ever.
package bitmap

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM
)

// Family declares the commands.
var Family = command.Family{Name: "bitmap", Category: "bitmap", Commands: []command.Spec{
	{Name: "SETBIT", Syntax: "key offset bit", Run: setBit,
		Flags: write, Keys: command.Key(command.Updates),
		Summary: "Writes one bit, padding the string with zeros to reach it, and returns the old one."},
	{Name: "GETBIT", Syntax: "key offset", Run: getBit,
		Flags: read | command.Fast, Keys: command.Key(command.Reads),
		Summary: "Reads one bit."},
	{Name: "BITCOUNT", Syntax: "key [start end [BYTE|BIT]]", Run: count,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Counts the ones in a string, or in part of it."},
	{Name: "BITPOS", Syntax: "key bit [start [end [BYTE|BIT]]]", Run: find,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Finds the first one, or the first zero."},
	{Name: "BITOP", Syntax: "(AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE) destination key...", Run: combine, Event: "set",
		Flags: write, Keys: []command.Keys{command.KeyAt(1, command.Overwrites), command.KeyRange(2, -1, command.Reads)},
		Summary: "Combines strings bit by bit, and stores the result."},
	{Name: "BITFIELD", Run: runFields, Event: "setbit",
		Syntax: "key [GET encoding offset|[OVERFLOW (WRAP|SAT|FAIL)] (SET encoding offset value|INCRBY encoding offset increment)]...",
		Flags:  write | command.Amplifies, Keys: []command.Keys{{Access: command.Updates, AccessFor: fieldAccess}},
		Summary: "Reads, writes and adds to integers of any width, at any bit."},
	{Name: "BITFIELD_RO", Syntax: "key [GET encoding offset]...", Run: runFields,
		Flags: read | command.Fast, Keys: command.Key(command.Reads),
		Summary: "Is BITFIELD, but only reads."},
}}

// open looks up the first argument.
func open(c *command.Call) (store.Entry, error) { return c.Tx.Open(c.Args[0], store.String) }

// parseOffset reads a number of units of so many bits, and returns it in bits.
func parseOffset(c *command.Call, arg []byte, unit int) (int64, error) {
	const errOffset resp.Error = "ERR bit offset is not an integer or out of range"
	lastBit := int64(c.Instance.Settings().MaxBulkBytes)*8 - 1
	n, err := command.IntIn(arg, 0, lastBit/int64(unit), errOffset)
	return n * int64(unit), err
}

func getBit(c *command.Call) error {
	offset, err := parseOffset(c, c.Args[1], 1)
	if err != nil {
		return err
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Int64(field{offset: offset, width: 1}.get(e.Bytes()))
	return nil
}

func setBit(c *command.Call) error {
	offset, err := parseOffset(c, c.Args[1], 1)
	if err != nil {
		return err
	}
	bit, err := command.IntIn(c.Args[2], 0, 1, resp.Error("ERR bit is not an integer or out of range"))
	if err != nil {
		return err
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	f := field{offset: offset, width: 1}
	c.Reply.Int64(f.get(e.Bytes()))
	f.set(&e, bit, c.Scratch())
	return nil
}
