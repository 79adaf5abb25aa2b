package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/scheduler"
	"gridis/scripting"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// A timerRunner is the caller of timers' commands. It implements scheduler.Runner, and is its Executor's Host.
//
// An atomic command runs nested in the scheduler's transaction, so that it commits together with the record
// of the run. Any other is submitted as a client's is.
type timerRunner struct {
	x             *Executor
	release       func() bool
	request       *Request
	site          Site
	atomic        bool
	commit        *store.Commit
	mayStartAgain bool
}

// timerSpec is the command of the frame in which an atomic command is nested.
var timerSpec = &command.Spec{Event: "timer"}

var errPaused = errors.New("the tenant's writes are paused")

func (e *Engine) timerRunners(t *tenant.Tenant) scheduler.NewRunner {
	return func(ctx context.Context) scheduler.Runner {
		r := new(timerRunner)
		r.x = e.NewExecutor(r, nil)
		r.x.Address, r.x.Protocol = "timer", resp.RESP3
		r.x.Enter(t, t.DefaultUser())
		r.x.Begin(NewWorkspace(), 0)
		r.release = context.AfterFunc(ctx, r.x.Hangup)
		return r
	}
}

// begin fails while the tenant is paused or busy, which the scheduler sits out by itself.
func (r *timerRunner) begin() error {
	r.x.work.meter.start(r.x.Engine.Clock, 0)
	if r.x.Tenant.Pause.Active() {
		return errPaused
	}
	return r.x.Tenant.Busy.Err()
}

// Prepare keeps a refusal for Run to report, unless it is one that passes by itself.
func (r *timerRunner) Prepare(action *scheduler.Action) (shards store.Shards, atomic bool, err error) {
	if err := r.begin(); err != nil {
		return 0, false, err
	}
	r.site, r.atomic = Site{}, true
	if len(action.Words) == 0 {
		return 0, true, nil
	}
	r.x.work.ClearBatch()
	request := r.x.Prepare(action.Words)
	r.request, r.x.work.Next = request, 1
	if request.Err == nil {
		request.Err = r.admit(action)
	}
	switch {
	case request.Err == nil && (!r.atomic || r.site.Spans):
		return 0, r.atomic, nil
	case request.Err == nil:
		return request.Shards(), true, nil
	case request.Err == command.ErrNoReply || command.ReplyFor(request.Err).Code() == "BUSY":
		return 0, false, request.Err
	}
	r.site, r.atomic = Site{}, true
	return 0, true, nil
}

// admit checks the command with the present rights of the user who set the timer, and finds where it runs.
func (r *timerRunner) admit(action *scheduler.Action) (err error) {
	x := r.x
	user := x.Tenant.Users.Find(action.Owner)
	switch {
	case user == nil || slices.Contains(user.Rights().Flags(), "off"):
		return resp.Error(fmt.Sprintf("NOPERM the user '%.128s', who set the timer, is gone or switched off", action.Owner))
	case action.DB >= x.Engine.Settings().Databases:
		return command.ErrDatabase
	}
	x.SetUser(user)
	x.LoggedIn = true
	x.Select(action.DB)
	if err := x.Admit(r.request); err != nil {
		return err
	}
	if r.site, r.atomic, err = x.Router.Locate(r.request); err != nil || !r.atomic {
		return err
	}
	return x.checkCapacity(r.request.Spec)
}

func (r *timerRunner) Locked(shards store.Shards, work func(*store.Tx)) error {
	if r.atomic && (r.site.Spans || r.site.Serves != 0 && (r.request.Spec.Is(command.Widens) || r.x.Tenant.Keysets.HasConstraints())) {
		return r.attempt(shards, work)
	}
	return r.lock(shards, Site{Serves: shards, OnePartition: r.atomic}, work)
}

func (r *timerRunner) Latched(shards store.Shards, work func(*store.Tx)) error {
	return r.lock(shards, Site{}, work)
}

func (r *timerRunner) lock(shards store.Shards, site Site, work func(*store.Tx)) error {
	x := r.x
	if err := r.begin(); err != nil {
		return err
	}
	x.settleAt(&site)
	if err := x.tx.Lock(shards); err != nil {
		return err
	}
	defer x.tx.Unlock()
	work(x.tx.Tx)
	return nil
}

// attempt is Locked for a command that may turn out to need more shards, and so have to start again.
func (r *timerRunner) attempt(shards store.Shards, work func(*store.Tx)) (err error) {
	x := r.x
	if err := r.begin(); err != nil {
		return err
	}
	try := func() error {
		if !x.tx.RequireLeader.Covers(shards) {
			return tenant.ErrNotLeader
		}
		x.tx.Prepare(store.Writes, nil)
		work(x.tx.Tx)
		return nil
	}
	x.settleAt(&r.site)
	r.mayStartAgain = true
	if r.site.Spans {
		need := needOf(r.request.Request)
		need.Whole, need.Writes = need.Whole|shards, true
		err = x.coordinate(need, try)
	} else {
		err = x.transactUndoably(shards, nil, widens|outgrows, try)
	}
	r.mayStartAgain = false
	r.commit = x.Finish()
	x.settleMeter()
	if !aborted(err) {
		return err
	}
	r.request.Err, r.site = err, Site{} // the run has been undone with its command, and is made again as one that fails
	return r.Locked(shards, work)
}

func (r *timerRunner) Hold(home store.Shards) (release func(), err error) {
	return r.x.Router.HoldTimer(home)
}

// Commit leaves an attempt to whoever has begun it.
func (r *timerRunner) Commit() {
	if !r.mayStartAgain {
		r.commit = r.x.tx.Commit()
	}
}

func (r *timerRunner) Sync() error { return r.commit.Wait() }

func (r *timerRunner) Run(run *scheduler.Run, maxBytes int) ([]byte, error) {
	const maxKeptBytes = 64 << 10
	x, request := r.x, r.request
	x.Timer = &scripting.Timer{Name: run.Timer, Run: run.Number, Due: run.Due}
	switch {
	case request.Err != nil:
		x.Refuse(request.Spec, request.Err)
	case r.atomic:
		r.runNested()
	default:
		x.work.meter.start(x.Engine.Clock, 0)
		x.Submit(request)
	}
	x.Timer = nil
	x.Finish() // the record of the run is committed after the command, and so stands for both
	x.settleMeter()
	defer x.ClearReply(maxKeptBytes)
	if x.work.Reply.Lost() {
		x.Closing = false
		return nil, nil // as for any reply that is too long
	}
	return resultOf(request.Spec, x.work.Reply.Bytes(), maxBytes)
}

func (r *timerRunner) runNested() {
	x := r.x
	x.site, x.top.declared, x.trouble.known = r.site, r.request.Places, false
	x.top.Request, x.top.Tx, x.top.Tenant, x.top.timed = command.Request{Spec: timerSpec}, x.tx.Tx, x.Tenant, true
	run := func() error {
		_ = x.top.Run(r.request.Request, &x.work.Reply) // the error is in the reply
		return nil
	}
	var err error
	if r.mayStartAgain {
		err = x.guardAttempt(run)
	} else {
		err = x.guard(true, run)
	}
	x.running = nil
	if err != nil {
		x.Fail(r.request.Spec, err)
	}
}

func (r *timerRunner) Close() {
	r.release()
	r.x.Hangup()
	r.x.Leave()
	r.x.Close()
}

func (r *timerRunner) LogDenial(d acl.Denial) {
	r.x.Tenant.LogDenial(d, fmt.Sprintf("addr=timer db=%d user=%s", r.x.DB(), r.x.User()))
}

func (*timerRunner) Detach()      {}
func (*timerRunner) Suspend(bool) {}
func (*timerRunner) Resume() bool { return true }
func (*timerRunner) Killed() bool { return false }
