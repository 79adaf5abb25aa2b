package bytecode

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/syntax"
)

func (g *generator) statements(b *syntax.Block) {
	for _, s := range b.Statements {
		g.statement(s)
	}
}

func (g *generator) block(b *syntax.Block) {
	if b.Captured && g.loop != nil {
		g.loop.captured = true
	}
	g.statements(b)
	g.leave(b)
}

// leave ends the life of a block's locals.
func (g *generator) leave(b *syntax.Block) {
	if b.Captured {
		g.emit(lua.OP_CLOSE, b.Base, 0, 0)
	}
	g.free = b.Base
}

func (g *generator) statement(s syntax.Statement) {
	switch s := s.(type) {
	case *syntax.Declare:
		g.pushExactly(s.Values, s.Count)
	case *syntax.Assign:
		g.assign(s)
	case *syntax.Evaluate:
		g.call(lua.OP_CALL, s.Call, 0)
	case *syntax.Do:
		g.block(s.Body)
	case *syntax.If:
		g.conditional(s)
	case *syntax.Return:
		g.returnValues(s.Values)
	case *syntax.Break:
		g.breakOut()
	case *syntax.While:
		g.while(s)
	case *syntax.Repeat:
		g.repeat(s)
	case *syntax.NumericFor:
		g.numericFor(s)
	case *syntax.GenericFor:
		g.genericFor(s)
	}
}

func (g *generator) conditional(s *syntax.If) {
	var done []int
	for i, branch := range s.Branches {
		var otherwise []int
		if branch.Condition != nil {
			otherwise = g.jumpIf(branch.Condition, false, nil)
		}
		g.block(branch.Body)
		if i < len(s.Branches)-1 {
			done = append(done, g.jump(lua.OP_JMP, 0))
		}
		g.patchToHere(otherwise...)
	}
	g.patchToHere(done...)
}

func (g *generator) returnValues(values []syntax.Expression) {
	if len(values) == 1 {
		if call, ok := values[0].(*syntax.Call); ok {
			g.call(lua.OP_TAILCALL, call, all)
			return
		}
		if register, ready := registerOf(values[0]); ready {
			g.emit(lua.OP_RETURN, register, 2, 0)
			return
		}
	}
	base := g.free
	g.emit(lua.OP_RETURN, base, g.pushAll(values)+1, 0)
	g.free = base
}

// assign evaluates the targets' tables and keys, then the values, and only then stores, from right to left.
func (g *generator) assign(s *syntax.Assign) {
	if len(s.Targets) == 1 && len(s.Values) == 1 {
		g.store(s.Targets[0], s.Values[0], s.Line)
		return
	}
	top := g.free
	targets := slices.Clone(s.Targets)
	for i, target := range targets {
		if e, ok := target.(*syntax.Index); ok {
			targets[i] = &syntax.Index{Object: g.hold(e.Object, s.Targets), Key: g.hold(e.Key, s.Targets)}
		}
	}
	first := g.free
	g.pushExactly(s.Values, len(targets))
	for i, target := range slices.Backward(targets) {
		g.store(target, inRegister(first+i), s.Line)
	}
	g.free = top
}

// hold evaluates e into a register that no store to one of the targets will change.
func (g *generator) hold(e syntax.Expression, targets []syntax.Expression) syntax.Expression {
	register, ready := registerOf(e)
	if ready && !slices.ContainsFunc(targets, func(target syntax.Expression) bool {
		local, ok := target.(*syntax.Local)
		return ok && local.Register == register
	}) {
		return e
	}
	return &held{register: g.push(e), name: describe(e)}
}

func (g *generator) store(target, value syntax.Expression, line int) {
	top := g.free
	switch target := target.(type) {
	case *syntax.Local:
		g.evaluate(value, target.Register)
	case *syntax.Upvalue:
		g.emit(lua.OP_SETUPVAL, g.register(value), target.Index, 0)
	case *syntax.Index:
		g.help(g.helpers.Store, 0, line, target.Object, target.Key, value)
	case *syntax.Global:
		g.help(g.helpers.SetGlobal, 0, line, value)
	}
	g.free = top
}
