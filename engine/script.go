package engine

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
)

// Script implements command.Executor.
func (f *frame) Script(keys, args [][]byte) scripting.Call {
	f.strayed, f.scriptBegan = false, f.x.scriptMillis()
	return scripting.Call{
		Invoker: scriptInvoker{f}, Tx: f.Tx, Reply: f.Reply,
		Keys: keys, Args: args, ReadOnly: f.Spec.Is(command.ReadOnly), Full: f.full(), Timer: f.x.Timer,
		Limits: f.Instance.ScriptLimits(f.Tenant), SpentMillis: f.x.attempt.spentOn(f.Request),
	}
}

// full reports whether the tenant was over its limit, with nothing to evict, as the caller's script began.
func (f *frame) full() bool { return f.x.full && f.Tenant.MaxMemory() != 0 }

// scriptMillis is the clock by which scripts are held to their limits.
func (x *Executor) scriptMillis() int64 { return x.work.meter.unixMilli - x.attempt.waitedMillis }

// scriptInvoker implements scripting.Invoker.
type scriptInvoker struct{ f *frame }

func (h scriptInvoker) Now() int64                { return h.f.x.scriptMillis() }
func (h scriptInvoker) Detach()                   { h.f.x.Detach() }
func (h scriptInvoker) Pace()                     { h.f.x.Pace() }
func (h scriptInvoker) Words() [][]byte           { return h.f.Words }
func (h scriptInvoker) Killed() bool              { return h.f.x.host.Killed() }
func (h scriptInvoker) BeforeIrreversible() error { return h.f.x.BeforeIrreversible() }
func (h scriptInvoker) Strayed() bool             { return h.f.strayed }

func (h scriptInvoker) Peek(key []byte, contents bool, work func(*store.Entry)) error {
	return h.f.Peek(key, contents, work)
}

func (h scriptInvoker) LockAll() error {
	if !h.f.x.attempt.open {
		return nil
	}
	return h.f.x.widen(store.AllShards)
}

func (h scriptInvoker) Permits(words [][]byte) (known, permitted bool) {
	r, err := h.f.Table.Resolve(words)
	if err != nil {
		return r.Spec != nil, false
	}
	_, denied := command.Deny(h.f.x.ACLUser(), r)
	return true, !denied && (h.f.Tenant.IsDefault() || !r.Spec.Is(command.Operator))
}

func (h scriptInvoker) Run(words [][]byte, rules *scripting.Rules, reply *resp.Writer) (wrote bool, stop error) {
	f := h.f
	r, err := f.Table.Resolve(words)
	switch {
	case r.Spec == nil:
		err = resp.Error("ERR Unknown Redis command called from script")
	case err != nil:
		err = resp.Error("ERR Wrong number of args calling Redis command from script")
	case r.Spec.Is(command.NoScript):
		err = resp.Error("ERR This Redis command is not allowed from script")
	case rules.ReadOnly && r.Spec.Is(command.Write|command.MayReplicate):
		err = resp.Error("ERR Write commands are not allowed from read-only scripts.")
	case r.Spec.Is(command.DenyOOM) && f.full() && (rules.NoGrowth || f.Tenant.FarOverMemory()):
		err = tenant.ErrOutOfMemory
	case r.Spec.Is(command.Invokes) && f.Spec.Is(command.Invokes):
		err = resp.Error("ERR a processor cannot invoke another")
	case rules.Confined && !r.Spec.Is(command.Grid):
		err = confine(rules, r)
	}
	if err != nil {
		f.x.replyError(r.Spec, err, reply, rejected)
		return false, nil
	}
	reply.Owner = command.Borrower{Tx: f.Tx}
	switch refused, err := f.runForScript(r, reply); { // any other error is in the reply
	case refused || err == errStartOver:
		return false, err
	case err == nil && r.Spec.Is(command.Write):
		rules.NoGrowth = false
	}
	return r.Spec.Is(command.Write), nil
}

// runForScript carries a refusal of memory across Lua's machine, as an error that stops the script.
func (f *frame) runForScript(r command.Request, reply *resp.Writer) (refused bool, err error) {
	x, depth := f.x, f.Tx.Depth()
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if err, refused = cause.(Refusal); !refused {
			panic(cause)
		}
		f.Tx.Unwind(depth)
		f.enter(f.declared)
		if x.attempt.open || x.attempt.across {
			x.attempt.stopped, x.attempt.refusal = true, err
		}
	}()
	return false, f.Run(r, reply)
}

// confine goes by the hash tag, not by the locks, so that a processor reaches the same keys wherever it runs.
func confine(rules *scripting.Rules, r command.Request) error {
	if r.Spec.Scope != command.ScopeKeys || r.Spec.Is(command.Selects) {
		return fmt.Errorf("a processor cannot run '%s', which may reach keys without its entry's hash tag", r.Spec.ID())
	}
	if sole := r.Spec.SoleKey(); sole != 0 && string(r.Words[sole]) == string(rules.Key) {
		return nil
	}
	tag := store.HashTag(rules.Key)
	for key := range r.Spec.KeysIn(r.Args()) {
		if string(store.HashTag(key)) != string(tag) {
			return fmt.Errorf("a processor reaches only keys with its entry's hash tag {%.128s}, and '%.128s' is not one", tag, key)
		}
	}
	return nil
}
