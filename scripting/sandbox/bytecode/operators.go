package bytecode

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/syntax"
)

var arithmetic = map[string]int{"+": lua.OP_ADD, "-": lua.OP_SUB, "*": lua.OP_MUL, "/": lua.OP_DIV}

var comparisons = map[string]struct {
	op               int
	swapped, negated bool
}{
	"==": {op: lua.OP_EQ}, "~=": {op: lua.OP_EQ, negated: true},
	"<": {op: lua.OP_LT}, ">": {op: lua.OP_LT, swapped: true},
	"<=": {op: lua.OP_LE}, ">=": {op: lua.OP_LE, swapped: true},
}

func (g *generator) unary(e *syntax.Unary, target int) {
	switch e.Operator {
	case "#":
		g.help(g.helpers.Length, 1, e.Line, e.Operand)
		g.move(target, g.free)
	case "not":
		g.emit(lua.OP_NOT, target, g.register(e.Operand), 0)
	case "-":
		operand := g.register(e.Operand)
		g.blame(e.Line, e.Operand)
		g.emit(lua.OP_UNM, target, operand, 0)
	}
}

func (g *generator) binary(e *syntax.Binary, target int) {
	top := g.free
	switch e.Operator {
	case "+", "-", "*", "/":
		left, right := g.operand(e.Left), g.operand(e.Right)
		g.blame(e.Line, e.Left, e.Right)
		g.emit(arithmetic[e.Operator], target, left, right)
		return
	case "%":
		g.help(g.helpers.Modulo, 1, e.Line, e.Left, e.Right)
	case "^":
		g.help(g.helpers.Power, 1, e.Line, e.Left, e.Right)
	case "..":
		g.concat(e)
	case "and", "or":
		g.evaluate(e.Left, top)
		decided := g.test(top, e.Operator == "or")
		g.evaluate(e.Right, top)
		g.patchToHere(decided)
	default:
		holds := g.jumpIf(e, true, nil)
		g.emit(lua.OP_LOADBOOL, target, 0, 1)
		g.patchToHere(holds...)
		g.emit(lua.OP_LOADBOOL, target, 1, 0)
		return
	}
	g.move(target, top)
}

// concat joins a whole chain a..b..c in one call.
func (g *generator) concat(e *syntax.Binary) {
	parts := []syntax.Expression{e.Left}
	last := e.Right
	for {
		next, ok := syntax.Bare(last).(*syntax.Binary)
		if !ok || next.Operator != ".." {
			break
		}
		parts, last = append(parts, next.Left), next.Right
	}
	parts = append(parts, last)
	base := g.push(&syntax.Constant{Value: g.helpers.Concat})
	for _, part := range parts {
		g.push(part)
	}
	g.blame(e.Line, parts...)
	g.emit(lua.OP_CALL, base, len(parts)+1, 2)
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// test returns a jump that is taken if the truth of a register is as wanted.
func (g *generator) test(register int, wanted bool) int {
	g.emit(lua.OP_TEST, register, 0, flag(wanted))
	return g.jump(lua.OP_JMP, 0)
}

// jumpIf appends jumps that are taken if the truth of e is as wanted. Otherwise the code falls through.
func (g *generator) jumpIf(e syntax.Expression, wanted bool, jumps []int) []int {
	g.descend()
	defer func(top int) { g.free = top; g.ascend() }(g.free)
	switch e := syntax.Bare(e).(type) {
	case *syntax.Constant:
		if lua.LVAsBool(e.Value) != wanted {
			return jumps
		}
		return append(jumps, g.jump(lua.OP_JMP, 0))
	case *syntax.Unary:
		if e.Operator == "not" {
			return g.jumpIf(e.Operand, !wanted, jumps)
		}
	case *syntax.Binary:
		if e.Operator == "and" || e.Operator == "or" {
			return g.jumpIfLogical(e, wanted, jumps)
		}
		if c, ok := comparisons[e.Operator]; ok {
			left, right := g.operand(e.Left), g.operand(e.Right)
			if c.swapped {
				left, right = right, left
			}
			g.blame(e.Line)
			g.emit(c.op, flag(wanted != c.negated), left, right)
			return append(jumps, g.jump(lua.OP_JMP, 0))
		}
	}
	return append(jumps, g.test(g.register(e), wanted))
}

func (g *generator) jumpIfLogical(e *syntax.Binary, wanted bool, jumps []int) []int {
	decisive := e.Operator == "or" // the truth of the left side that settles it
	if decisive == wanted {
		return g.jumpIf(e.Right, wanted, g.jumpIf(e.Left, wanted, jumps))
	}
	settled := g.jumpIf(e.Left, decisive, nil)
	jumps = g.jumpIf(e.Right, wanted, jumps)
	g.patchToHere(settled...)
	return jumps
}
