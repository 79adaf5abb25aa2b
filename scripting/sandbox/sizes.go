package sandbox

import (
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// What things take on the Go heap, near enough.
const (
	valueBytes     = 16
	tableBytes     = 96
	hashBytes      = 512 // the maps behind a table's first field
	fieldBytes     = 128
	closureBytes   = 128
	upvalueBytes   = 64
	prototypeBytes = 512
	registerBytes  = 64 // with its share of the frames
	threadBytes    = 24 << 10
)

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

// tableSize leaves out what the values point to.
func tableSize(items, fields int) int {
	return tableBytes + items*valueBytes + min(fields, 1)*hashBytes + fields*fieldBytes
}
