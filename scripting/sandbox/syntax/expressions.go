package syntax

import lua "github.com/yuin/gopher-lua"

func (p *parser) expressions() []Expression {
	list := []Expression{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) simple() Expression {
	var e Expression
	switch t := p.token; t.kind {
	case numeral:
		e = &Constant{Value: lua.LNumber(t.number)}
	case literal:
		e = &Constant{Value: lua.LString(t.value)}
	case "nil":
		e = &Constant{Value: lua.LNil}
	case "true", "false":
		e = &Constant{Value: lua.LBool(t.kind == "true")}
	case "...":
		if !p.scope.function.Variadic {
			p.reject("cannot use '...' outside a vararg function")
		}
		p.scope.usesVararg = true
		e = &Vararg{}
	case "{":
		return p.table()
	case "function":
		p.next()
		return p.function(p.line, false)
	default:
		return p.suffixed()
	}
	p.next()
	return e
}

func (p *parser) primary() Expression {
	if line := p.line; p.accept("(") {
		inner := p.expression()
		p.expectClosing(")", "(", line)
		return &Parenthesized{Inner: inner}
	}
	if p.token.kind != name {
		p.reject("unexpected symbol")
	}
	return p.resolve(p.name())
}

// suffixed parses a primary expression with the indexes and calls that follow it.
func (p *parser) suffixed() Expression {
	e := p.primary()
	for {
		switch kind := p.token.kind; {
		case p.accept("."):
			e = p.field(e)
		case kind == "[":
			key := p.subscript()
			e = &Index{Object: e, Key: key, Line: p.lastLine}
		case p.accept(":"):
			e = p.call(e, p.name())
		case kind == "(" || kind == "{" || kind == literal:
			e = p.call(e, "")
		default:
			return e
		}
	}
}

func (p *parser) field(object Expression) Expression {
	key := &Constant{Value: lua.LString(p.name())}
	return &Index{Object: object, Key: key, Line: p.lastLine}
}

func (p *parser) subscript() Expression {
	p.expect("[")
	key := p.expression()
	p.expect("]")
	return key
}

func (p *parser) call(callee Expression, method string) Expression {
	call := &Call{Callee: callee, Method: method, Line: p.line}
	switch p.token.kind {
	case "{", literal:
		call.Args = []Expression{p.simple()}
	case "(":
		if p.line != p.lastLine {
			p.reject("ambiguous syntax (function call x new statement)")
		}
		p.next()
		if p.token.kind != ")" {
			call.Args = p.expressions()
		}
		p.expectClosing(")", "(", call.Line)
	default:
		p.reject("function arguments expected")
	}
	return call
}

func (p *parser) table() Expression {
	t, line := new(Table), p.line
	p.expect("{")
	for more := true; more && p.token.kind != "}"; more = p.accept(",") || p.accept(";") {
		var f Field
		if p.token.kind == "[" {
			f.Key = p.subscript()
		} else if p.token.kind == name && p.lookahead() == "=" {
			f.Key = &Constant{Value: lua.LString(p.name())}
		}
		if f.Key != nil {
			p.expect("=")
		}
		f.Value = p.expression()
		f.Line = p.lastLine
		t.Fields = append(t.Fields, f)
	}
	p.expectClosing("}", "{", line)
	return t
}

// function parses parameters and a body.
func (p *parser) function(line int, method bool) Expression {
	f := &Function{Line: line}
	p.openFunction(f)
	s := p.scope
	p.expect("(")
	if method {
		p.declare("self")
	}
	for more := p.token.kind != ")"; more; more = !f.Variadic && p.accept(",") {
		if p.token.kind == name {
			p.declare(p.name())
		} else if f.Variadic = p.accept("..."); !f.Variadic {
			p.reject("<name> or '...' expected")
		}
	}
	f.Parameters = len(s.locals)
	if f.Variadic {
		p.declare("arg")
	}
	p.expect(")")
	p.statements()
	p.expectClosing("end", "function", line)
	f.NeedsArg = f.Variadic && !s.usesVararg && s.locals[f.Parameters].used
	p.forget(0)
	p.scope = s.outer
	return f
}
