// Package sandbox runs Lua 5.1 as Redis does, within limits. It knows nothing of the store or of commands.
//
// A host compiles a source once, keeps states in a pool, and calls:
//
//	program, err := sandbox.Compile("user_script", source, builtins, limits, borrow) // shared by any number of states
//
//	globals := stdlib.Globals() // once for each state
//	globals["redis"] = sandbox.Library(map[string]sandbox.Func{"call": call})
//	s, env := sandbox.New(limits, budget), sandbox.NewEnv(globals)
//
//	result, err := s.Call(env, hook, s.Load(program)) // for each run
//
// Values are gopher-lua's, but its methods do not all follow Lua's rules. Turn values into text with [ToString],
// not String. Walk a table with [Pairs], not ForEach, and measure it with [Len]. RawGetString is always right, and so
// is RawGetInt from 1 up to the first nil. RawSetString, and RawSetInt in order from 1, may fill a new table.
package sandbox
