package expression

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The precedence of operators, loosest first. As in Redis, ! is looser than a
// comparison, so !a == b means !(a == b).
const (
	precedenceOr = iota
	precedenceAnd
	precedenceComparison
	precedenceSum
	precedenceProduct
	precedencePower
)

type operator struct {
	symbol     string
	precedence int
	join       func(left, right node) node
}

// operators has each symbol before those that are its prefixes.
var operators = []operator{
	{"||", precedenceOr, func(l, r node) node { return logical{l, r, true} }},
	{"&&", precedenceAnd, func(l, r node) node { return logical{l, r, false} }},
	{"==", precedenceComparison, comparing(equal)},
	{"!=", precedenceComparison, comparing(less | greater)},
	{"<=", precedenceComparison, comparing(less | equal)},
	{">=", precedenceComparison, comparing(greater | equal)},
	{"<", precedenceComparison, comparing(less)},
	{">", precedenceComparison, comparing(greater)},
	{"+", precedenceSum, computing(func(x, y float64) float64 { return x + y })},
	{"-", precedenceSum, computing(func(x, y float64) float64 { return x - y })},
	{"*", precedenceProduct, computing(func(x, y float64) float64 { return x * y })},
	{"/", precedenceProduct, computing(func(x, y float64) float64 { return x / y })},
	{"%", precedenceProduct, computing(math.Mod)},
	{"^", precedencePower, computing(math.Pow)},
}

func comparing(holdsIf outcomes) func(l, r node) node {
	return func(l, r node) node { return comparison{l, r, holdsIf} }
}

func computing(apply func(x, y float64) float64) func(l, r node) node {
	return func(l, r node) node { return arithmetic{l, r, apply} }
}

// Parse reads an expression.
func Parse(source string) (*Expression, error) {
	if len(source) > MaxSourceBytes {
		return nil, fmt.Errorf("the expression is longer than %d bytes", MaxSourceBytes)
	}
	p := parser{scanner: scanner{source: source}, indexes: map[string]int{}}
	root, err := p.expression(precedenceOr)
	if err != nil {
		return nil, err
	}
	if p.rest() != "" {
		return nil, p.syntaxError()
	}
	return &Expression{root: root, names: p.names, tokens: p.tokens}, nil
}

type parser struct {
	scanner
	names   []string
	indexes map[string]int // of names
	depth   int
}

// expression reads operands that are joined by operators of at least some precedence.
func (p *parser) expression(loosest int) (node, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		return nil, fmt.Errorf("the expression nests deeper than %d", MaxDepth)
	}
	left, err := p.operand()
	if err != nil {
		return nil, err
	}
	for compared := false; ; {
		op, ok := p.nextOperator()
		if !ok || op.precedence < loosest {
			return left, nil
		}
		if op.precedence == precedenceComparison && compared {
			return nil, p.syntaxError() // a < b < c
		}
		compared = op.precedence == precedenceComparison
		p.take(len(op.symbol))
		right, err := p.expression(min(op.precedence+1, precedencePower)) // only ^ groups from the right
		if err != nil {
			return nil, err
		}
		left = op.join(left, right)
	}
}

func (p *parser) nextOperator() (operator, bool) {
	rest := p.rest()
	for _, op := range operators {
		if strings.HasPrefix(rest, op.symbol) {
			return op, true
		}
	}
	return operator{}, false
}

func (p *parser) operand() (node, error) {
	if p.accept('(') {
		inner, err := p.expression(precedenceOr)
		if err == nil && !p.accept(')') {
			err = p.syntaxError()
		}
		return inner, err
	}
	if p.accept('!') {
		inner, err := p.expression(precedenceComparison)
		if twice, ok := inner.(negation); ok {
			return twice.of, err // in Redis !!x is x itself, not 0 or 1
		}
		return negation{inner}, err
	}
	if text := p.match(numberToken); text != "" {
		n, _ := strconv.ParseFloat(text, 64) // out of range is infinite
		return literal{NumberValue(n)}, nil
	}
	if text := p.match(textToken); text != "" {
		return literal{TextValue(unescape(text[1 : len(text)-1]))}, nil
	}
	if text := p.match(propertyToken); text != "" {
		return p.property(unescape(text[1:])), nil
	}
	switch name := p.match(nameToken); {
	case name == "":
		return nil, p.syntaxError()
	case p.accept('('):
		return p.call(name)
	case name == "NULL":
		return literal{NullValue()}, nil
	default:
		return nil, fmt.Errorf("Unknown symbol '%s'", name) //nolint:staticcheck // Redis's words
	}
}

func (p *parser) property(name string) node {
	index, known := p.indexes[name]
	if !known {
		index = len(p.names)
		p.indexes[name] = index
		p.names = append(p.names, name)
	}
	return property{name, index}
}

// call reads what follows a function's opening parenthesis.
func (p *parser) call(name string) (node, error) {
	var arguments []node
	for !p.accept(')') {
		if len(arguments) > 0 && !p.accept(',') {
			return nil, p.syntaxError()
		}
		argument, err := p.expression(precedenceOr)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, argument)
	}
	return newCall(name, arguments)
}
