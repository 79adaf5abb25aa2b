// Package expression is the language of APPLY and FILTER in the search
// commands, with the operators, conversions and functions that Redis gives it.
package expression

import (
	"errors"
	"fmt"
)

// The limits of an expression.
const (
	MaxSourceBytes = 64 << 10
	MaxDepth       = 128      // of parentheses, calls, negations and powers
	MaxTextBytes   = 64 << 20 // that the functions and operators of one evaluation read and make
)

var (
	errNotANumber  = errors.New("Could not convert value to a number") //nolint:staticcheck // Redis's words
	errTooMuchText = fmt.Errorf("the expression handles more than %d bytes of text for one row", MaxTextBytes)
)

// Expression is a parsed expression. It is safe for concurrent use.
type Expression struct {
	root   node
	names  []string
	tokens int
}

// Names lists the properties that the expression reads, once each and without
// the @. A row for the expression has their values in this order.
func (e *Expression) Names() []string { return e.names }

// Admits reports whether a document passes the FILTER of an index. There, a
// comparison with a missing property is false, and an error refuses the document.
func (e *Expression) Admits(row []Value) bool {
	ev := Evaluator{missingIsFalse: true}
	result, err := ev.Eval(e, row)
	return err == nil && result.True()
}

// Evaluator holds the scratch memory of evaluations, so that a run over many
// rows allocates only for its results. Its zero value is ready, for one goroutine.
type Evaluator struct {
	missingIsFalse bool

	row       []Value
	arguments []Value // of the calls under way, innermost last
	tokens    int
	textBytes int
}

// Eval computes an expression. row holds a value for each of its Names.
func (ev *Evaluator) Eval(e *Expression, row []Value) (Value, error) {
	ev.row, ev.arguments = row, ev.arguments[:0]
	ev.tokens, ev.textBytes = e.tokens, 0
	return e.root.eval(ev)
}

// Cost measures the last evaluation: the size of its expression, and the text that it read and made.
func (ev *Evaluator) Cost() (tokens, textBytes int) { return ev.tokens, ev.textBytes }

// handle counts text that is about to be read or made.
func (ev *Evaluator) handle(bytes int) error {
	ev.textBytes += bytes
	if ev.textBytes > MaxTextBytes {
		return errTooMuchText
	}
	return nil
}
