package scripting

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
)

// workPerRun is about how many steps of store.Tx.Work a brief run is worth.
const workPerRun = 32

// Invoke runs a processor on the call's one key. It replies, or changes nothing and returns an error.
func (p *Processors) Invoke(call *Call, v *Version) error { return p.run(call, v, true) }

// InvokeOnAny is Invoke for a run that has any number of keys, and may reach any other.
func (p *Processors) InvokeOnAny(call *Call, v *Version) error { return p.run(call, v, false) }

func (p *Processors) run(call *Call, v *Version, confined bool) error {
	rules, err := v.rules(v.Flags, call)
	if err != nil {
		return err
	}
	if confined {
		rules.Confined, rules.Key = true, call.Keys[0]
	}
	m := p.machines.get()
	m.begin(call, v.ID, rules)
	m.keys.fill(call.Keys)
	m.args.fill(call.Args)
	m.entry.RawSetString("key", m.keys.table.RawGetInt(1))
	if t := call.Timer; t != nil {
		m.setTimer(lua.LString(t.Name), lua.LNumber(t.Run), lua.LNumber(t.Due))
	}
	err = m.execute(m.state.LoadOnce(v.program))
	if call.Timer != nil {
		m.setTimer(lua.LNil, lua.LNil, lua.LNil)
	}
	m.end()
	p.machines.put(m)
	call.Tx.Work(workPerRun)
	return err
}

func (m *machine) setTimer(name, run, due lua.LValue) {
	m.timer.RawSetString("name", name)
	m.timer.RawSetString("run", run)
	m.timer.RawSetString("due", due)
}

// InvokeAtomic runs a processor on each of the call's keys, and replies with an
// array, or changes nothing and returns an error. The whole has a script's limits.
func (p *Processors) InvokeAtomic(call *Call, v *Version) error {
	replyStart := call.Reply.Len()
	err := call.Tx.Try(func() error { return p.invokeEach(call, v) })
	if err != nil {
		call.Reply.Truncate(replyStart)
	}
	return err
}

func (p *Processors) invokeEach(call *Call, v *Version) error {
	type span struct{ start, end int }
	results := make(map[string]span, len(call.Keys)) // for a key that is named again
	one, reply := *call, call.Reply
	bytes := func() int64 { return call.Tx.UsedBytes() + int64(call.Tx.HeldBytes()+reply.Len()) }
	began, bytesBefore := call.Invoker.Now(), bytes()
	reply.Array(len(call.Keys))
	for i, key := range call.Keys {
		if result, repeated := results[string(key)]; repeated {
			reply.Raw(reply.Bytes()[result.start:result.end])
		} else {
			start := reply.Len()
			one.Keys = call.Keys[i : i+1]
			if err := p.Invoke(&one, v); err != nil {
				return withKey(err, key)
			}
			results[string(key)] = span{start, reply.Len()}
		}
		switch {
		case call.Invoker.Now()-began > call.Limits.ScriptMillis:
			return withKey(call.Limits.errScriptTime(), key)
		case bytes()-bytesBefore > call.Limits.MemoryBytes:
			return withKey(call.Limits.errMemory(), key)
		}
	}
	return nil
}

func withKey(err error, key []byte) error {
	suffix := resp.Error(fmt.Sprintf(" on key '%.256s'", key))
	switch err := err.(type) { //nolint:errorlint // these are never wrapped
	case Relayed:
		return Relayed{err.Reply + suffix}
	case resp.Error:
		return err + suffix
	}
	return fmt.Errorf("%w%s", err, string(suffix))
}
