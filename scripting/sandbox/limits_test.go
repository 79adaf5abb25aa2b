package sandbox_test

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"go.uber.org/goleak"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/stdlib"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var small = sandbox.Limits{MemoryBytes: 4 << 20, SourceBytes: 1 << 20, Nesting: 200}

// catching runs a body under all that could catch an error.
func catching(body string) string {
	return "pcall(xpcall, function() coroutine.resume(coroutine.create(function() " + body + " end)) end, function() end) return 'caught'"
}

func heapBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func expectLimit(t *testing.T, err error, name string) {
	t.Helper()
	if limit, ok := errors.AsType[*sandbox.LimitError](err); !ok || limit.Limit != name {
		t.Errorf("got %v, want the %s", err, name)
	}
}

func TestEveryWayOfHoldingMemoryMeetsTheLimit(t *testing.T) {
	const big = "local function big() return ('x'):rep(1e5) end local t={} "
	for name, body := range map[string]string{
		"rep":               "return ('x'):rep(2^31-1)",
		"doubling":          "local s='x' while true do s=s..s end",
		"array":             "for i=1,1e9 do t[i]=i end",
		"sparse keys":       "for i=1,1e9 do t[i*1000]=true end",
		"fields":            "for i=1,1e9 do t['k'..i]=true end",
		"nested tables":     "while true do t={t} end",
		"metatables":        "while true do t=setmetatable({[9]=1},t) end",
		"closures":          "while true do local inner=t t=function() return inner end end",
		"varargs":           "local function f(...) return f(big(),...) end f()",
		"arg tables":        "local function f(...) return arg end while true do t=f(t) end",
		"frames":            "local function f() local s=big() return s..f() end f()",
		"removed keys":      "for i=1,1e4 do t[i]=i end for i=1,1e3 do local k=big()..i t[k]=1 t[k]=nil end",
		"running __call":    "local function f() local m={} do local s=big() m.__call=function() m.__call=nil f() return s end end setmetatable({},m)() end f()",
		"iterators":         "for i=1,1e9 do t[i]=big():gmatch('y') end",
		"coroutines":        "for i=1,1e9 do t[i]=coroutine.wrap(function() coroutine.yield() end) t[i]() end",
		"gsub":              "big():gsub('.',big())",
		"gsub inside gsub":  "local s=big() local function f() ('ab'):gsub('.',function(c) return c=='a' and s or f() end) end f()",
		"table.concat":      "local s=big() for i=1,1e4 do t[i]=s end table.concat(t)",
		"cjson.encode":      "for i=1,60 do t={t,t} end cjson.encode(t)",
		"cjson.decode":      "cjson.decode('['..('{},'):rep(2e5)..'1]')",
		"cmsgpack.pack":     "for i=1,9 do t[i]=t end t[10]=big() cmsgpack.pack(t)",
		"cmsgpack.unpack":   `cmsgpack.unpack('\221\255\255\255\255'..('\144'):rep(5e5))`,
		"struct.pack":       "local s=big() for i=1,99 do t[i]=s end struct.pack(('s'):rep(99),unpack(t))",
		"loadstring":        "loadstring('return {'..('1,'):rep(4e5)..'}')",
		"loaded functions":  "for i=1,1e9 do t[i]=loadstring(('type(1) '):rep(100)) end",
		"messages":          "local s=big() for i=1,1e9 do t[i]=select(2,pcall(function() return _G[s] end)) end",
		"nested call stack": "local m={} m.__index=function(o,n) if n>0 then return o[n-1] end pcall(m.__index,o,5000) end local _=setmetatable({},m)[1]",
	} {
		t.Run(name, func(t *testing.T) {
			budget, before, polls := newBudget(1<<30), heapBytes(), 0
			s := sandbox.New(small, budget)
			_, err := runIn(t, s, hookFunc(func() error {
				polls++
				if polls%64 == 0 && heapBytes()-before > 5*small.MemoryBytes {
					return errors.New("the heap is far past the limit")
				}
				return nil
			}), catching(big+body))
			expectLimit(t, err, "memory limit")
			if !s.Spoiled() || budget.Drawn() != 0 {
				t.Errorf("spoiled is %v, and %d bytes are still drawn", s.Spoiled(), budget.Drawn())
			}
		})
	}
}

func TestGarbageAndSharingDoNotCount(t *testing.T) {
	for name, body := range map[string]string{
		"strings":       "for i=1,300 do local s=('x'):rep(1e5) end",
		"one string":    "local s=('x'):rep(1e6) for i=1,5e4 do t[i]=s end",
		"substrings":    "for i=1,100 do t[i]=('x'):rep(1e6):sub(1,1) end",
		"tables":        "for i=1,1e5 do t={i,{}} end",
		"distant keys":  "t[67108863]=1 for i=1,50 do t[2^i]=1 end",
		"a queue":       "for i=1,1e5 do t['k'..i]=1 t['k'..i-5]=nil end",
		"a set":         "for i=1,5e4 do local k={} t[k]=1 t[k]=nil end",
		"coroutines":    "for i=1,1000 do coroutine.wrap(function() coroutine.yield() end)() end",
		"caught errors": "for i=1,300 do pcall(function() local s,n=('x'):rep(1e5),i t[i]=function() return n end error() end) end",
		"gsub":          "('x'):rep(5e5):gsub('.',function() end)",
	} {
		t.Run(name, func(t *testing.T) {
			before := heapBytes()
			kept, err := runIn(t, newState(small), patient, "local t={} do "+body+" end collectgarbage() return t")
			if grown := heapBytes() - before; err != nil || grown > small.MemoryBytes {
				t.Errorf("error %v, and the heap grew by %d bytes", err, grown)
			}
			runtime.KeepAlive(kept)
		})
	}
}

func TestTheHookCanStopAnyWork(t *testing.T) {
	errEnough := errors.New("enough")
	for name, body := range map[string]string{
		"loop":         "while true do end",
		"tail calls":   "local function f() return f() end f()",
		"retries":      "while true do pcall(function() while true do end end) end",
		"backtracking": "('a'):rep(60):find(('a*'):rep(30)..'b')",
		"balance":      "('('):rep(1e6):find('%b()')",
		"insert":       "table.insert({},-2^31,1)",
		"comparisons":  "local a,b=('x'):rep(1e6),('x'):rep(1e6) while a<=b do end",
		"reader":       "load(function() while true do end end)",
	} {
		t.Run(name, func(t *testing.T) {
			polls := 0
			_, err := runIn(t, newState(small), hookFunc(func() error {
				polls++
				if polls == 20 { // only once, so the stop itself must be final
					return errEnough
				}
				return nil
			}), catching(body))
			if !errors.Is(err, errEnough) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEndlessNestingIsAnError(t *testing.T) {
	for body, want := range map[string]string{
		"local function f() f() end f()":                                           "stack overflow",
		"local function f(...) f(1,...) end f()":                                   "stack overflow",
		"local t=setmetatable({},{__index=function(t) return t.x end}) return t.x": "stack overflow",
		"local function f() coroutine.wrap(f)() end f()":                           "C stack overflow",
		"local function f() table.sort({1,2},f) end f()":                           "C stack overflow",
		"('a'):rep(1e5):find(('a?'):rep(1e5))":                                     "pattern too complex",
		"cjson.decode_max_depth(2^31-1) cjson.decode(('['):rep(1e6))":              "too many nested",
		"assert(loadstring('return '..('a.'):rep(1e5)..'a'))":                      "too complex",
		"assert(loadstring(('do '):rep(1e5)))":                                     "too many syntax levels",
	} {
		s := newState(sandbox.DefaultLimits)
		if _, err := runIn(t, s, patient, body); err == nil || !strings.Contains(err.Error(), want) || s.Spoiled() {
			t.Errorf("%s\ngot %.200v, want %s", body, err, want)
		}
	}
}

func TestSourceSize(t *testing.T) {
	_, err := sandbox.Compile("user_script", strings.Repeat(" ", small.SourceBytes+1), builtins, small, func(int) {})
	expectLimit(t, err, "source size limit")
	for _, body := range []string{"loadstring((' '):rep(2^20+1))", "load(function() return (' '):rep(1e3) end)"} {
		_, err = runIn(t, newState(small), patient, catching(body))
		expectLimit(t, err, "source size limit")
	}
}

func TestRunsShareTheBudget(t *testing.T) {
	const hold = "local s=('x'):rep(3e6) for i=1,1e4 do end"
	budget := newBudget(5 << 20)
	var inner error
	_, outer := runIn(t, sandbox.New(small, budget), hookFunc(func() error {
		if budget.Drawn() > 0 {
			_, inner = runIn(t, sandbox.New(small, budget), patient, catching(hold))
		}
		return nil
	}), hold)
	expectLimit(t, inner, "server-wide script memory budget")
	if outer != nil || budget.Drawn() != 0 {
		t.Errorf("the first run gave %v, and %d bytes are still drawn", outer, budget.Drawn())
	}
}

func TestWhatAFunctionKeepsCountsInItsNextRun(t *testing.T) {
	s := newState(small)
	grow, err := runIn(t, s, patient, "local t={} return function() t[#t+1]=('x'):rep(5e4) end")
	for i := 0; err == nil && i < 200; i++ {
		_, err = s.Call(sandbox.NewEnv(stdlib.Globals()), patient, grow.(*lua.LFunction))
	}
	expectLimit(t, err, "memory limit")
}

func TestRunsShareNoSettings(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			s, drawn := newState(small), map[lua.LValue]bool{}
			for range 20 {
				result, err := runIn(t, s, patient, `
					assert(cjson.encode(1/3) == '0.33333333333333' and '1' + 1 == 2)
					local drawn = math.random()
					cjson.encode_number_precision(2) math.randomseed(1)
					return drawn`)
				drawn[result] = true
				if err != nil {
					t.Error(err)
				}
			}
			if len(drawn) < 15 {
				t.Errorf("20 runs drew %d different numbers", len(drawn))
			}
		})
	}
	group.Wait()
}
