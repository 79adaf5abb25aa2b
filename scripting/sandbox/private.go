package sandbox

import (
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// This file is the only one that reaches gopher-lua's private fields.

// gopher-lua does not say how large its tables and stacks are, so reflection reads the lengths. It changes nothing.
var (
	tableArray    = fieldOf(reflect.TypeFor[lua.LTable](), "array")
	tableKeys     = fieldOf(reflect.TypeFor[lua.LTable](), "keys")
	tableStrings  = fieldOf(reflect.TypeFor[lua.LTable](), "strdict")
	tableOthers   = fieldOf(reflect.TypeFor[lua.LTable](), "dict")
	stateRegistry = fieldOf(reflect.TypeFor[lua.LState](), "reg")
	registryType  = reflect.TypeFor[lua.LState]().Field(stateRegistry).Type.Elem()
	registryArray = fieldOf(registryType, "array")
	registryTop   = fieldOf(registryType, "top")
)

func fieldOf(structure reflect.Type, name string) int {
	field, ok := structure.FieldByName(name)
	if !ok {
		panic("sandbox: " + structure.String() + " has no field " + name)
	}
	return field.Index[0]
}

// arrayOf returns the length of a table's array, nils included, and the room that it has.
func arrayOf(t *lua.LTable) (length, room int) {
	array := reflect.ValueOf(t).Elem().Field(tableArray)
	return array.Len(), array.Cap()
}

// keysOf counts the keys that a table has ever had outside its array. It forgets none.
func keysOf(t *lua.LTable) int { return reflect.ValueOf(t).Elem().Field(tableKeys).Len() }

// fieldsOf counts the entries outside a table's array.
func fieldsOf(t *lua.LTable) int {
	table := reflect.ValueOf(t).Elem()
	return table.Field(tableStrings).Len() + table.Field(tableOthers).Len()
}

func registersOf(vm *lua.LState) (used, room int) {
	registry := reflect.ValueOf(vm).Elem().Field(stateRegistry).Elem()
	return int(registry.Field(registryTop).Int()), registry.Field(registryArray).Cap()
}
