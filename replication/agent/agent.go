// Package agent is the server as a caller of its own commands, for replication and backups.
//
// An agent's requests are admitted, routed, locked and committed as a client's are, so they work on any placement.
package agent

import (
	"cmp"
	"context"
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

const stepName = "REPLICATION.STEP"

// Step is the command under whose name Agent.Run sends Parts to other members.
var Step = command.Spec{
	Name: stepName, Scope: command.ScopeComputed, Run: func(*command.Call) error { return command.ErrSyntax },
	Flags: Flags | command.Connection | command.AllowBusy,
}

// Flags are those that every command has that only agents send.
const Flags = command.Internal | command.Admin | command.NoScript | command.SkipSlowlog

// Agent acts in one tenant, with every right. It is for one goroutine at a time.
type Agent struct {
	x      *engine.Executor
	work   *engine.Workspace
	ctx    context.Context
	cancel context.CancelFunc
}

// With runs work with a new agent, which gives up waiting once ctx ends, or its tenant is dropped.
func With(ctx context.Context, e *engine.Engine, t *tenant.Tenant, work func(*Agent) error) error {
	a := &Agent{work: engine.NewWorkspace()}
	a.ctx, a.cancel = context.WithCancel(ctx)
	a.x = e.NewExecutor(host{a}, nil)
	a.x.Address, a.x.Protocol, a.x.LoggedIn = "replication", resp.RESP2, true
	a.x.Enter(t, t.Users.Server())
	context.AfterFunc(a.ctx, a.x.Hangup)
	defer a.close()
	if err := t.Attach(host{a}); err != nil {
		return err
	}
	return work(a)
}

func (a *Agent) close() {
	a.cancel()
	a.x.Leave()
	a.x.Tenant.Leave(host{a})
	a.x.Close()
}

// Context ends when the agent should stop.
func (a *Agent) Context() context.Context { return a.ctx }

// Do runs a command, and returns once that has committed. An error reply is a resp.Error.
func (a *Agent) Do(name string, args ...[]byte) error {
	return a.submit(append([][]byte{[]byte(name)}, args...), nil)
}

// MayPass reports whether a command that has had an error might not have it again.
func MayPass(err resp.Error) bool {
	return slices.Contains([]string{"OOM", "BUSY", "MISCONF", "LOADING", "CLUSTERDOWN", "UNCERTAIN", "TRYAGAIN", "READONLY"}, err.Code())
}

// Run calls work as the handler of a command that has no keys, and so reaches the data by Parts.
func (a *Agent) Run(work func(*command.Call) error) (err error) {
	failure := a.submit([][]byte{[]byte(stepName)}, func(c *command.Call) error {
		err = work(c)
		c.Reply.OK()
		return nil
	})
	return cmp.Or(err, failure)
}

// Gather is Part.Gather for an agent.
func Gather[In, Out any](a *Agent, part *command.Part[In, Out], in In, shards store.Shards) (outs []Out, err error) {
	err = a.Run(func(c *command.Call) (err error) {
		outs, err = part.Gather(c, in, shards)
		return err
	})
	return outs, err
}

// Ask is Gather at the leader of the first of some shards.
func Ask[In, Out any](a *Agent, part *command.Part[In, Out], in In, shards store.Shards) (out Out, err error) {
	outs, err := Gather(a, part, in, 1<<shards.First())
	if err != nil {
		return out, err
	}
	return outs[0], nil
}

func (a *Agent) submit(words [][]byte, handler func(*command.Call) error) error {
	const maxKeptBytes = 4 << 10
	if err := a.ctx.Err(); err != nil {
		return err
	}
	x := a.x
	x.Begin(a.work, 0)
	r := x.Prepare(words)
	a.work.Next = 1
	if r.Err == nil && handler != nil {
		spec := *r.Spec
		spec.Run = handler
		r.Spec = &spec
	}
	if r.Err == nil {
		x.Submit(r)
	}
	err, commit, reply := r.Err, x.Finish(), a.work.Reply.Bytes()
	if refusal := resp.ErrorIn(reply); refusal != "" {
		err = refusal
	} else if err == nil && len(reply) == 0 {
		err = command.ErrUncertain // it was abandoned
	}
	x.ReadClock()
	x.ClearReply(maxKeptBytes)
	a.work.DropBatch()
	x.End()
	x.Engine.Flush()
	return cmp.Or(err, commit.Wait())
}

// host implements engine.Host and tenant.Conn.
type host struct{ *Agent }

func (host) Detach()              {}
func (host) Suspend(bool)         {}
func (host) LogDenial(acl.Denial) {}
func (h host) Resume() bool       { return !h.Killed() }
func (h host) Killed() bool       { return h.ctx.Err() != nil }
func (h host) Kill()              { h.cancel() }
func (h host) EndOfInput()        { h.cancel() }
func (h host) ACLUser() *acl.User { return h.x.ACLUser() }
