package engine

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Submit answers a request, wherever it has to run.
func (x *Executor) Submit(r *Request) {
	if w := x.work; w.Next < len(w.Batch) {
		x.Tenant.Store.PrefetchLock(w.Batch[w.Next].KeyShards)
	}
	var err error
	if r.Spec.Clears != nil {
		err = x.dropSearchIndexes(r)
	}
	if err == nil {
		err = x.Router.Route(r)
	}
	if err != nil {
		x.Refuse(r.Spec, err)
	}
}

// Execute runs a request on this member: it admits, locks, calls the handler and commits.
// It returns an error only if it has not replied. After tenant.ErrNotLeader the request has not run.
func (x *Executor) Execute(r *Request, site *Site) error {
	if err := x.Admit(r); err != nil {
		return err
	}
	x.settleAt(site)
	if err := x.checkCapacity(r.Spec); err != nil {
		return err
	}
	var reasons retries
	// Most commands never start again, and are spared the call.
	if s := r.Spec; s.Is(command.Widens|command.RunsQueue) || s.Is(command.DenyOOM|command.Amplifies) && x.Tenant.MaxMemory() != 0 {
		reasons = x.retriesOf(&r.Request, s.Scope <= command.ScopeTenant && !site.Spans)
	}
	var keyed subject
	if r.Spec.NamesItsKeys() {
		keyed = r
	}
	err := x.transact(site.locksOf(r), keyed, reasons, func() error {
		if err := x.top.invoke(&r.Request, &x.work.Reply, r.Places); x.top.startsOver(err) {
			return err
		}
		return nil // any other error is the reply
	})
	if err == tenant.ErrNotLeader {
		x.awaited = nil
	}
	return err
}

// ExecutePart is Execute for this member's part of a command whose handler runs on another. The part takes its own locks.
func (x *Executor) ExecutePart(r *Request, site Site, part func(*command.Call) error) error {
	if err := x.Admit(r); err != nil {
		return err
	}
	x.settleAt(&site)
	return x.transact(0, nil, 0, func() error {
		x.top.load(&r.Request, &x.work.Reply, nil)
		x.top.timed, x.top.waited = true, false // the member that runs the handler counts the command
		defer func() { x.running = nil }()
		return part(&x.top.Call)
	})
}

// ExecuteOnCopy runs a read that has been admitted on a copy of its entry, which is in a transaction of another store.
func (x *Executor) ExecuteOnCopy(r *Request, copied *tenant.Tx) {
	own := x.tx
	x.tx, x.site = copied, Site{}
	defer func() { x.tx = own }()
	_ = x.top.invoke(&r.Request, &x.work.Reply, r.Places) // the error is in the reply
}

func (x *Executor) settleAt(site *Site) {
	x.site, x.tx.RequireLeader, x.tx.OnePartition = *site, site.Serves, site.OnePartition
}

// retries is the reasons for which a transaction may have to be undone after its first change, and start again.
type retries uint8

const (
	widens retries = 1 << iota
	outgrows
)

// retriesOf is for the transaction of a request's handler. If that does not run under locks, it makes its own by Locked.
func (x *Executor) retriesOf(r *command.Request, underLocks bool) (reasons retries) {
	if underLocks && x.FlagsOf(r.Spec)&command.Widens != 0 {
		reasons |= widens
	}
	if underLocks && x.mayOutgrow(r) {
		reasons |= outgrows
	}
	return reasons
}

// transact runs work as one transaction: lock, run, commit, unlock. It may have to run work more than once.
func (x *Executor) transact(shards store.Shards, keyed subject, reasons retries, work func() error) (err error) {
	for tries := 1; ; tries++ {
		x.trouble.known = false
		if reasons != 0 {
			err = x.transactUndoably(shards, keyed, reasons, work)
		} else if err = x.lock(shards, keyed); err == nil {
			// A timer's command is stored, so a panic that could not be undone would end the process at every run.
			err = x.guard(x.Timer != nil && shards != 0, work)
			x.commit()
			x.tx.Unlock()
		}
		if err == nil || !aborted(err) {
			return err
		}
		x.retract(&x.work.Reply, x.work.ReplyStart)
		if !x.makeRoom(err, tries) {
			return command.ReplyFor(err)
		}
	}
}

// Transact runs a router's own work on a request's keys, as a transaction that the reply waits for.
func (x *Executor) Transact(r *Request, work func(*store.Tx)) error {
	x.settleAt(&Site{Serves: r.KeyShards, Slot: AnySlot})
	return x.transact(r.KeyShards, r, 0, func() error {
		work(x.tx.Tx)
		return nil
	})
}

// NewTx returns a transaction of another store, which waits and paces itself as the caller's own do.
func (x *Executor) NewTx(s *store.Store) *store.Tx { return s.NewTx(txPacer{x}) }

// Tx is the caller's own, for a router that takes locks on its behalf.
func (x *Executor) Tx() *tenant.Tx { return x.tx }

// Reply is where the innermost of the running commands replies.
func (x *Executor) Reply() *resp.Writer { return x.running.Reply }

// Changes counts what the caller's transactions have changed so far.
func (x *Executor) Changes() uint64 { return x.tx.Mark() }

// commit ends the transaction, and makes the reply being written wait for it.
func (x *Executor) commit() { x.Await(x.tx.Commit()) }

// Await makes the reply being written wait for a commit.
func (x *Executor) Await(commit *store.Commit) { x.awaited = x.awaited.Later(commit) }

// Awaited is the commit that must succeed before the reply being written may leave.
func (x *Executor) Awaited() *store.Commit { return x.awaited }

// Finish ends a request, and returns the commit that must succeed before its reply may leave.
func (x *Executor) Finish() *store.Commit {
	x.pinned, x.streamed, x.scattered, x.crossed = nil, false, false, 0
	x.tx.Repay(0)
	if x.caching > 0 && x.Multi == nil {
		x.caching--
	}
	awaited := x.awaited
	x.awaited = nil
	return awaited
}

// Pinned is the words with which the request under way, if it has blocked, must start again elsewhere. It is nil if they are its own.
func (x *Executor) Pinned() [][]byte { return x.pinned }
