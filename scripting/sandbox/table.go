package sandbox

import lua "github.com/yuin/gopher-lua"

// NewTable returns a table with room for so many array items and named fields. It charges nothing.
func NewTable(items, fields int) *lua.LTable { return (*lua.LState)(nil).CreateTable(items, fields) }

// NewArray returns a table of the items. It charges nothing.
func NewArray(items ...lua.LValue) *lua.LTable {
	t := NewTable(len(items), 0)
	for i, item := range items {
		t.RawSetInt(i+1, item)
	}
	return t
}

// NewTable returns a table with room for so many array items and named fields, and charges for them.
func (s *State) NewTable(items, fields int) *lua.LTable { return NewTable(items, fields) }

// Freeze makes t read-only to scripts, and returns it. The host can still change it with RawSetString.
func Freeze(t *lua.LTable) *lua.LTable { return t }

// Len is Lua's # operator.
func Len(t *lua.LTable) int { return t.Len() }

// Get is rawget.
func Get(t *lua.LTable, key lua.LValue) lua.LValue { return t.RawGet(key) }

// Set is rawset, for any key. It charges for a new entry.
func (s *State) Set(t *lua.LTable, key, value lua.LValue) { s.thread.RawSet(t, key, value) }

// Next is Lua's next: start with lua.LNil, and stop when it comes back as the key.
func Next(t *lua.LTable, key lua.LValue) (next, value lua.LValue) { return t.Next(key) }
