package command

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"gridis/resp"
	"gridis/scheduler"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
)

// A runner is the client that timers' commands come from, and its own Transport. It implements scheduler.Runner.
type runner struct {
	client  *Client
	release func() bool
	action  pending
	atomic  bool
}

// timerSpec stands for the caller of a command that shares its transaction with the timer's own changes.
var timerSpec = &Spec{id: "timer", Event: "timer"}

var errPaused = errors.New("the tenant's writes are paused")

func (e *Engine) timerHost(t *tenant.Tenant) scheduler.Host {
	member := "standalone"
	if e.Cluster != nil {
		member = strconv.FormatUint(e.Cluster.Self(), 10)
	}
	return scheduler.Host{
		NewRunner: func(ctx context.Context) scheduler.Runner { return e.newRunner(ctx, t) },
		Now:       time.Now,
		Member:    member,
	}
}

func (e *Engine) newRunner(ctx context.Context, t *tenant.Tenant) *runner {
	r, address := new(runner), &net.UnixAddr{Name: "timer"}
	cl := e.newClient(r, address, address)
	cl.work = NewWorkspace()
	cl.work.meter.start(0)
	cl.enter(t, t.DefaultUser())
	cl.SetProtocol(resp.RESP3)
	r.client, r.release = cl, context.AfterFunc(ctx, cl.Hangup)
	return r
}

// MayDelegate checks a request that a timer is to make with the client's rights, as if the client had made it.
func (c *Call) MayDelegate(r Request) error {
	defer func() { c.Client.running = c }()
	c.Client.running = nil
	return c.Client.Permits(r)
}

// actAs gives the client the present rights of a user.
func (cl *Client) actAs(name string) error {
	user := cl.tenant.Users.Find(name)
	if user == nil || slices.Contains(user.Rights().Flags(), "off") {
		return resp.Error(fmt.Sprintf("NOPERM the user '%.128s', who set the timer, is gone or switched off", name))
	}
	cl.user.Store(user)
	cl.loggedIn = true
	return nil
}

// Prepare keeps a refusal for Run to report, unless it is one that passes by itself.
func (r *runner) Prepare(action *scheduler.Action) (shards store.Shards, atomic bool, err error) {
	cl, p := r.client, &r.action
	if err := r.begin(); err != nil {
		return 0, false, err
	}
	*p = pending{}
	if p.Request, p.err = cl.engine.Table.Resolve(action.Words); p.err == nil {
		p.err = cl.actAs(action.Owner)
	}
	if p.err == nil && action.DB >= cl.engine.Settings().Databases {
		p.err = ErrDatabase
	}
	if p.err == nil {
		cl.tx.Select(action.DB)
		p.err = cl.admit(p)
	}
	if r.atomic = p.err != nil || p.Spec.Scope != ScopeShards; p.err == nil && cl.engine.Cluster != nil {
		p.err = r.place()
	}
	switch {
	case p.err == nil && !r.atomic:
		return 0, false, nil
	case p.err == nil:
		return p.Shards(), true, nil
	case p.err == errSilent || ReplyFor(p.err).Code() == "BUSY":
		return 0, false, p.err
	}
	return 0, true, nil
}

// place sees whether the command stays within the timer's partition. If not, it is routed as a client's is.
func (r *runner) place() (err error) {
	cl, s := r.client, r.action.Spec
	if cl.at, err = cl.destination(r.action.Request); err != nil {
		return err
	}
	if r.atomic = r.atomic && (cl.at.manner == atLeader || cl.at.manner == here && !s.spansSlots()); r.atomic {
		return cl.admitHere(s)
	}
	return nil
}

func (r *runner) begin() error {
	r.client.work.meter.start(0)
	if r.client.tenant.Pause.Active() {
		return errPaused
	}
	return r.client.tenant.Busy.Err()
}

func (r *runner) Locked(shards store.Shards, work func(*store.Tx)) error {
	tx := r.client.tx
	if err := r.begin(); err != nil {
		return err
	}
	// The scheduler sees for itself whether it leads a spread tenant's timer.
	if tx.Serves = store.AllShards; r.client.engine.Spread(r.client.tenant) {
		tx.Serves = 0
	}
	if err := tx.Lock(shards); err != nil {
		return err
	}
	defer tx.Unlock()
	work(tx.Tx)
	return nil
}

func (r *runner) Hold(home store.Shards) (release func(), err error) {
	if cluster := r.client.engine.Cluster; cluster != nil {
		return cluster.HoldRun(r.client.tenant, home)
	}
	return func() {}, nil
}

func (r *runner) Commit() { r.client.awaited = r.client.tx.Commit() }

func (r *runner) Sync() error { return r.client.awaited.Wait() }

func (r *runner) Run(run *scheduler.Run, maxBytes int) ([]byte, error) {
	cl, p, reply := r.client, &r.action, &r.client.work.reply
	cl.Timer = &scripting.Timer{Name: run.Timer, Run: run.Number, Due: run.Due}
	switch {
	case p.err != nil:
		cl.reject(p.Spec, p.err, reply)
	case !r.atomic:
		cl.work.meter.start(0)
		cl.execute(p)
	default:
		cl.call.Request, cl.call.Tx, cl.call.Tenant, cl.call.timed = Request{Spec: timerSpec}, cl.tx.Tx, cl.tenant, true
		_ = cl.call.Run(p.Request, reply) // the error is in the reply
	}
	cl.Timer, cl.running = nil, nil
	cl.settleMeter()
	result, err := outcome(p.Spec, reply.Bytes(), maxBytes)
	if reply.Truncate(0); cap(reply.Bytes()) > flushBytes {
		*reply = resp.Writer{Protocol: resp.RESP3}
	}
	return result, err
}

func (r *runner) Close() {
	r.release()
	r.client.Kill()
	r.client.leave()
}

func (*runner) TryWrite(p []byte) int { return len(p) }
func (*runner) Wake()                 {}
func (*runner) Abort()                {}
func (*runner) HandOver()             {}
