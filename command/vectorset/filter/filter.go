// Package filter is the expressions by which VSIM picks elements for their JSON attributes.
package filter

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Meter is told what a filter costs. A store.Tx is one.
type Meter interface {
	Work(steps int)
	Borrow(bytes int)
}

// Filter is an expression, in postfix order. It is not safe for concurrent use.
type Filter struct {
	meter  Meter
	steps  []step
	fields []string // that it names, once each

	values, stack []value // of those fields, and of the steps so far
	borrowed      int
}

// A step replaces the top two values of the stack by its operator's result, or without one pushes a field or a constant.
type step struct {
	operator *operator
	field    int // one more than its index
	constant value
}

// Passes reports whether the expression is true of some attributes. It is not if they lack
// any field that it names, or have an object there, whatever the rest of it says.
func (f *Filter) Passes(attributes []byte) bool {
	if len(attributes) == 0 || !f.readFields(attributes) {
		return false
	}
	stack := f.stack[:0]
	for i := range f.steps {
		switch s, top := &f.steps[i], len(stack)-1; {
		case s.operator != nil:
			f.meter.Work(stack[top].size())
			stack = append(stack[:top-1], s.operator.apply(stack[top-1], stack[top]))
		case s.field > 0:
			stack = append(stack, f.values[s.field-1])
		default:
			stack = append(stack, s.constant)
		}
	}
	f.stack = stack
	return stack[0].isTrue()
}

func (f *Filter) readFields(attributes []byte) bool {
	if more := 2*len(attributes) - f.borrowed; more > 0 { // for a copy, and for its strings without their escapes
		f.meter.Borrow(more)
		f.borrowed += more
	}
	json := strings.TrimLeft(string(attributes), spaces)
	f.values = f.values[:0]
	for _, field := range f.fields {
		f.meter.Work(1 + len(json)>>4)
		if !strings.HasPrefix(json, "{") {
			return false
		}
		found := gjson.Get(json, field) // a field's name has nothing that is special in a path
		if !found.Exists() || found.IsObject() {
			return false
		}
		f.values = append(f.values, valueOf(found))
	}
	return true
}
