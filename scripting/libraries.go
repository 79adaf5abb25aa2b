package scripting

import (
	"bytes"
	"regexp"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/sandbox"
	"gridis/store"
)

// LibrarySort is that of the libraries' definitions.
const LibrarySort = "library"

var libraryNames = regexp.MustCompile(`^\w+$`)

const (
	errLibraryName resp.Error = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"
	errNoFunction  resp.Error = "ERR Function not found"
)

// Libraries holds the functions. All its methods but Sources, Len and Bytes need every shard.
//
// They all run on one machine, because a library's locals last from call to
// call. A stopped run spoils it, and each library then starts afresh on the next.
type Libraries struct {
	runtime   *Runtime
	libraries registry[*Library]
	functions map[string]*Function // by name in lower case

	machine   *machine
	callbacks map[*Function]*lua.LFunction // on that machine
	lasting   atomic.Int64                 // the bytes of its variables
}

func (l *Libraries) attach(r *Runtime) {
	l.runtime, l.functions = r, map[string]*Function{}
	l.libraries.sort, l.libraries.decode, l.libraries.swapped = LibrarySort, decodeLibrary, l.index
}

// index keeps the functions in step with the registry. Either library may be nil.
func (l *Libraries) index(old, lib *Library) {
	for i := 0; old != nil && i < len(old.Functions); i++ {
		f := old.Functions[i]
		if name := strings.ToLower(f.Name); l.functions[name] == f {
			delete(l.functions, name)
		}
		delete(l.callbacks, f)
	}
	for i := 0; lib != nil && i < len(lib.Functions); i++ {
		l.functions[strings.ToLower(lib.Functions[i].Name)] = lib.Functions[i]
	}
	if len(l.functions) == 0 {
		l.dropMachine()
	}
}

func (l *Libraries) dropMachine() {
	l.machine, l.callbacks = nil, nil
	l.lasting.Store(0)
}

// Load adds a library, or changes nothing and returns an error. A savepoint can undo it.
func (l *Libraries) Load(call *Call, source []byte, replace bool) (*Library, error) {
	limits := prepareToCompile(call, source)
	lib := &Library{code: code{Source: string(source)}}
	name, body, err := libraryName(lib.Source)
	if err != nil {
		return nil, err
	}
	lib.Name = name
	old := l.libraries.items[name]
	if old != nil && !replace {
		return nil, refusal("Library '%s' already exists", name)
	}
	if err := lib.compileBody(body, limits); err != nil {
		return nil, err
	}
	registered, err := l.register(call, lib)
	if err != nil {
		return nil, err
	}
	for _, f := range registered.functions {
		if other := l.functions[strings.ToLower(f.Name)]; other != nil && other.library != old {
			return nil, refusal("Function %s already exists", f.Name)
		}
	}
	lib.Functions = registered.functions
	l.libraries.put(call.Tx, name, lib)
	l.bind(lib, registered)
	return lib, nil
}

// register runs a library's chunk.
func (l *Libraries) register(call *Call, lib *Library) (*registration, error) {
	if l.machine == nil {
		l.machine, l.callbacks = l.runtime.newMachine(functionKind), map[*Function]*lua.LFunction{}
	}
	defer l.afterRun()
	return l.machine.register(call, lib)
}

func (l *Libraries) bind(lib *Library, registered *registration) {
	for _, f := range lib.Functions {
		l.callbacks[f] = registered.callbacks[strings.ToLower(f.Name)]
	}
}

// afterRun counts what the machine keeps, or drops it if it is spoiled.
func (l *Libraries) afterRun() {
	l.lasting.Store(l.machine.state.LastingBytes())
	if l.machine.state.Spoiled() {
		l.dropMachine()
	}
}

// ErrNoLibrary refuses to delete a library that is not there.
const ErrNoLibrary resp.Error = "ERR Library not found"

// Delete removes a library.
func (l *Libraries) Delete(tx *store.Tx, name string) error {
	if l.libraries.items[name] == nil {
		return ErrNoLibrary
	}
	l.libraries.remove(tx, name)
	return nil
}

// Flush removes every library.
func (l *Libraries) Flush(tx *store.Tx) { l.libraries.clear(tx) }

// All lists the libraries by name.
func (l *Libraries) All() []*Library { return l.libraries.sorted() }

// Find looks up a function in any letter case.
func (l *Libraries) Find(name []byte) (*Function, error) {
	f := l.functions[string(name)]
	if f == nil {
		f = l.functions[string(bytes.ToLower(name))]
	}
	if f == nil {
		return nil, errNoFunction
	}
	return f, nil
}

// Run runs a function, and replies unless it returns an error.
func (l *Libraries) Run(call *Call, f *Function) error {
	rules, err := f.library.rules(f.Flags, call)
	if err != nil {
		return err
	}
	if l.callbacks[f] == nil {
		registered, err := l.register(call, f.library)
		if err != nil {
			return err
		}
		l.bind(f.library, registered)
		if l.callbacks[f] == nil {
			return errNoFunction
		}
	}
	m := l.machine
	m.begin(call, f.Name, rules)
	err = m.execute(l.callbacks[f], fill(sandbox.NewTable(len(call.Keys), 0), call.Keys), fill(sandbox.NewTable(len(call.Args), 0), call.Args))
	m.end()
	l.afterRun()
	return err
}

// Sources has that of each library, by name. It needs no shard.
func (l *Libraries) Sources() map[string]string {
	l.libraries.mu.Lock()
	defer l.libraries.mu.Unlock()
	sources := make(map[string]string, len(l.libraries.items))
	for name, library := range l.libraries.items {
		sources[name] = library.Source
	}
	return sources
}

// Len counts the libraries and their functions. It needs no shard.
func (l *Libraries) Len() (libraries, functions int) {
	l.libraries.mu.Lock()
	defer l.libraries.mu.Unlock()
	return len(l.libraries.items), len(l.functions)
}

// Bytes is the memory that the libraries' code and variables hold.
func (l *Libraries) Bytes() int64 { return l.libraries.bytes.Load() + l.lasting.Load() }
