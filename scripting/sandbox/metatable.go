package sandbox

import lua "github.com/yuin/gopher-lua"

// traits are what the sandbox knows of a table besides its entries.
//
// gopher-lua's tables have no field to spare. So a frozen or sparse one gets a stand-in for its metatable, with the
// handlers that the machine looks up, and the traits sit where the stand-in's own metatable would.
type traits struct {
	metatable *lua.LTable // the one that scripts see, or nil
	frozen    bool
	sparse    bool
}

func (*traits) String() string       { return "traits" }
func (*traits) Type() lua.LValueType { return lua.LTUserData }

var machineEvents = []string{"__index", "__call", "__eq", "__lt", "__le", "__add", "__sub", "__mul", "__div", "__unm"}

const standInBytes = tableBytes + hashBytes + 2*fieldBytes

var (
	plainFrozen = (&traits{frozen: true}).standIn()
	plainSparse *lua.LTable
	// machineGlobals is shared by all threads. The machine reads the metatable of strings from it, and nothing else.
	machineGlobals *lua.Global
	stringTraits   = &traits{metatable: Freeze(NewTable(0, 1))}
	stringStandIn  = stringTraits.standIn()
)

func init() {
	plainSparse = (&traits{sparse: true}).standIn()
	plainSparse.RawSetString("__index", newHelper(indexSparse))
	for event, operation := range stringArithmetic {
		stringStandIn.RawSetString(event, newHelper(arithmetic(event, operation)))
	}
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	vm.SetMetatable(lua.LString(""), stringStandIn)
	machineGlobals = vm.G
	machineGlobals.MainThread = vm // or the first thread to run would write itself here
}

// SetStringMethods gives strings their methods. The standard library calls it once, as the program starts.
func SetStringMethods(methods *lua.LTable) {
	stringTraits.metatable.RawSetString("__index", methods)
	stringStandIn.RawSetString("__index", methods)
}

func (t *traits) standIn() *lua.LTable {
	standIn := NewTable(0, 1)
	standIn.Metatable = t
	if t.metatable != nil {
		for _, event := range machineEvents {
			standIn.RawSetString(event, t.metatable.RawGetString(event))
		}
	}
	return standIn
}

func traitsOf(t *lua.LTable) traits {
	metatable, ok := t.Metatable.(*lua.LTable)
	if !ok {
		return traits{}
	}
	if hidden, ok := metatable.Metatable.(*traits); ok {
		return *hidden
	}
	return traits{metatable: metatable}
}

func (s *State) setTraits(t *lua.LTable, wanted traits) {
	switch {
	case wanted.sparse && wanted.metatable != nil:
		s.Charge(standInBytes)
		standIn := new(wanted).standIn()
		standIn.RawSetString("__index", plainSparse.RawGetString("__index"))
		t.Metatable = standIn
	case wanted.sparse:
		t.Metatable = plainSparse
	case wanted.metatable != nil:
		t.Metatable = wanted.metatable
	default:
		t.Metatable = lua.LNil
	}
}

// Freeze makes t read-only to scripts, and returns it. The host can still change it with RawSetString.
func Freeze(t *lua.LTable) *lua.LTable {
	if metatable := traitsOf(t).metatable; metatable != nil {
		t.Metatable = (&traits{metatable: metatable, frozen: true}).standIn()
	} else {
		t.Metatable = plainFrozen
	}
	return t
}

func (s *State) checkWritable(t *lua.LTable) {
	if traitsOf(t).frozen {
		s.refuse(readOnly)
	}
}

const readOnly = "Attempt to modify a readonly table"

// Metatable returns the metatable of any value, or nil.
func Metatable(v lua.LValue) *lua.LTable {
	switch v := v.(type) {
	case *lua.LTable:
		return traitsOf(v).metatable
	case lua.LString:
		return stringTraits.metatable
	}
	return nil
}

// Metafield returns a field of a value's metatable, or lua.LNil.
func Metafield(v lua.LValue, name string) lua.LValue {
	if metatable := Metatable(v); metatable != nil {
		return metatable.RawGetString(name)
	}
	return lua.LNil
}

// SetMetatable sets the metatable of t, or removes it if it is nil.
func (s *State) SetMetatable(t, metatable *lua.LTable) {
	s.checkWritable(t)
	traits := traitsOf(t)
	if traits.metatable != nil {
		s.retireCall(traits.metatable)
	}
	traits.metatable = metatable
	s.setTraits(t, traits)
}

// retireCall remembers a __call handler that is being replaced. If it is running, no register holds it, and a census
// would miss its upvalues.
func (s *State) retireCall(metatable *lua.LTable) {
	if handler, ok := metatable.RawGetString("__call").(*lua.LFunction); ok {
		if s.uncallable == nil {
			s.uncallable = map[lua.LValue]struct{}{}
		}
		s.uncallable[handler] = struct{}{}
	}
}
