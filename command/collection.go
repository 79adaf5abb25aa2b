package command

import (
	"math"

	"gridis/resp"
)

// This file reads the arguments that the commands of several collections share.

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

// MultiPop is the arguments of LMPOP and ZMPOP.
type MultiPop struct {
	Keys  [][]byte
	Last  bool // it takes from the collection's far end: RIGHT or MAX
	Count int
}

// ReadMultiPop parses "numkeys key... (first|last) [COUNT count]", given the words for the two ends.
func ReadMultiPop(args [][]byte, first, last string) (p MultiPop, err error) {
	keyCount, err := KeyCount(args[0])
	if err != nil {
		return p, err
	}
	if keyCount >= int64(len(args)) {
		return p, ErrSyntax
	}
	o := ReadOptions(args[1+keyCount:])
	p = MultiPop{Keys: args[1 : 1+keyCount], Last: o.Accept(last), Count: 1}
	if !p.Last && !o.Accept(first) {
		return p, ErrSyntax
	}
	if o.Accept("COUNT") {
		p.Count = int(o.IntIn(1, math.MaxInt64, resp.Error("ERR count should be greater than 0")))
	}
	if o.More() {
		return p, ErrSyntax
	}
	return p, o.Err()
}
