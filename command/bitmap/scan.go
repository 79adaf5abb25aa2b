package bitmap

import (
	"encoding/binary"
	"math/bits"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// blockBytes is how much of a string is read between calls of Tx.Work.
const blockBytes, stepsPerBlock = 2048, 8

// extent is part of a string as a command gives it: two inclusive indexes, in bytes or bits.
type extent struct {
	first, last int64
	unit        int64 // in bits
}

// parseExtent reads [start [end [BYTE|BIT]]].
func parseExtent(args [][]byte) (x extent, err error) {
	x = extent{0, -1, 8}
	o := command.ReadOptions(args)
	if len(args) > 3 {
		o.Fail(command.ErrSyntax)
	}
	if o.More() {
		x.first = o.Int()
	}
	if o.More() {
		x.last = o.Int()
	}
	if o.Accept("BIT") {
		x.unit = 1
	} else if o.More() && !o.Accept("BYTE") {
		o.Fail(command.ErrSyntax)
	}
	return x, o.Err()
}

// in gives the extent's bounds within a string, in bits.
func (x extent) in(s []byte) (start, end int64) {
	length := int64(len(s)) * 8 / x.unit
	if x.last < 0 {
		x.last = max(x.last+length, 0)
	}
	start, end = command.StringRange(x.first, x.last, length)
	return start * x.unit, end * x.unit
}

func count(c *command.Call) error {
	if len(c.Args) == 2 {
		return command.ErrSyntax
	}
	x, err := parseExtent(c.Args[1:])
	if err != nil {
		return err
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	if start, end := x.in(e.Bytes()); start < end && (x.first >= 0 || x.first <= x.last) {
		c.Reply.Int(countOnes(c.Tx, e.Bytes(), start, end))
	} else {
		c.Reply.Int(0)
	}
	return nil
}

func countOnes(tx *store.Tx, s []byte, start, end int64) (ones int) {
	s = s[start/8 : (end+7)/8]
	outside := bits.OnesCount8(s[0]>>(8-start%8)) + bits.OnesCount8(s[len(s)-1]&(1<<(-end&7)-1))
	for ; len(s) >= blockBytes; s = s[blockBytes:] {
		tx.Work(stepsPerBlock)
		ones += onesIn(s[:blockBytes])
	}
	return ones + onesIn(s) - outside
}

func onesIn(s []byte) (ones int) {
	word := func(b []byte) int { return bits.OnesCount64(binary.LittleEndian.Uint64(b)) }
	for ; len(s) >= 32; s = s[32:] {
		ones += word(s) + word(s[8:]) + word(s[16:]) + word(s[24:])
	}
	for _, b := range s {
		ones += bits.OnesCount8(b)
	}
	return ones
}

func find(c *command.Call) error {
	bit, err := command.Int(c.Args[1])
	if err != nil {
		return err
	}
	if bit != 0 && bit != 1 {
		return resp.Error("ERR The bit argument must be 1 or 0.")
	}
	// Redis checks the unit before the end, and only here.
	if len(c.Args) == 5 {
		if _, err := parseExtent([][]byte{c.Args[2], c.Args[2], c.Args[4]}); err != nil {
			return err
		}
	}
	x, err := parseExtent(c.Args[2:])
	if err != nil {
		return err
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	start, end := x.in(e.Bytes())
	position, hasEnd := firstOther(c.Tx, e.Bytes(), start, end, byte(bit-1)), len(c.Args) > 3
	switch {
	case position < end:
		c.Reply.Int64(position)
	case bit == 0 && (!e.Exists() || start < end && !hasEnd):
		c.Reply.Int64(end) // the first of the zeros that follow the string
	default:
		c.Reply.Int(-1)
	}
	return nil
}

// firstOther finds the first bit that differs from those of filler, or returns end or more.
func firstOther(tx *store.Tx, s []byte, start, end int64, filler byte) int64 {
	s = s[:(end+7)/8]
	fillerWord, mask := uint64(filler)*0x0101010101010101, byte(0xff)>>(start%8)
	for at := int(start / 8); at < len(s); mask = 0xff {
		if other := (s[at] ^ filler) & mask; other != 0 {
			return int64(at)*8 + int64(bits.LeadingZeros8(other))
		}
		at++
		for stop := min(at+blockBytes, len(s)-7); at < stop && binary.LittleEndian.Uint64(s[at:]) == fillerWord; {
			at += 8
		}
		tx.Work(stepsPerBlock)
	}
	return end
}
