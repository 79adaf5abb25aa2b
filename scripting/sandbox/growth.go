package sandbox

import lua "github.com/yuin/gopher-lua"

// firstRoom is what an empty table is given. gopher-lua would make room for 32.
const firstRoom = 4

// extend adds a value to the end of the array, and after it any that were waiting among the fields.
func (s *State) extend(t *lua.LTable, value lua.LValue) {
	for {
		length, room := arrayOf(t)
		if length == room {
			s.Charge(max(room, firstRoom) * valueBytes)
			if room == 0 && keysOf(t) == 0 {
				rebuild(t, firstRoom, 0)
			}
		}
		t.RawSetInt(length+1, value)
		if !traitsOf(t).sparse {
			return
		}
		t.RawSetH(lua.LNumber(length+1), lua.LNil)
		if value = t.RawGetH(lua.LNumber(length + 2)); value == lua.LNil {
			return
		}
		s.Step(1)
	}
}

// setField sets a key outside the array.
func (s *State) setField(t *lua.LTable, key, value lua.LValue) {
	if key == lua.LString("__call") {
		s.retireCall(t)
	}
	if value == lua.LNil {
		s.removeField(t, key)
		return
	}
	keys := keysOf(t)
	if keys == 0 {
		s.Charge(hashBytes)
		if _, room := arrayOf(t); room == 0 {
			rebuild(t, 0, firstRoom)
		}
	}
	t.RawSetH(key, value)
	if keysOf(t) == keys {
		return
	}
	s.Charge(fieldBytes)
	// A script may not add keys while it walks a table, so now is the time to forget the removed ones.
	length, room := arrayOf(t)
	if fields := fieldsOf(t); keys > 2*fields+length/8+firstRoom {
		s.Step(keys)
		rebuild(t, room, fields)
	}
}

// A graveyard holds the large keys that were removed from a table. gopher-lua keeps them alive out of sight, so the
// table keeps them where a census will find them.
type graveyard struct {
	lua.LValue
	keys map[lua.LValue]struct{}
}

var graveyardKey lua.LValue = new(lua.LUserData)

func (s *State) removeField(t *lua.LTable, key lua.LValue) {
	if t.RawGetH(key) == lua.LNil {
		return
	}
	t.RawSetH(key, lua.LNil)
	if text, ok := key.(lua.LString); ok && len(text) < shortString || key.Type() == lua.LTNumber {
		return
	}
	g, ok := t.RawGetH(graveyardKey).(*graveyard)
	if !ok {
		g = &graveyard{graveyardKey, map[lua.LValue]struct{}{}}
		t.RawSetH(graveyardKey, g)
	}
	if isNew(g.keys, key) {
		s.Charge(fieldBytes)
	}
}

// rebuild copies a table over itself, with new room and without the keys that were removed.
func rebuild(t *lua.LTable, items, fields int) {
	fresh := NewTable(items, fields)
	length, _ := arrayOf(t)
	for i := 1; i <= length; i++ {
		fresh.RawSetInt(i, t.RawGetInt(i))
	}
	for key, value := Next(t, endOfArray(length)); key != lua.LNil; key, value = Next(t, key) {
		fresh.RawSetH(key, value)
	}
	fresh.Metatable = t.Metatable
	*t = *fresh
}

// makeSparse lets the machine find the whole numbers that are among a table's fields.
func (s *State) makeSparse(t *lua.LTable) {
	traits := traitsOf(t)
	if traits.sparse {
		return
	}
	if _, room := arrayOf(t); room == 0 { // without an array, next would start again at each of those keys
		rebuild(t, firstRoom, fieldsOf(t))
	}
	traits.sparse = true
	s.setTraits(t, traits)
}
