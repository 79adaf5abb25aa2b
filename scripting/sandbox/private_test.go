package sandbox

import (
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// If this fails after an upgrade of gopher-lua, its private fields have changed their meaning: see private.go.
func TestGopherLuasPrivateFieldsAreAsExpected(t *testing.T) {
	table := NewTable(8, 0)
	for i := range 3 {
		table.RawSetInt(i+1, lua.LTrue)
	}
	table.RawSetString("name", lua.LTrue)
	table.RawSetString("gone", lua.LTrue)
	table.RawSetH(lua.LTrue, lua.LTrue)
	table.RawSetString("gone", lua.LNil)
	if length, room := arrayOf(table); length != 3 || room != 8 {
		t.Errorf("LTable.array has %d items and room for %d, want 3 and 8", length, room)
	}
	if keys, fields := keysOf(table), fieldsOf(table); keys != 3 || fields != 2 {
		t.Errorf("LTable.keys has %d, and strdict and dict have %d, want 3 and 2", keys, fields)
	}
	vm := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 300})
	defer vm.Close()
	vm.Push(lua.LTrue)
	if used, room := registersOf(vm); used != 1 || room != 300 {
		t.Errorf("LState.reg has %d values and room for %d, want 1 and 300", used, room)
	}
}
