package engine

import (
	"cmp"
	"slices"
	"time"

	"gridis/command"
	"gridis/store"
	"gridis/store/alloc"
)

// Admit checks a request against its caller and its tenant: the rate, the login, the ACL, a pause, and trouble
// with the disk. It may wait. A request is admitted once on each member that it reaches.
func (x *Executor) Admit(r *Request) error {
	if r.Admitted {
		return nil
	}
	if x.Tenant.Throttle.Active() && x.LoggedIn && !x.tx.IsServers {
		if err := x.awaitTurn(); err != nil {
			return err
		}
	}
	if err := x.Permits(r.Request); err != nil {
		return err
	}
	if x.Tenant.Pause.Active() && (!x.tx.IsServers || r.Spec.Is(command.Write)) {
		// The user's rights may change during the pause.
		if err := cmp.Or(x.sitOutPause(r.Request), x.Permits(r.Request)); err != nil {
			return err
		}
	}
	if trouble := x.Engine.Trouble(); trouble != nil {
		if err := x.checkTrouble(r.Spec, trouble); err != nil {
			return err
		}
	}
	r.Admitted = true
	return nil
}

// checkCapacity checks a request against the member that is about to run it: a script that is holding up
// the tenant, and memory. It may evict, so it comes before the command takes its locks.
func (x *Executor) checkCapacity(s *command.Spec) error {
	if s.Is(command.AllowBusy) {
		return nil
	}
	if alloc.Exhausted() && x.FlagsOf(s)&command.DenyOOM != 0 {
		return errNoSystemMemory
	}
	if err := x.Tenant.Busy.Err(); err != nil || x.Tenant.MaxMemory() == 0 {
		return err
	}
	switch flags := x.FlagsOf(s); {
	case flags&command.DenyOOM != 0:
		x.full = false
		return x.tx.MakeRoom()
	case flags&command.RunsScript != 0:
		// Whether a script is refused depends on what it goes on to do.
		x.full = !s.Is(command.ReadOnly) && x.tx.MakeRoom() != nil
	case len(s.Keys) > 0 || s.Scope != command.ScopeKeys:
		x.tx.Trim()
	}
	return nil
}

// awaitTurn holds a command back for as long as its tenant's MAXOPS asks. Replies and pushes leave meanwhile.
func (x *Executor) awaitTurn() error {
	const nap = 100 * time.Millisecond // so that a connection that is closed is soon let go
	wait := x.Tenant.Throttle.Reserve()
	if wait > 0 {
		x.settleMeter()
	}
	for ; wait > 0 && !x.Closing; wait -= nap {
		x.host.Suspend(false)
		x.Sleep(min(wait, nap))
	}
	return x.errIfClosing()
}

func (x *Executor) errIfClosing() error {
	if x.Closing {
		return command.ErrNoReply
	}
	return nil
}

func (x *Executor) sitOutPause(r command.Request) error {
	pause := &x.Tenant.Pause
	writes := x.mayWrite(r) || r.Spec.Is(command.RunsQueue) && x.Multi != nil && slices.ContainsFunc(x.Multi.Queue, x.mayWrite)
	for over := pause.Holds(writes); over != nil && !x.Closing; over = pause.Holds(writes) {
		x.Park(func() {
			select {
			case <-over:
			case <-x.gone:
				x.Closing = true
			}
		})
	}
	return x.errIfClosing()
}

// mayWrite reports whether CLIENT PAUSE WRITE holds a request back.
func (x *Executor) mayWrite(r command.Request) bool {
	onlyReads := false
	if r.Spec.OnlyReads != nil {
		// While a script holds up the tenant there is no telling, so the request counts as a write.
		_ = x.tx.Run(store.AllShards, func() { onlyReads = r.Spec.OnlyReads(x.Tenant, r.Args()) })
	}
	return r.Spec.Is(command.Write|command.MayReplicate) && !onlyReads
}
