package scripting

import (
	"errors"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/stdlib"
	"gridis/store"
)

type kind uint8

const (
	scriptKind kind = iota
	functionKind
	processorKind
)

// machine is a Lua state, the globals of one kind of code, and the buffers that runs reuse.
type machine struct {
	runtime *Runtime
	kind    kind
	state   *sandbox.State
	env     *sandbox.Env
	ballast *ballast

	keys, args   *array
	entry, timer *lua.LTable // for processors
	statuses     statuses
	noteKind     func(*store.Entry) // sets peekedKind, and is made once
	peekedKind   store.Kind

	words [][]byte // of the command being made
	text  []byte   // behind words
	reply resp.Writer

	run
}

// run is what a machine knows of the code that it is running.
type run struct {
	Call
	name     string
	rules    Rules
	watch    watch
	entryKey []byte // of the method that has been called
}

func (r *Runtime) newMachine(k kind) *machine {
	m := &machine{runtime: r, kind: k, ballast: sharedBallast(), state: sandbox.New(sandbox.DefaultLimits, r.options.Budget)}
	m.state.Logger = r.options.Log
	globals := stdlib.Globals()
	globals["redis"] = m.redisLibrary()
	if k != functionKind {
		m.keys, m.args = newArray(), newArray()
		globals["KEYS"], globals["ARGV"] = m.keys.table, m.args.table
	}
	if k == processorKind {
		m.entry, m.timer = m.entryLibrary(), sandbox.Library(nil)
		m.noteKind = func(e *store.Entry) { m.peekedKind = e.Kind() }
		globals["entry"], globals["timer"] = m.entry, m.timer
	}
	m.env = sandbox.NewEnv(globals)
	return m
}

func (m *machine) begin(call *Call, name string, rules Rules) {
	m.Call, m.name, m.rules = *call, name, rules
	m.watch = watch{began: call.Invoker.Now() - call.SpentMillis, heldBytes: call.Tx.HeldBytes()}
	m.reply.Protocol = resp.RESP2
	m.state.SetLimits(call.Limits.Limits)
}

// end lets go of all that the run used.
func (m *machine) end() {
	const keptBytes, keptWords = 64 << 10, 256
	if cap(m.text) > keptBytes || cap(m.words) > keptWords {
		m.text, m.words = nil, nil
	}
	if cap(m.reply.Bytes()) > keptBytes {
		m.reply = resp.Writer{}
	}
	// A function may keep a value for its next call. Nothing else outlives its run.
	if m.kind != functionKind {
		m.keys.empty()
		m.args.empty()
		m.statuses.reclaim(m.watch.polled)
	}
	m.run = run{}
}

// execute calls f, and replies with its result unless it returns an error. As in Redis, the
// changes that a script made before an error stay. All are undone if it is stopped, or is a processor.
func (m *machine) execute(f *lua.LFunction, args ...lua.LValue) error {
	tx, db, replyStart := m.Tx, m.Tx.DB(), m.Reply.Len()
	defer m.endBusy()
	savepoint := tx.Savepoint()
	result, err := m.state.Call(m.env, m, f, args...)
	stopped := errors.Unwrap(err) != nil
	if err != nil {
		err = m.explain(err)
	} else if err = errorIn(result); err == nil {
		err = m.writeResult(result)
		stopped = err != nil
	}
	if err != nil {
		m.Reply.Truncate(replyStart)
	}
	if stopped || err != nil && m.kind == processorKind {
		tx.Rollback(savepoint)
	} else {
		tx.Release()
	}
	tx.Select(db)
	return err
}
