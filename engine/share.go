package engine

import (
	"errors"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// Share is one member's part of a command, in a transaction that may span partitions.
type Share struct {
	command.Request
	// Shards is those that it concerns, which the transaction has locked.
	Shards store.Shards
	Reply  *resp.Writer
	// Nested and Retried are as the command's handler is to be told.
	Nested, Retried bool
	// HasCopies says that the command has its other keys at hand too: see store.Tx.WithCopies.
	HasCopies bool

	// Wait is set by a command that would block, which has replied as if it had timed out.
	Wait *command.Wait
	// Pinned, if set, is the words with which it must try again.
	Pinned [][]byte
}

// RunShare calls work as it would the share's handler, and returns its error as failure. The coordinator
// admits and counts the command. After a Refusal, the whole transaction must be undone.
func (x *Executor) RunShare(s *Share, work func(*command.Call) error) (refusal *Refusal, failure error) {
	parent, site, outer, f := x.running, x.site, x.attempt, &x.top
	if parent != nil {
		f = parent.nested()
	}
	unhide := x.tx.Only(s.Shards)
	defer func() {
		unhide()
		x.running, x.site, x.attempt, f.share = parent, site, outer, nil
		if parent != nil {
			parent.enter(parent.declared)
		}
	}()
	x.site, x.attempt = Site{Serves: s.Shards, Slot: AnySlot, Partial: !s.HasCopies}, attempt{across: true}
	s.Reply.Owner = command.Borrower{Tx: x.tx.Tx}
	f.load(&s.Request, s.Reply, nil)
	f.share, f.timed, f.waited = s, false, false
	if err := x.checkTrouble(s.Spec, x.Engine.Trouble()); err != nil {
		return &Refusal{Reply: command.ReplyFor(err)}, nil
	}
	failure = x.guard(false, func() error {
		err := work(&f.Call)
		if f.Tenant.Keysets.HasPolicies() {
			f.applyPolicies(err == nil)
		}
		if x.tracker != nil {
			f.rememberKeys()
		}
		return err
	})
	if !x.attempt.stopped {
		return nil, failure
	}
	r, _ := errors.AsType[Refusal](x.attempt.refusal)
	r.Reply = command.ReplyFor(x.attempt.refusal)
	return &r, nil
}
