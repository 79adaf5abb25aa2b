// Package bytecode turns a syntax tree into code for gopher-lua's virtual machine.
//
// gopher-lua's own compiler gives wrong code for assignments and for "and", takes quadratic time over constants, and
// keeps no names for error messages. This one also steers round the machine's faults: where an instruction would give
// a wrong answer or allocate unseen, it calls one of the [Helpers] instead.
//
// The machine wipes every register above a call's results, so registers are used strictly as a stack.
package bytecode

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"gridis/scripting/sandbox/syntax"
)

// Helpers are the operations that compiled code leaves to Go. They become constants, out of a script's reach.
type Helpers struct {
	NewTable  *lua.LFunction // (Shape) returns a table whose items are nil
	SetItems  *lua.LFunction // (table, first index, values...) ends a constructor
	Store     *lua.LFunction // (object, key, value)
	SetGlobal *lua.LFunction // (value) refuses
	Concat    *lua.LFunction // (values...) returns one
	Length    *lua.LFunction // (value) returns one
	Modulo    *lua.LFunction // (a, b) returns one
	Power     *lua.LFunction // (a, b) returns one
	ForBounds *lua.LFunction // (start, limit, step) returns them as numbers
	Made      *lua.LFunction // (value) is told of a closure or an arg table that the machine made
}

// Builtins are functions that the chunk will always find under these names, such as "tonumber" and "redis.call",
// because globals and libraries are read-only. A call of one needs no lookups.
type Builtins map[string]*lua.LFunction

// named returns nil unless an expression is the name of a builtin.
func (b Builtins) named(e syntax.Expression) *lua.LFunction {
	switch e := e.(type) {
	case *syntax.Global:
		return b[e.Name]
	case *syntax.Index:
		library, isGlobal := e.Object.(*syntax.Global)
		if name, isText := syntax.ConstantIn(e.Key).(lua.LString); isGlobal && isText {
			return b[library.Name+"."+string(name)]
		}
	}
	return nil
}

// A Shape is the size of a table constructor: its list items, and its fields with constant names.
type Shape struct{ Items, Fields int }

func (Shape) String() string { return "shape" }

// Type makes a Shape a Lua value.
func (Shape) Type() lua.LValueType { return lua.LTUserData }

// maxGlobals is far more than exist. gopher-lua takes quadratic time to index them.
const maxGlobals = 2000

// A chunk is what the functions of one source share.
type chunk struct {
	name      string
	helpers   *Helpers
	builtins  Builtins
	runOnce   *syntax.Function // nil, or the main function if a run calls it only once
	globals   map[string]int
	functions map[*lua.FunctionProto]lua.FunctionProto
	line      int // of the last instruction
	depth     int
}

// Generate compiles the main function of a chunk. runsOnce says that no Lua code can call that. An error is a [*syntax.Error].
func Generate(name string, main *syntax.Function, helpers *Helpers, builtins Builtins, runsOnce bool) (proto *lua.FunctionProto, err error) {
	defer syntax.Recover(&err)
	c := &chunk{name: name, helpers: helpers, builtins: builtins, globals: map[string]int{}, functions: map[*lua.FunctionProto]lua.FunctionProto{}, line: 1}
	if runsOnce {
		c.runOnce = main
	}
	proto = c.function(main)
	return proto, c.link()
}

func (c *chunk) fail(message string) {
	panic(&syntax.Error{Chunk: c.name, Line: c.line, Message: message})
}

// function returns a prototype that link will fill.
func (c *chunk) function(f *syntax.Function) *lua.FunctionProto {
	g := &generator{chunk: c, repeats: f != c.runOnce, constants: map[lua.LValue]int{}}
	g.reserve(f.Parameters)
	if f.Variadic {
		g.proto.IsVarArg = lua.VarArgIsVarArg
	}
	if f.Variadic && f.Line > 0 {
		arg := g.reserve(1)
		if f.NeedsArg {
			g.proto.IsVarArg |= lua.VarArgNeedsArg
			g.help(c.helpers.Made, 0, f.Line, inRegister(arg))
		}
	}
	g.statements(f.Body)
	g.emit(lua.OP_RETURN, 0, 1, 0)
	g.proto.NumParameters, g.proto.NumUpvalues = uint8(f.Parameters), uint8(len(f.Captures))
	g.proto.NumUsedRegisters = uint8(g.most + 1) // a tail call drops the last one
	proto := new(lua.FunctionProto)
	c.functions[proto] = g.proto
	return proto
}

// global returns the number by which instructions name a global.
func (c *chunk) global(name string) int {
	index, known := c.globals[name]
	if !known {
		if index = len(c.globals); index == maxGlobals {
			c.fail(fmt.Sprintf("chunk has more than %d global names", maxGlobals))
		}
		c.globals[strings.Clone(name)] = index
	}
	return index
}

// link gives every function the list of global names. That list is a private field which only gopher-lua's compiler
// fills, so each function starts as a copy of one that it compiled from "name0() name1() ...".
func (c *chunk) link() error {
	calls := make([]ast.Stmt, len(c.globals))
	for name, index := range c.globals {
		calls[index] = &ast.FuncCallStmt{Expr: &ast.FuncCallExpr{Func: &ast.IdentExpr{Value: name}}}
	}
	blank, err := lua.Compile(calls, c.name)
	if err != nil {
		return err
	}
	for p, f := range c.functions {
		*p = *blank
		p.Code, p.Constants, p.FunctionPrototypes = f.Code, f.Constants, f.FunctionPrototypes
		p.NumParameters, p.NumUpvalues, p.NumUsedRegisters, p.IsVarArg = f.NumParameters, f.NumUpvalues, f.NumUsedRegisters, f.IsVarArg
		p.DbgSourcePositions, p.DbgCalls, p.DbgLocals, p.DbgUpvalues = withCounters(f.DbgSourcePositions), f.DbgCalls, nil, nil
	}
	return nil
}
