package command

import (
	"fmt"
	"log/slog"

	"gridis/resp"
	"gridis/scripting"
	"gridis/scripting/sandbox"
	"gridis/store"
	"gridis/tenant"
)

// Script is the command's request to run some Lua, with these KEYS and ARGV.
func (c *Call) Script(keys, args [][]byte) scripting.Call {
	return scripting.Call{
		Host: scriptHost{c}, Tx: c.Tx, Reply: c.Reply,
		Keys: keys, Args: args, ReadOnly: c.Spec.Is(ReadOnly), Full: c.full(), Timer: c.Client.Timer,
		Limits: c.Engine.ScriptLimits(c.Tenant),
	}
}

// ScriptLimits bound the runs of a tenant.
func (e *Engine) ScriptLimits(t *tenant.Tenant) scripting.Limits {
	s := e.Settings()
	return scripting.Limits{
		Limits:       sandbox.Limits{MemoryBytes: int64(s.ScriptMemoryBytes), SourceBytes: s.ScriptSourceBytes, Nesting: s.ScriptNesting},
		ScriptMillis: int64(s.ScriptMilliseconds), ProcessorMillis: int64(s.ProcessorMilliseconds),
		BusyMillis: int64(t.Options().BusyMilliseconds), ReplyDepth: s.ScriptReplyDepth,
	}
}

// SplitKeys divides what follows a count of keys into the keys and the other arguments.
func SplitKeys(count int64, rest [][]byte) (keys, args [][]byte, err error) {
	switch {
	case count > int64(len(rest)):
		return nil, nil, resp.Error("ERR Number of keys can't be greater than number of args")
	case count < 0:
		return nil, nil, resp.Error("ERR Number of keys can't be negative")
	}
	return rest[:count], rest[count:], nil
}

func (e *Engine) newLua(t *tenant.Tenant) *scripting.Runtime {
	options := scripting.Options{Budget: e.luaBudget, Busy: &t.Busy, Log: slog.With("tenant", t.Name), RedisVersion: RedisVersion}
	if e.Cluster != nil {
		options.Share = func(source string) { e.Cluster.ShareScript(t, source) }
	}
	return scripting.New(options)
}

// scriptHost implements scripting.Host.
type scriptHost struct{ call *Call }

func (h scriptHost) Now() int64      { return host{h.call.Client}.Now() }
func (h scriptHost) HandOver()       { host{h.call.Client}.HandOver() }
func (h scriptHost) Pace()           { host{h.call.Client}.Pace() }
func (h scriptHost) Words() [][]byte { return h.call.Words }

func (h scriptHost) Killed() bool {
	o := &h.call.Client.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.aborted
}

func (h scriptHost) Permits(words [][]byte) (known, permitted bool) {
	r, err := h.call.Engine.Table.Resolve(words)
	if err != nil {
		return r.Spec != nil, false
	}
	_, denied := Deny(h.call.Client.user.Load(), r)
	return true, !denied && (h.call.Tenant.IsDefault() || !r.Spec.Is(Operator))
}

func (h scriptHost) Run(words [][]byte, rules *scripting.Rules, reply *resp.Writer) (wrote bool) {
	c := h.call
	r, err := c.Engine.Table.Resolve(words)
	switch {
	case r.Spec == nil:
		err = resp.Error("ERR Unknown Redis command called from script")
	case err != nil:
		err = resp.Error("ERR Wrong number of args calling Redis command from script")
	case r.Spec.Is(NoScript):
		err = resp.Error("ERR This Redis command is not allowed from script")
	case rules.ReadOnly && r.Spec.Is(Write|MayReplicate):
		err = resp.Error("ERR Write commands are not allowed from read-only scripts.")
	case r.Spec.Is(DenyOOM) && c.full() && (rules.NoGrowth || c.Tenant.FarOverMemory()):
		err = tenant.ErrOutOfMemory
	case rules.Confined:
		err = r.confinedTo(rules.HashTag)
	}
	if err != nil {
		c.Client.reject(r.Spec, err, reply)
		return false
	}
	if err := c.Run(r, reply); err == nil && r.Spec.Is(Write) { // an error is in the reply
		rules.NoGrowth = false
	}
	return r.Spec.Is(Write)
}

// confinedTo goes by the hash tag, not by the locks, so that a processor reaches the same keys wherever it runs.
func (r Request) confinedTo(tag []byte) error {
	if r.Spec.Scope != ScopeKeys || r.Spec.id == "select" {
		return fmt.Errorf("a processor cannot run '%s', which may reach keys without its entry's hash tag", r.Spec.id)
	}
	for key := range r.Spec.KeysIn(r.Args()) {
		if string(store.HashTag(key)) != string(tag) {
			return fmt.Errorf("a processor reaches only keys with its entry's hash tag {%.128s}, and '%.128s' is not one", tag, key)
		}
	}
	return nil
}
