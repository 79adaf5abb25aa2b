package command

import (
	"errors"
	"strings"

	"gridis/resp"
	"gridis/scripting"
	"gridis/tenant"
)

// errSilent ends a command with no reply, on a connection that is closing.
var errSilent = errors.New("no reply")

// refuse answers a request that did not run, and spoils the MULTI that it was part of.
func (cl *Client) refuse(s *Spec, err error) {
	if s != nil && s.id == "exec" && cl.Multi != nil {
		// Clients act on the codes of a cluster's errors.
		if cl.EndMulti(); err != errSilent && err != ErrClusterDown && err != ErrCrossSlot {
			err = resp.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(string(ReplyFor(err)), "ERR "))
		}
	} else if cl.Multi != nil {
		cl.Multi.Refused, cl.Multi.Queue = true, nil
	}
	cl.reject(s, err, &cl.work.reply)
}

func (cl *Client) reject(s *Spec, err error, reply *resp.Writer) {
	cl.replyError(s, err, reply, func(stats *tenant.CommandStats) { stats.Rejected++ })
}

func (cl *Client) fail(s *Spec, err error, reply *resp.Writer) {
	cl.replyError(s, err, reply, func(stats *tenant.CommandStats) { stats.Failed++ })
}

func (cl *Client) replyError(s *Spec, err error, reply *resp.Writer, count func(*tenant.CommandStats)) {
	if errors.Is(err, errSilent) {
		return
	}
	text := ReplyFor(err)
	reply.Error(string(text))
	_, counted := errors.AsType[scripting.Relayed](err)
	cl.tenant.Stats.Update(cl.work.stripe, func(totals *tenant.Totals) {
		if !counted {
			totals.CountError(text.Code())
		}
		if s != nil {
			count(totals.Command(s.id))
		}
	})
}
