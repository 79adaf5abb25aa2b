package jsonpath

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"gridis/store/json"
)

// The limits of a path.
const (
	MaxParts   = 10_000 // selectors and operands
	maxNesting = 128    // of filters and parentheses
)

// Parse reads a JSONPath, which is $ or starts with $. or $[, or else a dotted path.
//
//	steps     = [name | "*"] {("." | "..") (name | "*" | brackets) | brackets}
//	brackets  = "[" ("*" | "?" condition | slice | (index | string) {"," (index | string)}) "]"
//	condition = all {"||" all}
//	all       = test {"&&" test}
//	test      = "(" condition ")" | operand [operator operand]
//	operand   = ("@" | "$") steps | number | string | "true" | "false" | "null"
func Parse(text []byte) (Path, error) {
	p := parser{text: text}
	isJSONPath := string(text) == "$" || bytes.HasPrefix(text, []byte("$.")) || bytes.HasPrefix(text, []byte("$["))
	switch {
	case !utf8.Valid(text):
		p.fail("expected UTF-8")
	case len(text) == 0:
		p.fail("expected $ or a name")
	case isJSONPath || string(text) == ".":
		p.at++
	}
	path := Path{Legacy: !isJSONPath, steps: p.steps()}
	if p.peek(); p.at < len(text) {
		p.fail("expected . or [")
	}
	return path, p.err
}

// A parser finds only the end of the text after its first fault, so nothing but Parse checks for one.
type parser struct {
	text           []byte
	at             int
	parts, nesting int
	err            error
}

func (p *parser) fail(problem string) {
	if p.err == nil {
		p.err = fmt.Errorf("invalid JSON path at byte %d: %s", p.at, problem)
	}
	p.at = len(p.text)
}

// peek passes over spaces, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if p.text[p.at] != ' ' {
			return p.text[p.at]
		}
	}
	return 0
}

func (p *parser) accept(token string) bool {
	if p.peek() != token[0] || !bytes.HasPrefix(p.text[p.at:], []byte(token)) {
		return false
	}
	p.at += len(token)
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail("expected " + token)
	}
}

// run takes the bytes that pass a test.
func (p *parser) run(belongs func(byte) bool) []byte {
	start := p.at
	for p.at < len(p.text) && belongs(p.text[p.at]) {
		p.at++
	}
	return p.text[start:p.at]
}

func (p *parser) countPart() {
	p.parts++
	if p.parts > MaxParts {
		p.fail(fmt.Sprintf("a path has at most %d parts", MaxParts))
	}
}

func isDigit(b byte) bool { return b-'0' < 10 }

func inName(b byte) bool {
	return b|0x20-'a' < 26 || isDigit(b) || b >= utf8.RuneSelf || strings.IndexByte("-_`~+#%$^/:", b) >= 0
}

func (p *parser) steps() (steps []step) {
	if p.nesting == 0 && p.at < len(p.text) { // a guess, which saves most paths from growing
		steps = make([]step, 0, min(1+bytes.Count(p.text[p.at+1:], []byte(".")), 8))
	}
	if next := p.peek(); next == '*' || inName(next) {
		steps = append(steps, p.step())
	}
	for {
		descends := p.accept("..")
		if !descends && !p.accept(".") && p.peek() != '[' {
			return steps
		}
		s := p.step()
		s.descends = descends
		steps = append(steps, s)
	}
}

func (p *parser) step() (s step) {
	p.countPart()
	switch {
	case p.accept("*"):
		s.kind = everyItem
	case p.accept("["):
		s = p.brackets()
		p.expect("]")
	default:
		s.name = p.run(inName)
		if len(s.name) == 0 {
			p.fail("expected a name, * or [")
		}
	}
	return s
}

func (p *parser) brackets() (s step) {
	switch {
	case p.accept("*"):
		s.kind = everyItem
	case p.accept("?"):
		s.kind, s.filter = byFilter, new(p.condition())
	case p.accept(":"):
		s.selector = p.slice(0)
	default:
		s.selector = p.nameOrIndex()
		if s.kind == byIndex && p.accept(":") {
			return step{selector: p.slice(s.start)}
		}
		for p.accept(",") {
			p.countPart()
			s.others = append(s.others, p.nameOrIndex())
		}
	}
	return s
}

func (p *parser) nameOrIndex() selector {
	if p.atString() {
		return selector{kind: byName, name: p.string()}
	}
	if !p.atNumber() {
		p.fail("expected an index, a quoted name, *, ? or :")
	}
	return selector{kind: byIndex, start: p.integer()}
}

// slice reads what follows the first colon.
func (p *parser) slice(start int) selector {
	s := selector{kind: bySlice, start: start, end: math.MaxInt32, stride: 1}
	if p.atNumber() {
		s.end = p.integer()
	}
	if p.accept(":") && p.atNumber() {
		s.stride = p.integer()
	}
	if s.stride < 1 {
		p.fail("the step of a slice must be positive")
	}
	return s
}

func (p *parser) atNumber() bool { return p.peek() == '-' || isDigit(p.peek()) }

func (p *parser) atString() bool { return p.peek() == '"' || p.peek() == '\'' }

func (p *parser) digits() {
	if len(p.run(isDigit)) == 0 {
		p.fail("expected a digit")
	}
}

// integer stops at the limits of 32 bits, which no array reaches.
func (p *parser) integer() int {
	start := p.at
	p.accept("-")
	p.digits()
	n, _ := strconv.ParseInt(string(p.text[start:p.at]), 10, 32)
	return int(n)
}

func (p *parser) number() json.Value {
	start := p.at
	p.integer()
	if p.accept(".") {
		p.digits()
	}
	if p.err != nil {
		return json.Value{}
	}
	v, ok := json.ParseNumber(p.text[start:p.at])
	if !ok {
		p.fail("the number is out of range")
	}
	return v
}

// string reads text in either kind of quotes, in which a backslash comes only before that quote or itself.
func (p *parser) string() []byte {
	quote := p.text[p.at]
	plain := func(b byte) bool { return b != quote && b != '\\' }
	p.at++
	text := p.run(plain)
	text = text[:len(text):len(text)]
	for p.at+1 < len(p.text) && p.text[p.at] == '\\' {
		escaped := p.text[p.at+1]
		if plain(escaped) {
			p.fail(`expected \\ or \` + string(quote))
			break
		}
		p.at += 2
		text = append(append(text, escaped), p.run(plain)...)
	}
	p.expect(string(quote))
	return text
}

func (p *parser) condition() condition {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail(fmt.Sprintf("a path has at most %d levels of filters and parentheses", maxNesting))
	}
	c := p.joined(or, func() condition { return p.joined(and, p.test) })
	p.nesting--
	return c
}

func (p *parser) joined(by operator, part func() condition) condition {
	parts := []condition{part()}
	for p.accept(string(by)) {
		parts = append(parts, part())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return condition{operator: by, parts: parts}
}

func (p *parser) test() condition {
	if p.accept("(") {
		c := p.condition()
		p.expect(")")
		return c
	}
	left := p.operand()
	for _, o := range []operator{equal, unequal, matches, lessOrEqual, greaterOrEqual, less, greater} {
		if p.accept(string(o)) {
			return condition{operator: o, left: left, right: p.operand()}
		}
	}
	return condition{operator: exists, left: left}
}

func (p *parser) operand() (o operand) {
	p.countPart()
	switch {
	case p.accept("@"):
		o.steps = p.steps()
	case p.accept("$"):
		o.steps, o.fromRoot = p.steps(), true
	case p.atString():
		o.literal = json.NewString(p.string())
	case p.atNumber():
		o.literal = p.number()
	case p.accept("true"):
		o.literal = json.NewBool(true)
	case p.accept("false"):
		o.literal = json.NewBool(false)
	case p.accept("null"):
		o.literal = json.NewNull()
	default:
		p.fail("expected @, $, a number, a string, true, false or null")
	}
	return o
}
