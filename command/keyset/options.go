package keyset

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"gridis/command"
	"gridis/query"
)

// options reads arguments, with errors that name the option at fault.
type options struct {
	command.Options
	spec     *command.Spec
	current  string
	seen     map[string]bool
	sortedBy [][]byte
}

func readOptions(c *command.Call, skip int) *options {
	return &options{Options: command.ReadOptions(c.Args[skip:]), spec: c.Spec}
}

// repeated takes an option that may come many times.
func (o *options) repeated(word string) bool {
	if !o.Accept(word) {
		return false
	}
	o.current = word
	return true
}

// once takes an option that may be given only once, and not together with any of its rivals.
func (o *options) once(word string, rivals ...string) bool {
	if !o.repeated(word) {
		return false
	}
	if o.seen[word] {
		o.Fail(fmt.Errorf("%s is given twice", word))
	}
	for _, rival := range rivals {
		if o.seen[rival] {
			o.Fail(fmt.Errorf("%s cannot go with %s", word, rival))
		}
	}
	o.see(word)
	return true
}

func (o *options) see(word string) {
	if o.seen == nil {
		o.seen = map[string]bool{}
	}
	o.seen[word] = true
}

// value takes the next of the current option's values. It is never nil.
func (o *options) value() []byte {
	if !o.More() {
		o.Fail(errors.New(o.current + " lacks a value"))
	}
	return append([]byte{}, o.Next()...)
}

func (o *options) attribute() []byte {
	name := o.value()
	if len(name) == 0 {
		o.Fail(errors.New(o.current + " needs the name of an attribute"))
	}
	return name
}

func (o *options) between(low, high int64) int64 {
	text := o.value()
	n, err := command.IntIn(text, low, high, command.ErrNotInteger)
	if err != nil {
		o.Fail(fmt.Errorf("%s takes an integer from %d to %d, not '%.64s'", o.current, low, high, text))
	}
	return n
}

func (o *options) count() int { return int(o.between(1, math.MaxInt32)) }

func (o *options) offset() int { return int(o.between(0, math.MaxInt32)) }

// maxRepeats is how often a query may give SORTBY, GROUPBY or INCLUDE.
const maxRepeats = 8

// another adds a value of the current option to its earlier ones.
func (o *options) another(earlier [][]byte, value []byte) [][]byte {
	if len(earlier) == maxRepeats {
		o.Fail(fmt.Errorf("%s can be given %d times", o.current, maxRepeats))
	}
	if slices.ContainsFunc(earlier, func(other []byte) bool { return bytes.Equal(other, value) }) {
		o.Fail(fmt.Errorf("%s is given twice for '%.64s'", o.current, value))
	}
	return append(earlier, value)
}

// sortKey takes what follows SORTBY.
func (o *options) sortKey() query.SortKey {
	name := o.attribute()
	o.sortedBy = o.another(o.sortedBy, name)
	return query.SortKey{Attribute: name, Descending: !o.Accept("ASC") && o.Accept("DESC")}
}

// maxMillis bounds a duration, so that adding it to any time cannot overflow.
const maxMillis = 1 << 53

func (o *options) milliseconds() int64 { return o.between(1, maxMillis) }

func (o *options) unknown() {
	o.Fail(fmt.Errorf("unknown option '%.64s'; the syntax is %s", o.Next(), o.spec.Usage()))
}
