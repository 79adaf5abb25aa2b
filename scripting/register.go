package scripting

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

const maxRegisteredBytes = 1 << 20

// registration is what a library's chunk has passed to redis.register_function.
type registration struct {
	library   *Library // nil once the chunk has ended
	functions []*Function
	callbacks map[string]*lua.LFunction // by name in lower case
	bytes     int                       // of names and descriptions
}

// register runs a library's chunk, which as in Redis sees no global but a small redis table.
func (m *machine) register(call *Call, lib *Library) (*registration, error) {
	r := &registration{library: lib, callbacks: map[string]*lua.LFunction{}}
	redis := m.redisTable(map[string]sandbox.Func{"register_function": r.registerFunction})
	redis.Metatable = strictFields
	m.begin(call, lib.Name, Rules{})
	defer m.end()
	m.watch.loading = true
	_, err := m.state.Call(sandbox.NewEnv(map[string]lua.LValue{"redis": sandbox.Freeze(redis)}), m, m.state.Load(lib.program))
	r.library = nil
	if failure, failed := errors.AsType[*sandbox.Error](err); failed {
		return nil, refusal("Error registering functions: %s", m.describe(failure))
	}
	if len(r.functions) == 0 {
		return nil, refusal("No functions registered")
	}
	return r, nil
}

var strictFields = sandbox.Library(map[string]sandbox.Func{"__index": func(s *sandbox.State) int {
	s.Errorf("Script attempted to access nonexistent global variable '%s'", s.String(2))
	return 0
}})

func (r *registration) registerFunction(s *sandbox.State) int {
	if r.library == nil {
		raise(s, "redis.register_function can only be called on FUNCTION LOAD command")
	}
	f := &Function{Flags: Declared, library: r.library}
	var callback *lua.LFunction
	switch s.NArgs() {
	case 1:
		callback = f.readNamed(s)
	case 2:
		f.Name, callback = textOf(s, s.Arg(1), "first argument"), functionOf(s, s.Arg(2), "second argument")
	default:
		raise(s, "wrong number of arguments to redis.register_function")
	}
	key := strings.ToLower(f.Name)
	switch {
	case !libraryNames.MatchString(f.Name):
		s.Throw(errorTable(s, string(errLibraryName)))
	case r.callbacks[key] != nil:
		raise(s, "Function already exists in the library")
	}
	// The state cannot see this memory, so the library's size is bounded here.
	r.bytes += 1 + len(f.Name) + len(f.Description)
	if r.bytes > maxRegisteredBytes {
		raise(s, "the names and descriptions of a library's functions are longer than 1 MB")
	}
	r.functions, r.callbacks[key] = append(r.functions, f), callback
	return 0
}

func (f *Function) readNamed(s *sandbox.State) (callback *lua.LFunction) {
	options, isTable := s.Arg(1).(*lua.LTable)
	if !isTable {
		raise(s, "calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	named := false
	for key, value := range sandbox.Pairs(options) {
		option, isText := sandbox.ToString(key)
		if !isText {
			raise(s, "named argument key given to redis.register_function is not a string")
		}
		switch strings.ToLower(option) {
		case "function_name":
			f.Name, named = textOf(s, value, "function_name argument given"), true
		case "description":
			f.Description = append([]byte{}, textOf(s, value, "description argument given")...)
		case "callback":
			callback = functionOf(s, value, "callback argument given")
		case "flags":
			f.readFlags(s, value)
		default:
			raise(s, "unknown argument given to redis.register_function")
		}
	}
	switch {
	case !named:
		raise(s, "redis.register_function must get a function name argument")
	case callback == nil:
		raise(s, "redis.register_function must get a callback argument")
	}
	return callback
}

func (f *Function) readFlags(s *sandbox.State, value lua.LValue) {
	flags, isTable := value.(*lua.LTable)
	if !isTable {
		raise(s, "flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; flags.RawGetInt(i) != lua.LNil; i++ {
		if name, _ := sandbox.ToString(flags.RawGetInt(i)); !f.Flags.add(strings.ToLower(name)) {
			raise(s, "unknown flag given")
		}
		s.Step(1)
	}
}

func textOf(s *sandbox.State, value lua.LValue, which string) string {
	text, isText := sandbox.ToString(value)
	if !isText {
		raise(s, which+" to redis.register_function must be a string")
	}
	return text
}

func functionOf(s *sandbox.State, value lua.LValue, which string) *lua.LFunction {
	f, isFunction := value.(*lua.LFunction)
	if !isFunction {
		raise(s, which+" to redis.register_function must be a function")
	}
	return f
}
