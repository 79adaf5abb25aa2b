package syntax

import "fmt"

type parser struct {
	lexer
	token    token
	lastLine int // of the token before
	scope    *scope
	visible  map[string]*Variable
	nesting  int // levels still allowed
	onToken  func()
}

// Parse returns a chunk as a function. Blocks and expressions may nest to the given depth. An error is an [*Error].
// It calls onToken as it goes, so that the caller can count the work and the memory.
func Parse(chunk, source string, nesting int, onToken func()) (main *Function, err error) {
	defer Recover(&err)
	p := &parser{lexer: lexer{chunk: chunk, rest: source, line: 1}, visible: map[string]*Variable{}, nesting: nesting, onToken: onToken}
	p.next()
	main = &Function{Variadic: true}
	p.openFunction(main)
	p.statements()
	p.check(eof)
	return main, nil
}

func (p *parser) next() {
	p.onToken()
	p.lastLine = p.line
	p.token = p.scan()
}

func (p *parser) lookahead() string {
	ahead := p.lexer
	return ahead.scan().kind
}

func (p *parser) reject(message string) {
	if p.token.kind == "\x00" { // Lua takes this token to mean that there is none
		p.fail(message)
	}
	p.failNear(message, p.token.text)
}

func (p *parser) check(kind string) {
	if p.token.kind != kind {
		p.reject("'" + kind + "' expected")
	}
}

func (p *parser) accept(kind string) bool {
	if p.token.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind string) {
	p.check(kind)
	p.next()
}

// expectClosing expects the partner of a token that was on the given line.
func (p *parser) expectClosing(closing, opening string, line int) {
	if p.token.kind != closing && line != p.line {
		p.reject(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", closing, opening, line))
	}
	p.expect(closing)
}

func (p *parser) name() string {
	text := p.token.text
	p.expect(name)
	return text
}

// TooDeep begins the message of an Error for a chunk that passes the limit on nesting.
const TooDeep = "chunk has too many syntax levels"

func (p *parser) descend() {
	p.nesting--
	if p.nesting < 0 {
		p.fail(TooDeep)
	}
}

func (p *parser) ascend() { p.nesting++ }
