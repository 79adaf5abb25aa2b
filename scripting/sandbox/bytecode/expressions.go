package bytecode

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/syntax"
)

// maxDepth bounds chains such as a+b+c+..., which nest in the tree though not in the source.
const maxDepth = 20000

func (g *generator) descend() {
	g.depth++
	if g.depth > maxDepth {
		g.fail("function or expression too complex")
	}
}

func (g *generator) ascend() { g.depth-- }

// push evaluates e into a new register.
func (g *generator) push(e syntax.Expression) int {
	g.evaluate(e, g.free)
	return g.reserve(1)
}

// register returns a register with the value of e, which is new only if need be.
func (g *generator) register(e syntax.Expression) int {
	if register, ready := registerOf(e); ready {
		return register
	}
	return g.push(e)
}

// operand is register, for an instruction that can also take a constant.
func (g *generator) operand(e syntax.Expression) int {
	if v := syntax.ConstantIn(e); v != nil {
		if index := g.constant(v); index < constantBit {
			return index | constantBit
		}
	}
	return g.register(e)
}

// evaluate puts one value of e in the target, which is a local or the first free register.
// A local is written only by the last instruction, since e may read it.
func (g *generator) evaluate(e syntax.Expression, target int) {
	g.descend()
	top := g.free
	switch e := syntax.Bare(e).(type) {
	case *syntax.Local, *held:
		g.move(target, g.register(e))
	case *syntax.Constant:
		g.emit(lua.OP_LOADK, target, g.constant(e.Value), 0)
	case *syntax.Upvalue:
		g.emit(lua.OP_GETUPVAL, target, e.Index, 0)
	case *syntax.Global:
		g.blame(e.Line)
		g.emit(lua.OP_GETGLOBAL, target, g.global(e.Name), 0)
	case *syntax.Index:
		object, key := g.register(e.Object), g.operand(e.Key)
		g.blame(e.Line, e.Object)
		g.emit(lua.OP_GETTABLE, target, object, key)
	case *syntax.Unary:
		g.unary(e, target)
	case *syntax.Binary:
		g.binary(e, target)
	case *syntax.Table:
		g.move(target, g.table(e))
	case *syntax.Function:
		g.move(target, g.closure(e))
	default:
		g.several(e, 1)
		g.move(target, top)
	}
	g.free = top
	g.ascend()
}

// spreads reports whether e may have any number of values.
func spreads(e syntax.Expression) bool {
	switch e.(type) {
	case *syntax.Call, *syntax.Vararg:
		return true
	}
	return false
}

// several puts count values of a call or of "..." in the first free registers, without reserving them.
func (g *generator) several(e syntax.Expression, count int) {
	if call, ok := e.(*syntax.Call); ok {
		g.call(lua.OP_CALL, call, count)
	} else {
		g.emit(lua.OP_VARARG, g.free, count+1, 0)
	}
}

// pushAll pushes every value of a list, and returns how many there are, or all if only the machine can tell.
func (g *generator) pushAll(list []syntax.Expression) int {
	for i, e := range list {
		if i == len(list)-1 && spreads(e) {
			g.several(e, all)
			return all
		}
		g.push(e)
	}
	return len(list)
}

// pushExactly pushes count values from a list, padded with nil.
func (g *generator) pushExactly(list []syntax.Expression, count int) {
	end := g.free + count
	for i, e := range list {
		if i == len(list)-1 && spreads(e) && g.free < end {
			g.several(e, end-g.free)
			g.reserve(end - g.free)
		} else {
			g.push(e)
		}
	}
	if missing := end - g.free; missing > 0 {
		g.emit(lua.OP_LOADNIL, g.reserve(missing), end-1, 0)
	}
	g.free = end
}

func (g *generator) call(op int, e *syntax.Call, results int) {
	base := g.free
	switch builtin := g.builtins.named(e.Callee); {
	case e.Method == "" && builtin != nil:
		g.push(&syntax.Constant{Value: builtin})
	case e.Method == "":
		g.push(e.Callee)
	default:
		receiver := g.register(e.Callee)
		g.free = base
		g.reserve(1)
		method := g.push(&syntax.Constant{Value: lua.LString(e.Method)})
		g.blame(e.Line, e.Callee)
		g.emit(lua.OP_SELF, base, receiver, method)
	}
	width := 0
	if g.pushAll(e.Args) != all {
		width = g.free - base
	}
	g.line = e.Line
	if e.Method == "" {
		g.note(describe(e.Callee))
	} else {
		g.note("method '" + e.Method + "'")
	}
	g.emit(op, base, width, results+1)
	g.free = base
}

func (g *generator) closure(f *syntax.Function) int {
	index := len(g.proto.FunctionPrototypes)
	if index > maxBx {
		g.fail("constant table overflow")
	}
	g.proto.FunctionPrototypes = append(g.proto.FunctionPrototypes, g.function(f))
	target := g.reserve(1)
	g.emit(lua.OP_CLOSURE, target, index, 0)
	for _, c := range f.Captures { // the machine reads these as operands
		if c.Local {
			g.emit(lua.OP_MOVE, 0, c.Index, 0)
		} else {
			g.emit(lua.OP_GETUPVAL, 0, c.Index, 0)
		}
	}
	// What a run makes only once is bounded by the size of the source, and so can wait for the next census.
	if g.repeats || g.loop != nil {
		g.help(g.helpers.Made, 0, f.Line, inRegister(target))
	}
	return target
}
