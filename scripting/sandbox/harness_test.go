package sandbox_test

import (
	_ "embed"
	"flag"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"gridis/command/commandtest"
	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/stdlib"
)

var (
	withRedis = flag.Bool("redis", false, "ask the redis-server that is on PATH")
	update    = flag.Bool("update", false, "with -redis, write its answers into testdata")
)

type hookFunc func() error

func (f hookFunc) Poll() error { return f() }

var patient = hookFunc(func() error { return nil })

var builtins = sandbox.BuiltinsOf(stdlib.Globals())

func newState(limits sandbox.Limits) *sandbox.State {
	return sandbox.New(limits, newBudget(1<<30))
}

func runIn(t testing.TB, s *sandbox.State, hook sandbox.Hook, source string) (lua.LValue, error) {
	t.Helper()
	program, err := sandbox.Compile("user_script", source, builtins, sandbox.DefaultLimits, func(int) {})
	if err != nil {
		t.Fatalf("%s\n%v", source, err)
	}
	return s.Call(sandbox.NewEnv(stdlib.Globals()), hook, s.Load(program))
}

//go:embed testdata/show.lua
var showSource string

// shown returns a script whose result is a line of text: all that the body returns, or its error.
func shown(body string) string {
	_, prelude, _ := strings.Cut(showSource, "\n")
	return strings.ReplaceAll(prelude, "\n", " ") + "return try(function() " + body + "\nend)"
}

// An answerer says what a script's body gives, as shown writes it.
type answerer func(body string) string

func ours(t testing.TB) answerer {
	s := newState(sandbox.DefaultLimits)
	return func(body string) string {
		result, err := runIn(t, s, patient, shown(body))
		if err != nil {
			t.Fatalf("%s\n%v", body, err)
		}
		return result.String()
	}
}

func theirs(t testing.TB) answerer {
	conn := commandtest.StartRedis(t).Connect()
	return func(body string) string { return string(conn.Do("EVAL", shown(body), "0").Text) }
}

type budget struct{ size, drawn int64 }

func newBudget(bytes int64) *budget { return &budget{size: bytes} }

func (b *budget) Drawn() int64 { return b.drawn }

func (b *budget) Draw(bytes int64) error {
	if b.drawn+bytes > b.size {
		return &sandbox.LimitError{Limit: "server-wide script memory budget", Bytes: b.size}
	}
	b.drawn += bytes
	return nil
}
