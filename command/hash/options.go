package hash

import (
	"math"
	"strings"

	"gridis/command"
	"gridis/resp"
	"gridis/store/hash"
)

// This file reads FIELDS and the options around it. Redis words the same faults
// differently in each command.

const (
	errFieldsTwice resp.Error = "ERR FIELDS keyword specified multiple times"
	errNoFields    resp.Error = "ERR missing FIELDS argument"
	errFieldCount  resp.Error = "ERR invalid number of fields"
	errTooFew      resp.Error = "ERR wrong number of arguments"

	maxDeadline = 1<<46 - 1 // Redis's, so that any hash can be handed back to it
)

// openFields is for the commands that take a key, FIELDS and nothing else.
func openFields(c *command.Call) (h hash.Hash, fields [][]byte, err error) {
	if h, err = open(c); err != nil {
		return h, nil, err
	}
	if !command.Is(c.Args[1], "FIELDS") {
		return h, nil, resp.Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	}
	n, err := command.IntIn(c.Args[2], 1, math.MaxInt64, resp.Error("ERR Number of fields must be a positive integer"))
	fields = c.Args[3:]
	if err == nil && n != int64(len(fields)) {
		err = resp.Error("ERR The `numfields` parameter must match the number of arguments")
	}
	return h, fields, err
}

// fieldOptions reads arguments among which FIELDS may stand anywhere.
type fieldOptions struct {
	command.Options
	fields [][]byte
}

// readFields takes what follows FIELDS: a count, and width words for each field.
func (o *fieldOptions) readFields(width int64, badCount error) {
	if o.fields != nil {
		o.Fail(errFieldsTwice)
	} else if !o.More() {
		o.Fail(errTooFew)
	}
	words := width * o.IntIn(1, math.MaxInt32, badCount)
	if words > int64(len(o.Rest())) {
		o.Fail(errTooFew)
	}
	o.fields = o.Take(words)
}

func (o *fieldOptions) refuseNext() {
	o.Fail(resp.Error("ERR unknown argument: " + strings.TrimRight(string(o.Next()), "\r\n")))
}

func (o *fieldOptions) finish() error {
	if o.fields == nil {
		o.Fail(errNoFields)
	}
	return o.Err()
}

func (o *fieldOptions) acceptCondition() condition {
	for i, word := range [...]string{"NX", "XX", "GT", "LT"} {
		if o.Accept(word) {
			return ifNone + condition(i)
		}
	}
	return always
}

func readExpireOptions(args [][]byte) (fields [][]byte, when condition, err error) {
	o, conflict := fieldOptions{Options: command.ReadOptions(args)}, false
	for o.More() {
		switch next := o.acceptCondition(); {
		case next != always:
			when, conflict = next, conflict || when != always && when != next
		case o.Accept("FIELDS"):
			if o.fields == nil && len(o.Rest()) < 2 {
				o.Fail(resp.Error("ERR FIELDS requires at least numfields and one field argument"))
			}
			o.readFields(1, resp.Error("ERR Parameter `numFields` should be greater than 0"))
		default:
			o.refuseNext()
		}
	}
	if err = o.finish(); err == nil && conflict {
		err = resp.Error("ERR Multiple condition flags specified")
	}
	return o.fields, when, err
}

// expiry is a deadline, or the command's alternative to one: PERSIST or KEEPTTL.
type expiry struct {
	deadline           int64
	timed, alternative bool
}

// read takes one such option, and refuses anything else.
func (x *expiry) read(c *command.Call, o *fieldOptions, alternative string) {
	switch unit := o.AcceptTimeUnit(); {
	case unit == command.NoTime && !o.Accept(alternative):
		o.refuseNext()
	case x.timed || x.alternative:
		o.Fail(resp.Error("ERR Only one of EX, PX, EXAT, PXAT or " + alternative + " arguments can be specified"))
	case unit == command.NoTime:
		x.alternative = true
	case !o.More():
		o.Fail(resp.Error("ERR missing expire time"))
	default:
		deadline, err := parseDeadline(c, o.Next(), unit)
		x.deadline, x.timed = deadline, true
		o.Fail(err)
	}
}

func parseDeadline(c *command.Call, arg []byte, unit command.TimeUnit) (int64, error) {
	n, err := command.Int(arg)
	if err != nil {
		return 0, err
	}
	if n < 0 {
		return 0, resp.Error("ERR invalid expire time, must be >= 0")
	}
	deadline, err := c.Deadline(n, unit)
	if deadline > maxDeadline {
		return 0, c.ErrExpireTime()
	}
	return deadline, err
}

func readGetOptions(c *command.Call) (fields [][]byte, x expiry, err error) {
	o := fieldOptions{Options: command.ReadOptions(c.Args[1:])}
	for o.More() {
		if o.Accept("FIELDS") {
			o.readFields(1, errFieldCount)
		} else {
			x.read(c, &o, "PERSIST")
		}
	}
	return o.fields, x, o.finish()
}

type setOptions struct {
	expiry
	pairs         [][]byte
	ifNone, ifAll bool // of the fields exist
}

func readSetOptions(c *command.Call) (r setOptions, err error) {
	o := fieldOptions{Options: command.ReadOptions(c.Args[1:])}
	choose := func(flag *bool) {
		if r.ifNone || r.ifAll {
			o.Fail(resp.Error("ERR Only one of FXX or FNX arguments can be specified"))
		}
		*flag = true
	}
	for o.More() {
		switch {
		case o.Accept("FIELDS"):
			o.readFields(2, errFieldCount)
		case o.Accept("FNX"):
			choose(&r.ifNone)
		case o.Accept("FXX"):
			choose(&r.ifAll)
		default:
			r.read(c, &o, "KEEPTTL")
		}
	}
	r.pairs = o.fields
	return r, o.finish()
}
