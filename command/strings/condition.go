package strings

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

type test uint8

const (
	always test = iota
	missing
	present
	equal
	unequal
	digestEqual
	digestUnequal
)

var testWords = [...]string{missing: "NX", present: "XX", equal: "IFEQ", unequal: "IFNE", digestEqual: "IFDEQ", digestUnequal: "IFDNE"}

// condition is what a key must be like for a write to go ahead.
type condition struct {
	test    test
	operand []byte
}

func (w *condition) readPresence(o *command.Options) bool { return w.read(o, missing, present) }

func (w *condition) readMatch(o *command.Options) bool {
	if !w.read(o, equal, digestUnequal) {
		return false
	}
	w.operand = o.Next()
	return true
}

// read lets a test be repeated, but not mixed with another.
func (w *condition) read(o *command.Options, first, last test) bool {
	for t := first; t <= last; t++ {
		if (w.test == always || w.test == t) && o.Accept(testWords[t]) {
			w.test = t
			return true
		}
	}
	return false
}

func (w *condition) comparesValue() bool { return w.test >= equal }

func (w *condition) metBy(e *store.Entry) (bool, error) {
	switch {
	case w.test == always:
		return true, nil
	case !e.Exists():
		return w.test == missing || w.test == unequal || w.test == digestUnequal, nil
	case !w.comparesValue():
		return w.test == present, nil
	case w.test <= unequal:
		return bytes.Equal(e.Bytes(), w.operand) == (w.test == equal), nil
	case len(w.operand) != 16:
		return false, resp.Error("ERR must be exactly 16 hexadecimal characters")
	}
	return command.Is(w.operand, digestOf(e)) == (w.test == digestEqual), nil
}

func digestOf(e *store.Entry) string { return fmt.Sprintf("%016x", xxh3.Hash(e.Bytes())) }

func digest(c *command.Call) error {
	e, err := open(c)
	switch {
	case err != nil:
		return err
	case e.Exists():
		c.Reply.String(digestOf(&e))
	default:
		c.Reply.Null()
	}
	return nil
}

func deleteIf(c *command.Call) error {
	if len(c.Args) != 1 && len(c.Args) != 3 {
		return c.ErrArity()
	}
	var when condition
	e, err := open(c)
	if o := command.ReadOptions(c.Args[1:]); o.More() && e.Exists() {
		if err != nil {
			return resp.Error("ERR Key should be of string type if conditions are specified")
		}
		if !when.readMatch(&o) {
			return resp.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
		}
	}
	met, err := when.metBy(&e)
	if err != nil {
		return err
	}
	c.Reply.Flag(met && e.Delete())
	return nil
}

func deleteIfEqual(c *command.Call) error {
	e, err := open(c)
	if err != nil {
		return err
	}
	c.Reply.Flag(bytes.Equal(e.Bytes(), c.Args[1]) && e.Delete())
	return nil
}
