package scripting

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

// Making a Lua table costs as much as running a command, so the few that
// nearly every run needs are handed from one run to the next.

// array is KEYS or ARGV. A script may do as it likes with the table, because
// every field of it is overwritten for the next.
type array struct {
	table *lua.LTable
	// blank and full share one backing array, and see none of it and all of it.
	blank, full lua.LTable
}

const arrayRoom = 16

func newArray() *array {
	a := &array{table: sandbox.NewTable(arrayRoom, 0)}
	a.blank, a.full = *a.table, *a.table
	for i := range arrayRoom {
		a.full.RawSetInt(i+1, lua.LNil)
	}
	return a
}

func (a *array) fill(words [][]byte) { fill(a.table, words) }

func (a *array) empty() {
	for i := 1; a.full.RawGetInt(i) != lua.LNil; i++ {
		a.full.RawSetInt(i, lua.LNil)
	}
	*a.table = a.blank
}

func fill(t *lua.LTable, words [][]byte) *lua.LTable {
	for i, word := range words {
		t.RawSetInt(i+1, lua.LString(word))
	}
	return t
}

// statuses are tables of the reply OK. A run is given each at most once.
type statuses struct {
	tables     [4]*lua.LTable
	used, runs int
}

var okField, okText lua.LValue = lua.LString("ok"), lua.LString("OK")

func (st *statuses) ok(s *sandbox.State) *lua.LTable {
	if st.used == len(st.tables) {
		return record(s, "ok", okText)
	}
	t := &st.tables[st.used]
	st.used++
	if *t == nil || !isPlainOK(*t) {
		*t = record(s, "ok", okText)
	}
	return *t
}

func isPlainOK(t *lua.LTable) bool {
	key, value := sandbox.Next(t, lua.LNil)
	if t.Metatable != lua.LNil || key != okField || value != okText {
		return false
	}
	key, _ = sandbox.Next(t, key)
	return key == lua.LNil
}

// reclaim makes the tables available again. It drops them now and then, and
// after a long run, since a table keeps the room of fields that it once had.
func (st *statuses) reclaim(long bool) {
	st.used, st.runs = 0, st.runs+1
	if long || st.runs == 256 {
		*st = statuses{}
	}
}
