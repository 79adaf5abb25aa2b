package engine

import (
	"cmp"
	"errors"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// ErrTimedOut ends a blocked command as if its time were up.
const ErrTimedOut resp.Error = "ERR timed out"

// errDenied ends a blocked command whose user has lost the right to it. Its own goroutine then logs the denial.
var errDenied = errors.New("denied")

// Block implements command.Executor.
func (f *frame) Block(w command.Wait) error {
	if f.share != nil {
		f.share.Wait = &w
	}
	if f.Nested() || f.share != nil {
		w.TimedOut()
		return nil
	}
	x, reply := f.x, f.Reply
	f.holdWhileBlocked(w.Keys)
	b := f.newBlocked(w, f.beginWaiting())
	b.waiter = tenant.Waiter{Kind: w.Kind, AnyChange: w.AnyChange, Shards: f.KeyShards(), Keys: f.Request, Retry: b.retry}
	if w.Taker != nil && f.Tenant.Keysets.Constrains(w.Taker.Pattern) || f.MayBreakConstraint(f.Tenant) {
		b.waiter.Shards = store.AllShards
	}
	if f.enforced { // nothing has been changed, and each retry has a savepoint of its own
		x.tx.Release()
		defer x.tx.Savepoint()
	}
	// A retry has a reply of its own, because ours is still in use when the locks go.
	b.reply = resp.Writer{Protocol: reply.Protocol, Owner: b}
	f.Reply = &b.reply
	x.commit()
	b.enqueue()
	x.tx.Unlock()

	err := b.park()
	f.Tx, f.Reply = x.tx.Tx, reply
	f.Shows(b.commit)
	reply.Raw(b.reply.Bytes())
	switch err {
	case ErrTimedOut:
		w.TimedOut()
		return nil
	case errDenied:
		return x.deny(b.denial, f.Spec, nil)
	}
	return err
}

// Retried implements command.Executor.
func (f *frame) Retried() bool { return f.share != nil && f.share.Retried }

// beginWaiting shows a command that is about to block to monitors, and returns the time that it has taken so far.
func (f *frame) beginWaiting() time.Duration {
	if f.Tenant.Monitors.Any() {
		f.showMonitors()
	}
	return f.suspendMeter()
}

// blocked is a command that waits. Exactly one goroutine ends the wait: one
// that retries it with success, or one that cancels it.
type blocked struct {
	frame   *frame // the next command's, once the wait has ended
	waiters *tenant.Waiters
	wait    command.Wait
	waiter  tenant.Waiter
	reply   resp.Writer
	commit  *store.Commit
	denial  acl.Denial
	took    time.Duration // in running, not in waiting
	outcome chan error
	ended   bool
}

func (f *frame) newBlocked(w command.Wait, took time.Duration) *blocked {
	return &blocked{frame: f, waiters: &f.Tenant.Waiters, wait: w, took: took, outcome: make(chan error, 1)}
}

// enqueue makes the command count as blocked and lets it be unblocked, both at once.
func (b *blocked) enqueue() {
	x := b.frame.x
	x.blocking.Lock()
	defer x.blocking.Unlock()
	x.blocking.unblock = b.cancel
	b.waiter.RequireLeader, b.waiter.Abort = x.tx.RequireLeader, func() { b.cancel(tenant.ErrNotLeader) }
	if b.wait.Taker != nil {
		b.wait.Keys = [][]byte{[]byte(tenant.TakerKey)}
		x.Tenant.Takers.Block(b.wait.Taker, &b.waiter)
	}
	b.waiters.Add(&b.waiter, x.tx.DB(), b.wait.Keys)
}

// retry runs on the goroutine, and in the transaction, of whoever has made a key ready.
func (b *blocked) retry(tx *tenant.Tx) (finished bool) {
	f, began := b.frame, time.Now()
	if f.Abandoned() {
		return false
	}
	access := store.Touches
	if f.x.NoTouch {
		access = 0
	}
	f.Tx = tx.Tx
	tx.Prepare(access, nil)
	tx.Label(f.Spec.Event)
	done, err := b.try()
	if f.Tenant.Keysets.HasPolicies() {
		f.applyPolicies(done && err == nil)
	}
	tracked := done && f.x.tracker != nil
	if tracked {
		f.x.Conn.HoldPushes() // so that invalidations follow the reply
	}
	b.commit = tx.Commit()
	if tracked {
		f.rememberKeys()
	}
	b.took += time.Since(began)
	if !done && err == nil {
		return false
	}
	b.end(err)
	return true
}

// Spill implements resp.Owner.
func (*blocked) Spill(*resp.Writer) bool { return false }

// Grow implements resp.Owner. One write can wake many readers, so those that hold the most are closed, and then not served.
func (b *blocked) Grow(_ *resp.Writer, capacity int) {
	buffers := &b.frame.x.Buffers
	buffers.Set(tenant.Working, 2*capacity) // it will be copied
	buffers.Settle()
}

func (b *blocked) try() (done bool, err error) {
	f := b.frame
	var denied bool
	if b.denial, denied = command.Deny(f.x.ACLUser(), f.Request); denied {
		return false, errDenied
	}
	if f.x.Refuses(f.Spec) {
		return false, command.ErrReadOnly
	}
	mark := f.Tx.Mark()
	defer func() {
		if cause := recover(); cause != nil {
			// The transaction was not prepared as a write, so Abort would take its changes for expiries.
			if f.Tx.Changed(mark) {
				panic(cause)
			}
			err = abort(f.Tx, cause)
		}
	}()
	err = f.Enforced(func() (err error) {
		done, err = b.wait.Try()
		return err
	})
	return done, err
}

func (b *blocked) cancel(reason error) bool {
	won := b.waiters.Cancel(&b.waiter)
	if won {
		b.end(reason)
	}
	return won
}

// end counts the command here, so that whoever has woken it finds it in INFO and SLOWLOG.
func (b *blocked) end(err error) {
	f := b.frame
	f.Tenant.Stats.Update(0, func(totals *tenant.Totals) { tallies{{f.Spec, 1}}.addTo(totals, time.Now().UnixMilli(), b.took) })
	f.noteDuration(b.took)
	b.ended = true
	b.outcome <- err
}

// park waits until the command has been served, or gives up.
func (b *blocked) park() (err error) {
	x := b.frame.x
	if b.wait.Timeout > 0 {
		b.waiters.Timed.Add(1)
		defer b.waiters.Timed.Add(-1)
	}
	x.Park(func() {
		for timeout := b.wait.Timeout; ; timeout = 10 * time.Millisecond {
			var expired <-chan time.Time
			if timeout > 0 {
				expired = time.After(timeout)
			}
			select {
			case err = <-b.outcome:
				return
			case <-expired:
				if b.waiters.MayBeDue(&b.waiter) {
					continue // the write that it waits for may have been answered, so it cannot say that none came
				}
				b.cancel(ErrTimedOut)
			case <-x.gone:
				b.cancel(command.ErrNoReply)
				x.Closing = true
			}
			err = <-b.outcome
			return
		}
	})
	// Cancel also waits for a retry that has yet to return.
	b.waiters.Cancel(&b.waiter)
	x.SetUnblock(nil)
	return err
}

// SetUnblock says how the command that is blocked can be ended, or with nil that none is blocked.
func (x *Executor) SetUnblock(unblock func(reason error) bool) {
	x.blocking.Lock()
	defer x.blocking.Unlock()
	x.blocking.unblock = unblock
}

// Unblocker returns what ends the command that is blocked now, or nil. Any goroutine may call it.
func (x *Executor) Unblocker() func(reason error) bool {
	x.blocking.Lock()
	defer x.blocking.Unlock()
	return x.blocking.unblock
}

// Unblock ends the caller's blocked command with an error, or with nil as if it
// had timed out, and reports whether there was one. Any goroutine may call it.
func (x *Executor) Unblock(reason error) bool {
	unblock := x.Unblocker()
	return unblock != nil && unblock(cmp.Or[error](reason, ErrTimedOut))
}
