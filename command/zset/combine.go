package zset

import (
	"fmt"
	"iter"
	"math"

	"gridis/command"
	"gridis/resp"
	"gridis/store/zset"
)

type operation func([]zset.Input, zset.Aggregate) iter.Seq[zset.Element]

// allowed is the options that may follow a combination's keys.
type allowed uint8

const (
	unweighted allowed = 0
	weighted   allowed = 1 << iota // WEIGHTS and AGGREGATE
	listed                         // WITHSCORES
	limited                        // LIMIT
)

type combination struct {
	inputs     []zset.Input
	aggregate  zset.Aggregate
	withScores bool
	limit      int64
}

func combine(operate operation, options allowed) func(*command.Call) error {
	return func(c *command.Call) error {
		r, err := openCombination(c, c.Args, options|listed)
		if err != nil {
			return err
		}
		elements, l := zset.Sorted(c.Tx, operate(r.inputs, r.aggregate)), listing{c.Reply, r.withScores}
		l.begin(len(elements))
		for _, e := range elements {
			l.write(e)
			c.Tx.Work(1)
		}
		return nil
	}
}

func combineInto(operate operation, options allowed) func(*command.Call) error {
	return func(c *command.Call) error {
		c.Tx.CountLookups()
		r, err := openCombination(c, c.Args[1:], options)
		if err != nil {
			return err
		}
		elements := zset.Sorted(c.Tx, operate(r.inputs, r.aggregate)) // which fills the tree fastest, and fullest
		zset.Replace(c.Tx, c.Args[0], elements)
		c.Reply.Int(len(elements))
		return nil
	}
}

func countIntersection(c *command.Call) error {
	r, err := openCombination(c, c.Args, limited)
	if err != nil {
		return err
	}
	var n int64
	for range zset.Intersection(r.inputs, zset.Sum) {
		if n++; n == r.limit {
			break
		}
	}
	c.Reply.Int64(n)
	return nil
}

// openCombination takes a count, that many keys, and options.
func openCombination(c *command.Call, args [][]byte, options allowed) (r combination, err error) {
	keyCount, err := command.Int(args[0])
	switch {
	case err != nil:
		return r, err
	case keyCount < 1:
		return r, fmt.Errorf("at least 1 input key is needed for '%s' command", c.Spec.ID())
	case keyCount >= int64(len(args)):
		return r, command.ErrSyntax
	}
	r.inputs = make([]zset.Input, keyCount)
	for i := range r.inputs {
		if r.inputs[i], err = zset.OpenInput(c.Tx, args[1+i]); err != nil {
			return r, err
		}
	}
	err = r.read(args[1+keyCount:], options)
	return r, err
}

func (r *combination) read(args [][]byte, options allowed) error {
	o := command.ReadOptions(args)
	for o.More() {
		switch {
		case options&weighted != 0 && o.AcceptBefore("WEIGHTS", len(r.inputs)):
			for i := range r.inputs {
				r.inputs[i].Weight = readWeight(&o)
			}
		case options&weighted != 0 && o.Accept("AGGREGATE"):
			r.aggregate = readAggregate(&o)
		case options&listed != 0 && o.Accept("WITHSCORES"):
			r.withScores = true
		case options&limited != 0 && o.Accept("LIMIT"):
			r.limit = o.IntIn(0, math.MaxInt64, resp.Error("ERR LIMIT can't be negative"))
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	return o.Err()
}

func readWeight(o *command.Options) float64 {
	weight, ok := resp.ParseFloat(o.Next())
	if !ok {
		o.Fail(resp.Error("ERR weight value is not a float"))
	}
	return weight
}

func readAggregate(o *command.Options) zset.Aggregate {
	for aggregate, word := range [...]string{zset.Sum: "SUM", zset.Min: "MIN", zset.Max: "MAX", zset.Count: "COUNT"} {
		if o.Accept(word) {
			return zset.Aggregate(aggregate)
		}
	}
	o.Fail(command.ErrSyntax)
	return zset.Sum
}
