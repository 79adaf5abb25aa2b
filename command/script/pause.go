package script

import (
	"bytes"

	"gridis/scripting"
	"gridis/tenant"
)

// These find the no-writes flag, with which a script or function runs during CLIENT PAUSE WRITE.

func sourceOnlyReads(_ *tenant.Tenant, args [][]byte) bool {
	return scripting.FlagsOf(string(args[0]))&scripting.NoWrites != 0
}

func digestOnlyReads(t *tenant.Tenant, args [][]byte) bool {
	return t.Lua.Scripts.Flags(bytes.ToLower(args[0]))&scripting.NoWrites != 0
}

func functionOnlyReads(t *tenant.Tenant, args [][]byte) bool {
	f, err := t.Lua.Libraries.Find(args[0])
	return err == nil && f.Flags&scripting.NoWrites != 0
}
