package command

import (
	"cmp"
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Wait describes a blocking command.
type Wait struct {
	Keys [][]byte
	// Kind is what one of the keys must come to hold.
	Kind store.Kind
	// AnyChange tries again on any change to the keys, even their deletion.
	AnyChange bool
	Timeout   time.Duration // 0 is for ever
	// Try does the command and replies, or reports false and does neither. It
	// may run on another goroutine, and must take Tx and Reply from the Call each time.
	Try func() (done bool, err error)
	// TimedOut writes the reply for having waited in vain.
	TimedOut func()
}

// Await tries a command, and if need be blocks until it can be done.
func (c *Call) Await(w Wait) error {
	if done, err := w.Try(); done || err != nil {
		return err
	}
	return c.Block(w)
}

// Block is Await for a command that has made its first try, which spares it the
// cost of a Wait when that succeeds. Waiters are served in the order in which
// they came. A nested command times out at once.
func (c *Call) Block(w Wait) error {
	if c.Nested() {
		w.TimedOut()
		return nil
	}
	cl, reply := c.Client, c.Reply
	if c.Tenant.Monitors.Any() {
		c.showMonitors()
	}
	b := newBlocked(c, w, cl.suspendMeter(c))
	b.waiter = tenant.Waiter{Kind: w.Kind, AnyChange: w.AnyChange, Retry: b.retry}
	// A retry has a reply of its own, because ours is still in use when the locks go.
	b.reply.Protocol = reply.Protocol
	c.Reply = &b.reply
	cl.commit()
	b.enqueue()
	cl.tx.Unlock()

	err := b.park()
	c.Tx, c.Reply, c.replyStart = cl.tx.Tx, reply, 0
	cl.awaited = cl.awaited.Later(b.commit)
	if reply.Raw(b.reply.Bytes()); err == errTimedOut {
		w.TimedOut()
		return nil
	}
	return err
}

const errTimedOut resp.Error = "ERR timed out"

// blocked is a command that waits. Exactly one goroutine ends the wait: one
// that retries it with success, or one that cancels it.
type blocked struct {
	call    *Call // the next command's, once the wait has ended
	waiters *tenant.Waiters
	wait    Wait
	waiter  tenant.Waiter
	reply   resp.Writer
	commit  *store.Commit
	took    time.Duration // in running, not in waiting
	outcome chan error
}

func newBlocked(c *Call, w Wait, took time.Duration) *blocked {
	return &blocked{call: c, waiters: &c.Tenant.Waiters, wait: w, took: took, outcome: make(chan error, 1)}
}

// enqueue makes the command count as blocked and lets it be unblocked, both at once.
func (b *blocked) enqueue() {
	cl := b.call.Client
	cl.published.Lock()
	defer cl.published.Unlock()
	cl.published.unblock = b.cancel
	b.waiter.Serves, b.waiter.TurnAway = cl.tx.Serves, func() { b.cancel(tenant.ErrStandby) }
	b.waiters.Add(&b.waiter, cl.tx.DB(), b.wait.Keys)
}

func (b *blocked) retry(tx *tenant.Tx) bool {
	c, began := b.call, time.Now()
	if c.Abandoned() {
		return false
	}
	access := store.Touches
	if c.Client.NoTouch {
		access = 0
	}
	c.Tx = tx.Tx
	tx.Prepare(access, nil)
	tx.Label(c.Spec.Event)
	// The user may have lost the right to the command while it waited.
	done, err := false, c.stillPermits()
	if err == nil {
		done, err = b.wait.Try()
	}
	if c.Tenant.Keysets.HasPolicies() {
		c.applyPolicies(done && err == nil)
	}
	tracked := done && c.Client.tracking != nil
	if tracked {
		c.Client.outbox.begin() // so that invalidations follow the reply
	}
	if b.commit = tx.Commit(); tracked {
		c.rememberKeys()
	}
	if b.took += time.Since(began); !done && err == nil {
		return false
	}
	b.end(err)
	return true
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
	b.call.countTimed(0, time.Now().UnixMilli(), b.took)
	b.outcome <- err
}

// park waits until the command has been served, or gives up.
func (b *blocked) park() (err error) {
	cl := b.call.Client
	var expired <-chan time.Time
	if b.wait.Timeout > 0 {
		timer := time.NewTimer(b.wait.Timeout)
		defer timer.Stop()
		expired = timer.C
	}
	cl.whileParked(func() {
		select {
		case err = <-b.outcome:
			return
		case <-expired:
			b.cancel(errTimedOut)
		case <-cl.gone:
			b.cancel(errSilent)
			cl.closing = true
		}
		err = <-b.outcome
	})
	// Cancel also waits for a retry that has yet to return.
	b.waiters.Cancel(&b.waiter)
	cl.setUnblock(nil)
	return err
}

func (cl *Client) setUnblock(unblock func(error) bool) {
	cl.published.Lock()
	defer cl.published.Unlock()
	cl.published.unblock = unblock
}

// Unblock ends the client's wait for keys with an error, or with nil as if it
// had timed out, and reports whether it was waiting. Any goroutine may call it.
func (cl *Client) Unblock(reason error) bool {
	unblock := cl.unblocker()
	return unblock != nil && unblock(cmp.Or[error](reason, errTimedOut))
}

func (cl *Client) unblocker() func(error) bool {
	cl.published.Lock()
	defer cl.published.Unlock()
	return cl.published.unblock
}
