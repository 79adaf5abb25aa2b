package bitmap

import (
	"bytes"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

type action uint8

const (
	get action = iota
	set
	increment
)

// step is one operation of BITFIELD.
type step struct {
	field
	action   action
	overflow overflow
	operand  int64
}

func fieldAccess(args [][]byte) command.Access {
	if slices.ContainsFunc(args[1:], func(arg []byte) bool { return command.Is(arg, "SET") || command.Is(arg, "INCRBY") }) {
		return command.Updates
	}
	return command.Reads
}

func runFields(c *command.Call) error {
	steps, err := parseSteps(c, make([]step, 0, 8))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return s.action != get }) {
		c.Tx.CountLookups()
	} else if c.Spec.Is(command.ReadOnly) {
		return resp.Error("ERR BITFIELD_RO only supports the GET subcommand")
	}
	e, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(steps))
	for _, s := range steps {
		c.Tx.Work(1)
		s.run(c, &e)
	}
	return nil
}

func (s step) run(c *command.Call, e *store.Entry) {
	old := s.get(e.Bytes())
	value, shown, allowed := old, old, true
	switch s.action {
	case get:
		c.Reply.Int64(old)
		return
	case set:
		value, allowed = s.fit(s.operand, s.overflow)
	case increment:
		value, allowed = s.add(old, s.operand, s.overflow)
		shown = value
	}
	if allowed {
		c.Reply.Int64(shown)
	} else {
		c.Reply.Null()
		value = old // the string still grows to hold the field
	}
	s.set(e, value, c.Scratch())
}

func parseSteps(c *command.Call, steps []step) ([]step, error) {
	o, policy := command.ReadOptions(c.Args[1:]), wrap
	for o.More() {
		var a action
		switch {
		case o.AcceptBefore("OVERFLOW", 1):
			policy = readOverflow(&o)
			continue
		case o.AcceptBefore("GET", 2):
			a = get
		case o.AcceptBefore("SET", 3):
			a = set
		case o.AcceptBefore("INCRBY", 3):
			a = increment
		default:
			return nil, command.ErrSyntax
		}
		f, err := parseField(c, o.Next(), o.Next())
		o.Fail(err)
		s := step{field: f, action: a, overflow: policy}
		if a != get {
			s.operand = o.Int()
		}
		steps = append(steps, s)
	}
	return steps, o.Err()
}

func readOverflow(o *command.Options) overflow {
	for policy, name := range [...]string{wrap: "WRAP", saturate: "SAT", fail: "FAIL"} {
		if o.Accept(name) {
			return overflow(policy)
		}
	}
	o.Fail(resp.Error("ERR Invalid OVERFLOW type specified"))
	return fail
}

// parseField reads an encoding such as i16, and an offset in bits, or after # in fields.
func parseField(c *command.Call, encoding, offset []byte) (f field, err error) {
	const errEncoding resp.Error = "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."
	if len(encoding) == 0 || encoding[0] != 'i' && encoding[0] != 'u' {
		return f, errEncoding
	}
	widest := int64(63)
	if f.signed = encoding[0] == 'i'; f.signed {
		widest++
	}
	width, err := command.IntIn(encoding[1:], 1, widest, errEncoding)
	if err != nil {
		return f, err
	}
	f.width = int(width)
	if index, inFields := bytes.CutPrefix(offset, []byte("#")); inFields {
		f.offset, err = parseOffset(c, index, f.width)
	} else {
		f.offset, err = parseOffset(c, offset, 1)
	}
	return f, err
}
