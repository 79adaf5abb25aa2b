package bytecode

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/syntax"
)

// A loop is what break needs to know.
type loop struct {
	base     int
	captured bool // a block inside it, begun by now, has locals to close
	exits    []int
}

// looping runs generate, and sends the breaks in it to the instruction after.
func (g *generator) looping(generate func()) {
	outer := g.loop
	g.loop = &loop{base: g.free}
	generate()
	g.patchToHere(g.loop.exits...)
	g.loop, g.free = outer, g.loop.base
}

func (g *generator) breakOut() {
	if g.loop.captured {
		g.emit(lua.OP_CLOSE, g.loop.base, 0, 0)
	}
	g.loop.exits = append(g.loop.exits, g.jump(lua.OP_JMP, 0))
}

func (g *generator) while(s *syntax.While) {
	g.looping(func() {
		start := g.here()
		g.loop.exits = g.jumpIf(s.Condition, false, nil)
		g.block(s.Body)
		g.patch(start, g.jump(lua.OP_JMP, 0))
	})
}

func (g *generator) repeat(s *syntax.Repeat) {
	g.looping(func() {
		start := g.here()
		g.loop.captured = s.Body.Captured
		g.statements(s.Body)
		again := g.jumpIf(s.Until, false, nil) // it sees the body's locals, so both ways out close them
		if s.Body.Captured {
			g.breakOut()
			g.patchToHere(again...)
			g.leave(s.Body)
			again = []int{g.jump(lua.OP_JMP, 0)}
		}
		g.patch(start, again...)
	})
}

func mayNotBeNumber(e syntax.Expression) bool {
	_, number := syntax.ConstantIn(e).(lua.LNumber)
	return !number
}

func (g *generator) numericFor(s *syntax.NumericFor) {
	g.looping(func() {
		base := g.free
		if slices.ContainsFunc(s.Bounds, mayNotBeNumber) {
			g.pushExactly(slices.Concat([]syntax.Expression{&syntax.Constant{Value: g.helpers.ForBounds}}, s.Bounds), 4)
			g.blame(s.Line)
			g.emit(lua.OP_CALL, base, 4, 4)
		} else {
			g.pushExactly(s.Bounds, 3)
			g.reserve(1)
		}
		enter := g.jump(lua.OP_FORPREP, base)
		g.block(s.Body)
		g.patchToHere(enter)
		g.patch(enter+1, g.jump(lua.OP_FORLOOP, base))
	})
}

func (g *generator) genericFor(s *syntax.GenericFor) {
	g.looping(func() {
		base := g.free
		g.pushExactly(s.Values, 3)
		g.reserve(s.Count)
		enter := g.jump(lua.OP_JMP, 0)
		g.block(s.Body)
		g.patchToHere(enter)
		g.blame(s.Line)
		g.emit(lua.OP_TFORLOOP, base, 0, s.Count)
		g.patch(enter+1, g.jump(lua.OP_JMP, 0))
	})
}
