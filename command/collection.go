package command

import (
	"math"

	"gridis/resp"
)

// This file reads the arguments that the commands of several collections share.

// AcceptBefore is Accept for a word that must have n more arguments after it.
func (o *Options) AcceptBefore(word string, n int) bool { return len(o.rest) > n && o.Accept(word) }

// ReadMemberOptions takes what follows the cursor of a scan of a set or a sorted set.
func (s *Scan) ReadMemberOptions(args [][]byte) error {
	o := ReadOptions(args)
	for o.More() {
		if o.Accept("NOVALUES") {
			return resp.Error("ERR NOVALUES option can only be used in HSCAN")
		}
		s.ReadOption(&o)
	}
	return o.Err()
}

// PairDrawCount is DrawCount for a count that may be followed by a word that asks for pairs.
func PairDrawCount(args [][]byte, word string) (count int64, pairs bool, err error) {
	count, err = DrawCount(args[0])
	pairs = len(args) > 1
	switch {
	case err != nil:
	case len(args) > 2 || pairs && !Is(args[1], word):
		err = ErrSyntax
	case pairs && max(count, -count) > math.MaxInt64/2:
		err = resp.Error("ERR value is out of range")
	}
	return count, pairs, err
}
