package syntax

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// binding is how tightly each binary operator holds its left and right operand.
var binding = map[string]struct{ left, right int }{
	"or": {1, 1}, "and": {2, 2},
	"<": {3, 3}, "<=": {3, 3}, ">": {3, 3}, ">=": {3, 3}, "==": {3, 3}, "~=": {3, 3},
	"..": {5, 4},
	"+":  {6, 6}, "-": {6, 6},
	"*": {7, 7}, "/": {7, 7}, "%": {7, 7},
	"^": {10, 9},
}

const unaryBinding = 8

func (p *parser) expression() Expression { return p.tighterThan(0) }

func (p *parser) tighterThan(limit int) Expression {
	p.descend()
	var e Expression
	if operator := p.token.kind; p.accept("not") || p.accept("-") || p.accept("#") {
		operand := p.tighterThan(unaryBinding)
		e = &Unary{Operator: operator, Operand: operand, Line: p.lastLine}
		if n, ok := numberIn(operand); ok && operator == "-" {
			e = &Constant{Value: -n}
		}
	} else {
		e = p.simple()
	}
	for operator := p.token.kind; binding[operator].left > limit; operator = p.token.kind {
		p.next()
		right := p.tighterThan(binding[operator].right)
		e = fold(&Binary{Operator: operator, Left: e, Right: right, Line: p.lastLine})
	}
	p.ascend()
	return e
}

// Bare returns e without its parentheses.
func Bare(e Expression) Expression {
	for {
		outer, ok := e.(*Parenthesized)
		if !ok {
			return e
		}
		e = outer.Inner
	}
}

// ConstantIn returns the value of a constant, or Go's nil for any other expression.
func ConstantIn(e Expression) lua.LValue {
	if c, ok := Bare(e).(*Constant); ok {
		return c.Value
	}
	return nil
}

func numberIn(e Expression) (lua.LNumber, bool) {
	n, ok := ConstantIn(e).(lua.LNumber)
	return n, ok
}

// fold does the arithmetic of constants, such as 24*60*60.
func fold(e *Binary) Expression {
	a, aKnown := numberIn(e.Left)
	b, bKnown := numberIn(e.Right)
	result := lua.LNumber(math.NaN())
	switch {
	case !aKnown || !bKnown:
	case e.Operator == "+":
		result = a + b
	case e.Operator == "-":
		result = a - b
	case e.Operator == "*":
		result = a * b
	case e.Operator == "/" && b != 0:
		result = a / b
	}
	if math.IsNaN(float64(result)) {
		return e
	}
	return &Constant{Value: result}
}
