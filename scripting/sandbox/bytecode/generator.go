package bytecode

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/syntax"
)

const (
	maxRegisters = 254
	// all, as a count of values, means as many as there are.
	all = -1
)

// A generator writes one function.
type generator struct {
	*chunk
	proto     lua.FunctionProto
	constants map[lua.LValue]int
	free      int // the first register not in use
	most      int
	loop      *loop
	repeats   bool // a run may call the function many times
}

// reserve takes the next n registers, and returns the first.
func (g *generator) reserve(n int) int {
	g.free += n
	if g.free > maxRegisters {
		g.fail("function or expression too complex")
	}
	g.most = max(g.most, g.free)
	return g.free - n
}

func (g *generator) here() int { return len(g.proto.Code) }

func (g *generator) emitWord(word uint32) {
	g.proto.Code = append(g.proto.Code, word)
	g.proto.DbgSourcePositions = append(g.proto.DbgSourcePositions, g.line)
}

// emit adds an instruction. A wide operand goes in b, with c zero.
func (g *generator) emit(op, a, b, c int) { g.emitWord(encode(op, a, b, c)) }

// blame sets the line of the next instruction, and the names of its operands.
func (g *generator) blame(line int, operands ...syntax.Expression) {
	g.line = line
	for _, e := range operands {
		g.note(describe(e))
	}
}

func (g *generator) note(name string) {
	g.proto.DbgCalls = append(g.proto.DbgCalls, lua.DbgCall{Name: name, Pc: g.here()})
}

func describe(e syntax.Expression) string {
	switch e := syntax.Bare(e).(type) {
	case *held:
		return e.name
	case *syntax.Local:
		return "local '" + e.Name + "'"
	case *syntax.Upvalue:
		return "upvalue '" + e.Name + "'"
	case *syntax.Global:
		return "global '" + e.Name + "'"
	case *syntax.Index:
		if key, ok := syntax.ConstantIn(e.Key).(lua.LString); ok {
			return "field '" + string(key) + "'"
		}
		return "field '?'"
	}
	return ""
}

// held stands for an expression that has been evaluated into a register.
type held struct {
	syntax.Expression
	register int
	name     string
}

func inRegister(register int) *held { return &held{register: register} }

// registerOf returns the register that already has the value of e, if one does.
func registerOf(e syntax.Expression) (int, bool) {
	switch e := syntax.Bare(e).(type) {
	case *held:
		return e.register, true
	case *syntax.Local:
		return e.Register, true
	}
	return 0, false
}

func (g *generator) constant(v lua.LValue) int {
	index, known := g.constants[v]
	if !known {
		if index = len(g.constants); index > maxBx {
			g.fail("constant table overflow")
		}
		if text, ok := v.(lua.LString); ok {
			v = lua.LString(strings.Clone(string(text))) // so as not to keep the source alive
		}
		g.constants[v] = index
		g.proto.Constants = append(g.proto.Constants, v)
	}
	return index
}

func (g *generator) move(to, from int) {
	if to != from {
		g.emit(lua.OP_MOVE, to, from, 0)
	}
}

// jump adds a jumping instruction, and returns its place for patch.
func (g *generator) jump(op, a int) int {
	g.emit(op, a, 0, 0)
	return g.here() - 1
}

// patch sets the target of jumps.
func (g *generator) patch(target int, jumps ...int) {
	for _, pc := range jumps {
		offset := target - (pc + 1)
		if offset < -jumpBias || offset > jumpBias {
			g.fail("control structure too long")
		}
		g.proto.Code[pc] |= uint32(offset + jumpBias)
	}
}

// patchToHere makes the next instruction the target of jumps.
func (g *generator) patchToHere(jumps ...int) { g.patch(g.here(), jumps...) }

// help calls a helper, and leaves its results in the first free registers without reserving them.
// Like the instruction that it replaces, it reads a local only after it has evaluated the other operands.
func (g *generator) help(helper *lua.LFunction, results, line int, operands ...syntax.Expression) {
	base := g.push(&syntax.Constant{Value: helper})
	for _, e := range operands {
		if _, ready := registerOf(e); ready {
			g.reserve(1)
		} else {
			g.push(e)
		}
	}
	for i, e := range operands {
		if register, ready := registerOf(e); ready {
			g.move(base+1+i, register)
		}
	}
	g.blame(line, operands...)
	g.emit(lua.OP_CALL, base, len(operands)+1, results+1)
	g.free = base
}
