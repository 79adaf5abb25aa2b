package bytecode

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox/syntax"
)

func isNamed(f syntax.Field) bool {
	_, named := syntax.ConstantIn(f.Key).(lua.LString)
	return named
}

// table builds a table in a new register. NewTable pays for the list items and the named fields, so the machine may
// store those itself.
func (g *generator) table(e *syntax.Table) int {
	fields := e.Fields
	var tail syntax.Expression
	if n := len(fields); n > 0 && fields[n-1].Key == nil && spreads(fields[n-1].Value) {
		fields, tail = fields[:n-1], fields[n-1].Value
	}
	var shape Shape
	for _, f := range fields {
		shape.Items += flag(f.Key == nil)
		shape.Fields += flag(isNamed(f))
	}
	g.help(g.helpers.NewTable, 1, g.line, &syntax.Constant{Value: shape})
	table := g.reserve(1)
	batch := 1
	for _, f := range fields {
		if f.Key != nil {
			g.field(table, f)
		} else if g.push(f.Value) == table+lua.FieldsPerFlush {
			g.flush(table, batch)
			batch++
		}
	}
	g.flush(table, batch)
	if tail != nil {
		base := g.free
		first := &syntax.Constant{Value: lua.LNumber(shape.Items + 1)}
		g.pushAll([]syntax.Expression{&syntax.Constant{Value: g.helpers.SetItems}, inRegister(table), first, tail})
		g.emit(lua.OP_CALL, base, 0, 1)
	}
	return table
}

func (g *generator) field(table int, f syntax.Field) {
	if !isNamed(f) {
		g.help(g.helpers.Store, 0, f.Line, inRegister(table), f.Key, f.Value)
		return
	}
	top := g.free
	key, value := g.operand(f.Key), g.operand(f.Value)
	g.emit(lua.OP_SETTABLE, table, key, value)
	g.free = top
}

// flush stores the list items that wait in the registers above the table.
func (g *generator) flush(table, batch int) {
	switch count := g.free - table - 1; {
	case count == 0:
	case batch <= maxC:
		g.emit(lua.OP_SETLIST, table, count, batch)
	default:
		g.emit(lua.OP_SETLIST, table, count, 0)
		g.emitWord(uint32(batch))
	}
	g.free = table + 1
}
