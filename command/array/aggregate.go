package array

import (
	"bytes"
	"iter"

	"gridis/command"
	"gridis/resp"
)

type elements = iter.Seq2[uint64, []byte]

// An operation replies with what it makes of some elements.
type operation func(c *command.Call, all elements)

var operations = []struct {
	word string
	run  operation
}{
	{"SUM", fold(command.LongDouble.Sum)},
	{"MIN", fold(func(a, b command.LongDouble) (command.LongDouble, bool) { return pick(b.Compare(a) < 0, b, a), true })},
	{"MAX", fold(func(a, b command.LongDouble) (command.LongDouble, bool) { return pick(b.Compare(a) > 0, b, a), true })},
	{"AND", foldBits(func(a, b int64) int64 { return a & b })},
	{"OR", foldBits(func(a, b int64) int64 { return a | b })},
	{"XOR", foldBits(func(a, b int64) int64 { return a ^ b })},
	{"USED", tally(func([]byte) bool { return true })},
}

func pick(first bool, a, b command.LongDouble) command.LongDouble {
	if first {
		return a
	}
	return b
}

func aggregate(c *command.Call) error {
	from, to, err := parseRange(c)
	if err != nil {
		return err
	}
	run, err := parseOperation(c)
	if err != nil {
		return err
	}
	a, err := open(c)
	if err != nil {
		return err
	}
	run(c, a.Range(min(from, to), max(from, to)))
	return nil
}

func parseOperation(c *command.Call) (operation, error) {
	word, rest := c.Args[3], c.Args[4:]
	if command.Is(word, "MATCH") {
		if len(rest) != 1 {
			return nil, resp.Error("ERR MATCH requires a value argument")
		}
		return tally(func(value []byte) bool { return bytes.Equal(value, rest[0]) }), nil
	}
	for _, o := range operations {
		if !command.Is(word, o.word) {
			continue
		}
		if len(rest) > 0 {
			return nil, c.ErrArity()
		}
		return o.run, nil
	}
	return nil, resp.Error("ERR unknown operation")
}

func tally(counts func(value []byte) bool) operation {
	return func(c *command.Call, all elements) {
		n := 0
		for _, value := range all {
			if counts(value) {
				n++
			}
		}
		c.Reply.Int(n)
	}
}

// numbers passes over the elements that are none.
func numbers(c *command.Call, all elements) iter.Seq[command.LongDouble] {
	const stepsPerNumber = 8
	return func(yield func(command.LongDouble) bool) {
		for _, value := range all {
			c.Tx.Work(stepsPerNumber)
			if n, ok := command.ParseLongDouble(value); ok && !yield(n) {
				return
			}
		}
	}
}

// fold takes a function that reports false if its result is not a number.
func fold(combine func(a, b command.LongDouble) (command.LongDouble, bool)) operation {
	return func(c *command.Call, all elements) {
		var result command.LongDouble
		var some, isNumber bool
		for n := range numbers(c, all) {
			if !some {
				result, some = n, true
			} else if result, isNumber = combine(result, n); !isNumber {
				c.Reply.String("nan")
				return
			}
		}
		if some {
			c.Reply.Bulk(result.General())
		} else {
			c.Reply.Null()
		}
	}
}

// foldBits works on the whole parts of numbers, as far as those have 64 bits.
func foldBits(combine func(a, b int64) int64) operation {
	return func(c *command.Call, all elements) {
		result, some := int64(0), false
		for n := range numbers(c, all) {
			switch whole, fits := n.Truncate(); {
			case fits && some:
				result = combine(result, whole)
			case fits:
				result, some = whole, true
			}
		}
		if some {
			c.Reply.Int64(result)
		} else {
			c.Reply.Null()
		}
	}
}
