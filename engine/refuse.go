package engine

import (
	"errors"
	"strings"

	"gridis/command"
	"gridis/resp"
	"gridis/scripting"
	"gridis/tenant"
)

// An outcome is how a command that is answered with an error counts in the statistics.
type outcome bool

const (
	rejected outcome = false // it did not run
	failed   outcome = true
)

// Refuse answers a request that did not run, and spoils the MULTI that it was part of. s is nil if the command is unknown.
func (x *Executor) Refuse(s *command.Spec, err error) {
	switch {
	case x.Multi == nil:
	case s == nil || !s.Is(command.RunsQueue):
		x.Multi.Refuse()
	default:
		x.EndMulti()
		// Clients act on the codes of a cluster's errors.
		if err != command.ErrNoReply && err != command.ErrClusterDown && err != command.ErrCrossSlot {
			err = discardedBecause(err)
		}
	}
	x.replyError(s, err, &x.work.Reply, rejected)
}

func discardedBecause(err error) error {
	return resp.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(string(command.ReplyFor(err)), "ERR "))
}

// Fail replaces the reply of a command that has run by an error. s is nil for a fault in the protocol.
func (x *Executor) Fail(s *command.Spec, err error) {
	x.retract(&x.work.Reply, x.work.ReplyStart)
	x.replyError(s, err, &x.work.Reply, failed)
}

func (x *Executor) replyError(s *command.Spec, err error, reply *resp.Writer, o outcome) {
	if errors.Is(err, command.ErrNoReply) {
		return
	}
	text := command.ReplyFor(err)
	reply.Error(string(text))
	_, counted := errors.AsType[scripting.Relayed](err)
	x.updateStats(func(totals *tenant.Totals) {
		if !counted {
			totals.CountError(text.Code())
		}
		switch {
		case s == nil:
		case o == failed:
			totals.Command(s.ID()).Failed++
		default:
			totals.Command(s.ID()).Rejected++
		}
	})
}

// CountForwarded counts a command that another member has run and answered, since this one was asked.
func (x *Executor) CountForwarded(s *command.Spec, reply []byte) {
	x.work.meter.count(s)
	if err := resp.ErrorIn(reply); err != "" {
		x.updateStats(func(totals *tenant.Totals) {
			totals.CountError(err.Code())
			totals.Command(s.ID()).Failed++
		})
	}
}
