package syntax

import lua "github.com/yuin/gopher-lua"

func (p *parser) atBlockEnd() bool {
	switch p.token.kind {
	case "else", "elseif", "end", "until", eof:
		return true
	}
	return false
}

// statements fills the current block.
func (p *parser) statements() {
	p.descend()
	for last := false; !last && !p.atBlockEnd(); p.accept(";") {
		last = p.token.kind == "return" || p.token.kind == "break"
		p.add(p.statement())
	}
	p.ascend()
}

func (p *parser) add(s Statement) { p.scope.block.Statements = append(p.scope.block.Statements, s) }

func (p *parser) statement() Statement {
	line := p.line
	switch {
	case p.accept("if"):
		return p.conditional(line)
	case p.accept("while"):
		condition := p.expression()
		p.expect("do")
		return &While{Condition: condition, Body: p.loopBody("while", line)}
	case p.accept("do"):
		body := p.inBlock(p.statements)
		p.expectClosing("end", "do", line)
		return &Do{Body: body}
	case p.accept("for"):
		return p.forLoop(line)
	case p.accept("repeat"):
		return p.repeat(line)
	case p.accept("function"):
		return p.definition(line)
	case p.accept("local"):
		return p.declaration()
	case p.accept("return"):
		if p.atBlockEnd() || p.token.kind == ";" {
			return &Return{}
		}
		return &Return{Values: p.expressions()}
	case p.accept("break"):
		if p.scope.loops == 0 {
			p.reject("no loop to break")
		}
		return &Break{}
	}
	return p.callOrAssignment()
}

func (p *parser) conditional(line int) Statement {
	s := new(If)
	for more := true; more; more = p.accept("elseif") {
		condition := p.expression()
		p.expect("then")
		s.Branches = append(s.Branches, Branch{condition, p.inBlock(p.statements)})
	}
	if p.accept("else") {
		s.Branches = append(s.Branches, Branch{Body: p.inBlock(p.statements)})
	}
	p.expectClosing("end", "if", line)
	return s
}

func (p *parser) loopStatements() {
	p.scope.loops++
	p.statements()
	p.scope.loops--
}

func (p *parser) loopBody(keyword string, line int, variables ...string) *Block {
	body := p.inBlock(func() {
		p.declare(variables...)
		p.loopStatements()
	})
	p.expectClosing("end", keyword, line)
	return body
}

func (p *parser) repeat(line int) Statement {
	s := new(Repeat)
	s.Body = p.inBlock(func() {
		p.loopStatements()
		p.expectClosing("until", "repeat", line)
		s.Until = p.expression()
	})
	return s
}

func (p *parser) names() []string {
	names := []string{p.name()}
	for p.accept(",") {
		names = append(names, p.name())
	}
	return names
}

func (p *parser) forLoop(line int) Statement {
	names := p.names()
	if len(names) == 1 && p.accept("=") {
		bounds := []Expression{p.expression(), nil, &Constant{Value: lua.LNumber(1)}}
		p.expect(",")
		bounds[1] = p.expression()
		if p.accept(",") {
			bounds[2] = p.expression()
		}
		p.expect("do")
		s := &NumericFor{Bounds: bounds, Line: p.lastLine}
		s.Body = p.forBody(line, names)
		return s
	}
	if len(names) == 1 && p.token.kind != "in" {
		p.reject("'=' or 'in' expected")
	}
	p.expect("in")
	s := &GenericFor{Count: len(names), Line: p.line}
	s.Values = p.expressions()
	p.expect("do")
	s.Body = p.forBody(line, names)
	return s
}

// forBody parses the body of a for loop, above the three registers that control it.
func (p *parser) forBody(line int, names []string) (body *Block) {
	p.inBlock(func() {
		p.declare("", "", "")
		body = p.loopBody("for", line, names...)
	})
	return body
}

func (p *parser) definition(line int) Statement {
	target := p.resolve(p.name())
	for p.accept(".") {
		target = p.field(target)
	}
	method := p.accept(":")
	if method {
		target = p.field(target)
	}
	return &Assign{Targets: []Expression{target}, Values: []Expression{p.function(line, method)}, Line: line}
}

func (p *parser) declaration() Statement {
	if p.accept("function") {
		p.declare(p.name())
		return &Declare{Count: 1, Values: []Expression{p.function(p.line, false)}}
	}
	names := p.names()
	s := &Declare{Count: len(names)}
	if p.accept("=") {
		s.Values = p.expressions()
	}
	p.declare(names...)
	return s
}

func (p *parser) callOrAssignment() Statement {
	target := p.suffixed()
	if call, ok := target.(*Call); ok {
		return &Evaluate{Call: call}
	}
	s := new(Assign)
	for {
		switch target.(type) {
		case *Local, *Upvalue, *Global, *Index:
			s.Targets = append(s.Targets, target)
		default:
			p.reject("syntax error")
		}
		if !p.accept(",") {
			break
		}
		target = p.suffixed()
		p.checkLimit(p.scope, len(s.Targets), p.nesting, "variables in assignment")
	}
	p.expect("=")
	s.Values = p.expressions()
	s.Line = p.lastLine
	return s
}
