package expression

import "fmt"

// node is a part of an expression's tree.
type node interface {
	eval(ev *Evaluator) (Value, error)
}

type literal struct{ value Value }

func (n literal) eval(*Evaluator) (Value, error) { return n.value, nil }

type property struct {
	name  string
	index int // in the row
}

func (n property) eval(ev *Evaluator) (Value, error) {
	v := ev.row[n.index]
	if v.kind == Missing {
		//nolint:staticcheck // Redis's words
		return v, fmt.Errorf("Could not find the value for a parameter name, consider using EXISTS if applicable for %s", n.name)
	}
	return v, nil
}

// lacks reports whether n is a property that the row does not have.
func (ev *Evaluator) lacks(n node) bool {
	p, ok := n.(property)
	return ok && ev.row[p.index].kind == Missing
}

// operands evaluates both sides of an operator.
func (ev *Evaluator) operands(left, right node) (a, b Value, err error) {
	if a, err = left.eval(ev); err != nil {
		return a, b, err
	}
	if b, err = right.eval(ev); err != nil {
		return a, b, err
	}
	return a, b, ev.handle(len(a.text) + len(b.text))
}

type arithmetic struct {
	left, right node
	apply       func(x, y float64) float64
}

func (n arithmetic) eval(ev *Evaluator) (Value, error) {
	a, b, err := ev.operands(n.left, n.right)
	if err != nil {
		return Value{}, err
	}
	x, okX := a.Number()
	y, okY := b.Number()
	if !okX || !okY {
		return Value{}, errNotANumber
	}
	return NumberValue(n.apply(x, y)), nil
}

// outcomes is a set of the ways in which two values can relate.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
)

type comparison struct {
	left, right node
	holdsIf     outcomes
}

func (n comparison) eval(ev *Evaluator) (Value, error) {
	if ev.missingIsFalse && (ev.lacks(n.left) || ev.lacks(n.right)) {
		return truthValue(false), nil
	}
	a, b, err := ev.operands(n.left, n.right)
	if err != nil {
		return Value{}, err
	}
	order, ok := relate(a, b)
	switch {
	case ok:
		return truthValue(n.holdsIf&(less<<(order+1)) != 0), nil
	case n.holdsIf == equal || n.holdsIf == less|greater:
		return truthValue(n.holdsIf != equal), nil // values that have no order still differ
	}
	return Value{}, errNotANumber
}

// logical is && or ||.
type logical struct {
	left, right node
	decisive    bool // the truth of a side that settles the whole
}

func (n logical) eval(ev *Evaluator) (Value, error) {
	for _, side := range [...]node{n.left, n.right} {
		var v Value
		if !ev.missingIsFalse || !ev.lacks(side) {
			var err error
			if v, err = side.eval(ev); err != nil {
				return v, err
			}
		}
		if v.True() == n.decisive {
			return truthValue(n.decisive), nil
		}
	}
	return truthValue(!n.decisive), nil
}

type negation struct{ of node }

func (n negation) eval(ev *Evaluator) (Value, error) {
	v, err := n.of.eval(ev)
	return truthValue(!v.True()), err
}

// existence is exists(), the one function that takes a missing property.
type existence struct{ of node }

func (n existence) eval(ev *Evaluator) (Value, error) {
	if ev.lacks(n.of) {
		return truthValue(false), nil
	}
	_, err := n.of.eval(ev)
	return truthValue(true), err
}

// choice is case(), which evaluates only the branch that it takes.
type choice struct{ condition, then, otherwise node }

func (n choice) eval(ev *Evaluator) (Value, error) {
	condition, err := n.condition.eval(ev)
	switch {
	case err != nil:
		return Value{}, err
	case condition.True():
		return n.then.eval(ev)
	}
	return n.otherwise.eval(ev)
}

type call struct {
	name      string
	function  function
	arguments []node
}

func (n *call) eval(ev *Evaluator) (Value, error) {
	start := len(ev.arguments)
	for i, argument := range n.arguments {
		v, err := argument.eval(ev)
		if err != nil {
			return v, err
		}
		if kinds := n.function.kinds; i < len(kinds) && kinds[i] != v.kind && kinds[i] != anyKind {
			//nolint:staticcheck // begins as Redis's does
			return v, fmt.Errorf("Invalid type for argument %d in function '%s': expected %s, got %s", i, n.name, kinds[i], v.kind)
		}
		if err := ev.handle(len(v.text)); err != nil {
			return v, err
		}
		ev.arguments = append(ev.arguments, v)
	}
	arguments := ev.arguments[start:]
	ev.arguments = ev.arguments[:start]
	return n.function.apply(ev, arguments)
}
