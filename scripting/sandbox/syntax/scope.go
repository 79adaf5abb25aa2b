package syntax

import (
	"fmt"
	"slices"
)

// Lua's limits for one function.
const (
	maxLocals   = 200
	maxUpvalues = 60
)

// A scope is what the parser knows of the function that it is in.
type scope struct {
	outer      *scope
	function   *Function
	block      *Block
	locals     []*Variable // those in sight, by register
	loops      int
	usesVararg bool
}

func (p *parser) openFunction(f *Function) {
	f.Body = new(Block)
	p.scope = &scope{outer: p.scope, function: f, block: f.Body}
}

// inBlock runs parse in a new block, and returns the block.
func (p *parser) inBlock(parse func()) *Block {
	s := p.scope
	outer, block := s.block, &Block{Base: len(s.locals)}
	s.block = block
	parse()
	s.block = outer
	p.forget(block.Base)
	return block
}

// forget puts the locals from a register up out of sight.
func (p *parser) forget(register int) {
	s := p.scope
	for _, v := range slices.Backward(s.locals[register:]) {
		p.visible[v.Name] = v.shadowed
	}
	s.locals = s.locals[:register]
}

// declare brings locals into sight.
func (p *parser) declare(names ...string) {
	s := p.scope
	for _, name := range names {
		p.checkLimit(s, len(s.locals)+1, maxLocals, "local variables")
		v := &Variable{Name: name, Register: len(s.locals), block: s.block, scope: s, shadowed: p.visible[name]}
		s.locals, p.visible[name] = append(s.locals, v), v
	}
}

func (p *parser) checkLimit(s *scope, count, limit int, what string) {
	if count <= limit {
		return
	}
	where := "main function"
	if s.outer != nil {
		where = fmt.Sprintf("function at line %d", s.function.Line)
	}
	p.fail(fmt.Sprintf("%s has more than %d %s", where, limit, what))
}

// resolve returns what a name means here.
func (p *parser) resolve(name string) Expression {
	v := p.visible[name]
	if v == nil {
		return &Global{Name: name, Line: p.lastLine}
	}
	v.used = true
	if v.scope == p.scope {
		return &Local{Variable: v}
	}
	return &Upvalue{Name: name, Index: p.capture(p.scope, v)}
}

// capture returns the place of v among a function's upvalues. The functions in between capture it too.
func (p *parser) capture(s *scope, v *Variable) int {
	f := s.function
	if i := slices.IndexFunc(f.Captures, func(c Capture) bool { return c.variable == v }); i >= 0 {
		return i
	}
	c := Capture{Local: v.scope == s.outer, Index: v.Register, variable: v}
	if !c.Local {
		c.Index = p.capture(s.outer, v)
	}
	p.checkLimit(s, len(f.Captures)+1, maxUpvalues, "upvalues")
	v.block.Captured = true
	f.Captures = append(f.Captures, c)
	return len(f.Captures) - 1
}
