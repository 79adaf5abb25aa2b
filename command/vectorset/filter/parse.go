package filter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The limits of an expression.
const (
	MaxBytes  = 64 << 10
	MaxDepth  = 128 // of brackets, negations and powers
	MaxFields = 256
)

const (
	spaces  = " \t\n\v\f\r"
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

type parser struct {
	*Filter
	source, rest string
	err          error
}

// Parse reads an expression.
func Parse(meter Meter, expression []byte) (*Filter, error) {
	const bytesPerByte = 128 // a step for each, in a slice that grows
	if len(expression) > MaxBytes {
		return nil, fmt.Errorf("the FILTER expression is over the limit of %d KB", MaxBytes>>10)
	}
	meter.Borrow(bytesPerByte * len(expression))
	meter.Work(len(expression))
	p := parser{Filter: &Filter{meter: meter}, source: string(expression)}
	p.rest = p.source
	p.expression(0, 0)
	if p.skipSpaces() != "" {
		p.unexpected()
	}
	return p.Filter, p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.rest = err, ""
	}
}

// failNear quotes the end of the expression, or all of it if that is empty.
func (p *parser) failNear(rest string) {
	if rest == "" {
		rest = p.source
	}
	p.fail(errors.New("syntax error in FILTER expression near: " + rest))
}

// unexpected quotes from a character that begins no token. Like Redis, it quotes everything for a token that is out of place.
func (p *parser) unexpected() {
	if p.rest != "" && !strings.Contains(letters+digits+`.'"[()+-*/%!<>=|&`, p.rest[:1]) {
		p.failNear(p.rest)
	}
	p.failNear("")
}

func (p *parser) skipSpaces() string {
	p.rest = strings.TrimLeft(p.rest, spaces)
	return p.rest
}

func (p *parser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.skipSpaces(), token)
	return found
}

// span takes all the characters of a set that come next.
func (p *parser) span(set string) string {
	all := p.rest
	p.rest = strings.TrimLeft(all, set)
	return all[:len(all)-len(p.rest)]
}

// expression takes operands for as long as the operators between them have at least some precedence.
func (p *parser) expression(precedence, depth int) {
	p.operand(depth)
	for {
		rest := p.skipSpaces()
		i := slices.IndexFunc(operators, func(o operator) bool { return strings.HasPrefix(rest, o.symbol) })
		if i < 0 || operators[i].precedence < precedence {
			return
		}
		o := &operators[i]
		p.accept(o.symbol)
		if o.precedence == powerPrecedence { // which groups from the right
			p.expression(o.precedence, depth+1)
		} else {
			p.expression(o.precedence+1, depth)
		}
		p.steps = append(p.steps, step{operator: o})
	}
}

// negation is binary like the rest, and ignores its second operand.
var negation = operator{apply: func(a, _ value) value { return boolOf(!a.isTrue()) }}

func (p *parser) operand(depth int) {
	switch {
	case depth > MaxDepth:
		p.fail(fmt.Errorf("the FILTER expression is nested over the limit of %d deep", MaxDepth))
	case p.accept("!") || p.accept("not"):
		p.operand(depth + 1)
		p.steps = append(p.steps, step{}, step{operator: &negation})
	case p.accept("("):
		p.expression(0, depth+1)
		if !p.accept(")") {
			p.unexpected()
		}
	case p.accept("."):
		p.field()
	case p.accept("["):
		p.steps = append(p.steps, step{constant: p.list()})
	default:
		p.steps = append(p.steps, step{constant: p.scalar()})
	}
}

func (p *parser) field() {
	name := p.span(letters + digits + "_-")
	if !slices.Contains(p.fields, name) {
		p.fields = append(p.fields, name)
	}
	switch {
	case name == "":
		p.failNear("." + p.rest)
	case len(p.fields) > MaxFields:
		p.fail(fmt.Errorf("the FILTER expression names over the limit of %d fields", MaxFields))
	}
	p.steps = append(p.steps, step{field: 1 + slices.Index(p.fields, name)})
}

func (p *parser) list() value {
	v := value{kind: list}
	for p.err == nil && !p.accept("]") {
		v.items = append(v.items, p.scalar())
		if !p.accept(",") && !strings.HasPrefix(p.rest, "]") {
			p.failNear(p.rest)
		}
	}
	return v
}

func (p *parser) scalar() value {
	switch {
	case p.accept("null"):
		return value{}
	case p.accept("true"):
		return boolOf(true)
	case p.accept("false"):
		return boolOf(false)
	case p.accept(`"`):
		return p.text('"')
	case p.accept(`'`):
		return p.text('\'')
	}
	return p.number()
}

func (p *parser) number() value {
	start := p.rest
	p.rest = strings.TrimPrefix(p.rest, "-")
	if p.span(digits) == "" {
		p.rest = start
		p.unexpected()
		return value{}
	}
	if strings.HasSuffix(strings.ToLower(p.span(digits+".eE")), "e") {
		p.span("+-")
		p.span(digits)
	}
	f, err := strconv.ParseFloat(start[:len(start)-len(p.rest)], 64)
	if errors.Is(err, strconv.ErrSyntax) {
		p.failNear(p.rest)
	}
	return numberOf(f)
}

// text reads up to a closing quote. A backslash makes the next character plain, but for \n, \r and \t.
func (p *parser) text(quote byte) value {
	var plain []byte
	for i := 0; i < len(p.rest); i++ {
		c := p.rest[i]
		switch {
		case c == quote:
			p.rest = p.rest[i+1:]
			return value{kind: text, text: string(plain)}
		case c == '\\' && i+1 < len(p.rest):
			i++
			c = p.rest[i]
			if control := strings.IndexByte("nrt", c); control >= 0 {
				c = "\n\r\t"[control]
			}
		}
		plain = append(plain, c)
	}
	p.failNear("")
	return value{}
}
