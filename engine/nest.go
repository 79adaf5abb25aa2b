package engine

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// This file is the transactions that a handler asks for: its own, and the commands that it runs within one.

const errOutOfReach resp.Error = "ERR this command needs keys beyond those that its caller has locked"

// Nested implements command.Executor.
func (f *frame) Nested() bool {
	if f.share != nil {
		return f.share.Nested
	}
	return f.parent != nil
}

// Locked implements command.Executor.
func (f *frame) Locked(shards store.Shards, work func() error) error {
	x := f.x
	if f.Spec.Is(command.RunsQueue) {
		work = x.unlessQueueIsRefused(work)
	}
	switch {
	case f.share != nil: // it holds those of the shards that are its concern
		return work()
	case x.attempt.across:
		if err := x.Router.Latch(shards); err != nil {
			return err
		}
		return work()
	case x.site.Spans:
		return x.coordinate(x.needOfQueue(), work)
	case f.Nested() && !x.tx.Locked().Covers(shards):
		return errOutOfReach
	case f.Nested():
		return work()
	}
	var keyed subject
	if f.Spec.Is(command.RunsQueue) {
		keyed = queueKeys{x}
	}
	return f.transact(shards, keyed, 0, work)
}

// admitAgain repeats, before each of a command's transactions, the checks whose outcome may have changed.
func (f *frame) admitAgain() error {
	if f.x.Refuses(f.Spec) { // a write of many transactions may have begun before its tenant became a copy
		return command.ErrReadOnly
	}
	if f.Spec.Is(command.DenyOOM) && f.Tenant.MaxMemory() != 0 {
		return f.x.tx.MakeRoom()
	}
	return nil
}

// transact is a transaction of the frame's own. It may have more reasons to start again than its Spec gives.
func (f *frame) transact(shards store.Shards, keyed subject, reasons retries, work func() error) error {
	x := f.x
	if err := f.admitAgain(); err != nil {
		return err
	}
	return x.transact(shards, keyed, reasons|x.retriesOf(&f.Request, f.Spec.Scope != command.ScopeShards), func() error {
		err := work()
		if x.tracker != nil {
			f.rememberKeys() // before another client can change them
		}
		return err
	})
}

// Writing implements command.Executor.
func (f *frame) Writing(shards store.Shards, work func() error) error {
	x, invokes := f.x, f.Spec.Is(command.Invokes)
	enforced := func() error { return f.Enforced(work) }
	switch {
	case f.share != nil || f.Nested() || !invokes && !f.Tenant.Keysets.HasConstraints():
		return f.Locked(shards, enforced)
	case !invokes || !f.Tenant.Store.Spans(store.AllShards):
		return f.transact(shards, nil, widens, enforced)
	}
	// A processor may go on to any partition.
	if err := f.admitAgain(); err != nil {
		return err
	}
	return x.spanning(Need{Footprint: fence.Footprint{Whole: shards}, Writes: true}, func() error {
		if !x.tx.RequireLeader.Covers(shards) {
			return tenant.ErrNotLeader
		}
		return enforced()
	})
}

// Peek implements command.Executor.
func (f *frame) Peek(key []byte, contents bool, work func(*store.Entry)) error {
	x := f.x
	if x.site.Spans {
		return x.Router.Peek(f.Request, key, contents, work)
	}
	if err := x.widen(store.ShardOf(key)); err != nil {
		return err
	}
	e := f.Tx.Peek(f.Tx.DB(), key)
	work(&e)
	return nil
}

// queueKeys is the subject of an EXEC.
type queueKeys struct{ x *Executor }

func (queueKeys) OnlyReads() bool { return false }

func (q queueKeys) MayBreakConstraint(t *tenant.Tenant) bool { return q.x.Multi.MayBreakConstraint(t) }

func (q queueKeys) Footprint() fence.Footprint {
	if !q.x.Multi.NamesItsKeys() {
		return fence.Footprint{Whole: q.x.tx.Locked() & q.x.tx.RequireLeader}
	}
	f := q.x.Multi.Footprint()
	f.Add(q.x.Watcher.Footprint())
	return f
}

// Run implements command.Executor.
func (f *frame) Run(r command.Request, reply *resp.Writer) error {
	x, child := f.x, f.nested()
	if x.attempt.stopped {
		return errStartOver
	}
	child.places = child.places[:0]
	err := f.admitNested(r, x.place(&child.places, &r, f.declared))
	switch {
	case err == errStartOver:
		return err
	case err != nil:
		x.replyError(r.Spec, err, reply, rejected)
		return err
	}
	borrowed := f.Tx.Borrowed()
	if f.Spec.Is(command.RunsQueue) && !x.attempt.open && !x.attempt.across && x.Tenant.MaxMemory() != 0 {
		err = child.invokeGuarded(r, reply)
	} else {
		err = child.invoke(&r, reply, child.places)
	}
	f.Tx.Repay(borrowed)
	clear(child.places) // they point into the request
	f.enter(f.declared)
	f.Tx.Heed() // the command may have turned on tracking or notifications
	return err
}

// invokeGuarded is for a command of an EXEC that cannot be undone as a whole. If it is refused memory, that is its own error.
func (f *frame) invokeGuarded(r command.Request, reply *resp.Writer) (err error) {
	replyStart := reply.Len()
	failure := f.x.guard(f.x.mayOutgrow(&r) && !r.Spec.Is(command.Irreversible), func() error {
		err = f.invoke(&r, reply, f.places)
		return nil
	})
	if failure == nil {
		return err
	}
	f.x.retract(reply, replyStart)
	f.x.replyError(r.Spec, failure, reply, rejected)
	return failure
}

// admitNested checks a request that is to run in this frame's transaction, and sees that its shards are locked.
func (f *frame) admitNested(r command.Request, keyShards store.Shards) error {
	x := f.x
	if err := x.Permits(r); err != nil {
		return err
	}
	if err := x.checkTrouble(r.Spec, x.troubleOfTransaction()); err != nil {
		return err
	}
	if x.site.Spans {
		return nil // its locks are taken where it runs
	}
	if err := x.site.reaches(r); err != nil {
		return err
	}
	if r.Spec.Scope > command.ScopeWidening || x.attempt.open && r.Spec.Is(command.Irreversible) {
		keyShards = store.AllShards
	}
	f.strayed = f.strayed || x.attempt.declared != 0 && !x.attempt.declared.Covers(keyShards)
	return x.widen(keyShards)
}

// Precheck implements command.Executor.
func (f *frame) Precheck(r command.Request) error {
	if r.Spec.Precheck == nil || !f.Coordinates() {
		return nil
	}
	own, args := f.Request, f.Args
	defer func() { f.Request, f.Args = own, args }()
	f.Request, f.Args = r, r.Args()
	return r.Spec.Precheck(&f.Call)
}

// Reject implements command.Executor.
func (f *frame) Reject(s *command.Spec, err error) { f.x.replyError(s, err, f.Reply, rejected) }

// Visit implements command.Executor.
func (f *frame) Visit(t *tenant.Tenant, work func(*store.Tx) error) error {
	tx := t.NewTx(txPacer{f.x})
	tx.RequireLeader = 0
	if err := tx.Lock(store.AllShards); err != nil {
		return err
	}
	defer tx.Unlock()
	err := work(tx.Tx)
	f.Shows(tx.Commit())
	return err
}

// Shows implements command.Executor.
func (f *frame) Shows(commit *store.Commit) { f.x.Await(commit) }

// EndMulti implements command.Executor.
func (f *frame) EndMulti() { f.x.EndMulti() }

// Unwatch implements command.Executor. Within an EXEC the watch must last, since that may have to start again.
func (f *frame) Unwatch() {
	if !f.Nested() {
		f.x.Unwatch()
	}
}
