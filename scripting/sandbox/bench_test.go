package sandbox_test

import (
	"testing"

	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/stdlib"
)

// BenchmarkCall measures the sandbox alone: redis.call only hands back an argument.
func BenchmarkCall(b *testing.B) {
	for _, script := range []struct{ name, source string }{
		{"three calls", `local n = tonumber(redis.call('GET', ARGV[1])) + 1
			redis.call('SET', KEYS[1], n)
			return redis.call('PEXPIRE', KEYS[1], ARGV[1])`},
		{"pcall", `return pcall(redis.call, 'GET', KEYS[1])`},
		{"caught error", `return pcall(error, 'no')`},
		{"1000 items", `local t, sum = {}, 0 for i = 1, 1000 do t[#t+1] = i end for _, v in ipairs(t) do sum = sum + v end`},
		{"json", `cjson.encode(cjson.decode('{"id":1234,"name":"job","tags":["a","b"],"opts":{"delay":1000}}'))`},
	} {
		b.Run(script.name, func(b *testing.B) {
			program, err := sandbox.Compile("user_script", script.source, builtins, sandbox.DefaultLimits, func(int) {})
			if err != nil {
				b.Fatal(err)
			}
			globals := stdlib.Globals()
			globals["redis"] = sandbox.Library(map[string]sandbox.Func{"call": func(s *sandbox.State) int { return s.Return(s.Arg(2)) }})
			globals["KEYS"], globals["ARGV"] = arrayOf("key"), arrayOf("1000")
			s, env := newState(sandbox.DefaultLimits), sandbox.NewEnv(globals)
			b.ReportAllocs()
			for f := s.Load(program); b.Loop(); {
				if _, err := s.Call(env, patient, f); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func arrayOf(item string) *lua.LTable {
	t := sandbox.NewTable(1, 0)
	t.RawSetInt(1, lua.LString(item))
	return t
}
