package engine

import (
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// A frame is one call of a handler, as in a call stack: an EXEC or a script has a frame, and each command
// that it runs has the next. It implements command.Executor.
type frame struct {
	command.Call
	x        *Executor
	parent   *frame        // nil at the top
	child    *frame        // kept for reuse
	places   []store.Place // a buffer for a nested command's
	share    *Share        // nil unless it runs one
	declared []store.Place // those of its own first keys, which the commands that it runs are likely to use

	timed       bool // by itself, and not as one of a run: see meter
	waited      bool // it has blocked, and was shown to monitors then
	started     time.Duration
	scriptBegan int64 // by Executor.scriptMillis, or 0 until this try has begun a script
	enforced    bool  // runEnforced has a savepoint open
	strayed     bool  // a command that it ran has needed a shard that its own keys are not in
}

func (f *frame) init(x *Executor, parent *frame) {
	f.x, f.parent = x, parent
	f.Caller, f.Instance, f.Table, f.Executor = &x.Caller, x.Engine.Instance, x.Engine.Table, f
}

func (f *frame) nested() *frame {
	if f.child == nil {
		f.child = new(frame)
		f.child.init(f.x, f)
	}
	return f.child
}

// load makes the frame the running one, with a request.
func (f *frame) load(r *command.Request, reply *resp.Writer, places []store.Place) {
	f.Request, f.Args, f.Reply = *r, r.Args(), reply
	f.Tx, f.Tenant = f.x.tx.Tx, f.x.Tenant
	f.declared, f.scriptBegan = places, 0
	f.enter(places)
}

// enter tells the transaction whose lookups and changes come next.
func (f *frame) enter(places []store.Place) {
	access := f.Spec.Access()
	if f.x.NoTouch {
		access &^= store.Touches
	}
	f.Tx.Prepare(access, places)
	f.Tx.Label(f.Spec.Event)
	f.x.running = f
}

// invoke calls a handler whose locks are held. An error replaces its reply, unless the request startsOver.
func (f *frame) invoke(r *command.Request, reply *resp.Writer, places []store.Place) error {
	x, replyStart := f.x, reply.Len()
	f.load(r, reply, places)
	f.startMeter()
	// A script is shown before the commands that it runs, and EXEC after them.
	monitored := f.Tenant.Monitors.Any()
	if monitored && r.Spec.Is(command.RunsScript) {
		monitored = false
		f.showMonitors()
	}
	var err error
	spans := x.site.Spans
	switch {
	case spans:
		err = f.runSpanning()
	case f.Tenant.Keysets.HasConstraints() && r.Spec.Is(command.Write) && r.Spec.Scope <= command.ScopeWidening:
		err = f.runEnforced()
	default:
		err = r.Spec.Run(&f.Call)
	}
	if x.attempt.stopped {
		if r.Spec.Is(command.RunsScript) {
			f.noteInterruption()
		}
		x.running = f.parent
		return errStartOver
	}
	if f.Tenant.Keysets.HasPolicies() && !spans {
		f.applyPolicies(err == nil)
	}
	if monitored && !f.waited {
		f.showMonitors()
	}
	if x.tracker != nil && !spans {
		f.rememberKeys()
	}
	if err != nil {
		if f.parent == nil {
			replyStart = x.work.ReplyStart // the earlier replies may have left while the handler waited
		}
		x.retract(reply, replyStart)
		if !f.startsOver(err) {
			x.replyError(r.Spec, err, reply, failed)
		}
	}
	f.stopMeter()
	if f.timed && f.Tenant.HotKeys.IsOn() && !f.startsOver(err) {
		f.noteHotKeys(reply.Len() - replyStart)
	}
	return err
}

// startsOver reports whether a handler's error has its request run again, here or on another member, and so is no reply.
func (f *frame) startsOver(err error) bool {
	return err != nil && (err == errStartOver || err == tenant.ErrNotLeader && f.parent == nil)
}

// applyPolicies gives the keys that a command wrote or read the TTLs that their keysets ask for.
func (f *frame) applyPolicies(succeeded bool) {
	keysets := &f.Tenant.Keysets
	// A command that has blocked holds no locks by now, and came here when it was served.
	if f.Tx.Locked() == 0 || f.Tx.Store() != f.Tenant.Store {
		return
	}
	// Whether a script reads its keys is up to the commands that it runs.
	if succeeded && keysets.RenewsOnRead() && !f.Spec.Is(command.NoTouch|command.RunsScript) {
		for key, declared := range f.Spec.KeysIn(f.Args) {
			if declared.AccessIn(f.Args).Shows() {
				keysets.NoteRead(f.Tx, key)
			}
		}
	}
	keysets.ApplyPolicies(f.Tx)
}
