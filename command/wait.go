package command

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// host is the one place where a client waits or runs long. It implements store.Host.
type host struct{ *Client }

func (h host) Now() int64 { return h.work.meter.unixMilli }

func (h host) HandOver() {
	h.timeRunningCalls()
	if !h.handedOver {
		h.handedOver = true
		h.transport.HandOver()
	}
}

// Pace hands over after a millisecond, and yields after each one more.
func (h host) Pace() {
	h.timeRunningCalls()
	m := &h.work.meter
	if now := m.read(); now-m.paced >= time.Millisecond {
		m.paced = now
		h.HandOver()
		runtime.Gosched()
	}
}

// Sleep waits, holding no lock, and reports false if the connection is closing.
func (cl *Client) Sleep(d time.Duration) bool {
	host{cl}.HandOver()
	time.Sleep(d)
	cl.skipMeter()
	return cl.outbox.begin()
}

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
	served := make(chan error, 1)
	var commit *store.Commit
	waiter := &tenant.Waiter{Kind: w.Kind, AnyChange: w.AnyChange, Retry: func(tx *tenant.Tx) bool {
		if c.Abandoned() {
			return false
		}
		if err := c.stillPermits(); err != nil {
			served <- err
			return true
		}
		c.Tx = tx.Tx
		tx.Prepare(store.Touches, nil)
		tx.Label(c.Spec.Event)
		done, err := w.Try()
		if c.Tenant.Keysets.HasPolicies() {
			c.applyPolicies(done && err == nil)
		}
		if commit = tx.Commit(); !done && err == nil {
			return false
		}
		served <- err
		return true
	}}

	// Retry has a reply of its own, because ours is still in use when the locks go.
	retried := &resp.Writer{Protocol: reply.Protocol}
	c.Reply = retried
	cl.commit()
	cl.tenant.Waiters.Add(waiter, cl.tx.DB(), w.Keys)
	cl.tx.Unlock()

	err := cl.park(waiter, served, w.Timeout)
	c.Tx, c.Reply, c.replyStart = cl.tx.Tx, reply, 0
	cl.awaited = cl.awaited.Later(commit)
	if reply.Raw(retried.Bytes()); err == errTimedOut {
		w.TimedOut()
		return nil
	}
	return err
}

const errTimedOut resp.Error = "ERR timed out"

// park waits until a command has been served, or gives up.
func (cl *Client) park(waiter *tenant.Waiter, outcome chan error, timeout time.Duration) (err error) {
	waiters := &cl.tenant.Waiters
	cl.setUnblock(func(reason error) bool {
		won := waiters.Cancel(waiter)
		if won {
			outcome <- reason
		}
		return won
	})
	var expired <-chan time.Time
	if timeout > 0 {
		timer := time.NewTimer(timeout)
		defer timer.Stop()
		expired = timer.C
	}
	cl.whileParked(func() {
		select {
		case err = <-outcome:
			return
		case <-expired:
			cl.Unblock(nil)
		case <-cl.gone:
			cl.Unblock(errSilent)
			cl.closing = true
		}
		err = <-outcome
	})
	cl.setUnblock(nil)
	// Cancel also waits for a Retry that has yet to return.
	waiters.Cancel(waiter)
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
	cl.published.Lock()
	unblock := cl.published.unblock
	cl.published.Unlock()
	return unblock != nil && unblock(cmp.Or[error](reason, errTimedOut))
}

// whileParked sends the earlier replies, and lets pushes through, for as long as wait takes.
func (cl *Client) whileParked(wait func()) {
	host{cl}.HandOver()
	cl.settleMeter()
	cl.parked = true
	cl.flush(true)
	wait()
	cl.parked = false
	cl.outbox.begin()
	cl.skipMeter()
}

func (cl *Client) sitOutPause(s *Spec) error {
	writes := func(r Request) bool { return r.Spec.Is(Write | MayReplicate) }
	held := writes(Request{Spec: s}) || s.id == "exec" && cl.Multi != nil && slices.ContainsFunc(cl.Multi.Queue, writes)
	for over := cl.tenant.Pause.Holds(held); over != nil; over = cl.tenant.Pause.Holds(held) {
		cl.whileParked(func() {
			select {
			case <-over:
			case <-cl.gone:
				cl.closing = true
			}
		})
		if cl.closing {
			return errSilent
		}
	}
	return nil
}
