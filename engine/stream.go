package engine

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// This file sends a long reply in parts, and deals with one that fails after a part has left.

// Streamer is a Host that can send the start of a reply while the rest is being made.
type Streamer interface {
	// SendPart empties the workspace's Reply, whose last reply waits for commit. It may wait for the peer, and reports false if that is gone.
	SendPart(commit *store.Commit) bool
}

// Spill sends on a long reply before it is complete, if nothing can yet replace it or go before it.
func (b budget) Spill(*resp.Writer) bool {
	x, f := b.Executor, b.running
	if x.Streamer == nil || f != &x.top || x.tx.Undoable() || f.Spec.Is(command.RunsScript) || x.work.Reply.MarkedFrom(x.work.ReplyStart) {
		return false
	}
	if !f.Spec.Is(command.ReadOnly) {
		return false
	}
	if x.tx.Store() != x.Tenant.Store {
		return false // waiting for the peer would hold up the near cache's invalidations
	}
	x.awaited = x.awaited.Later(x.tx.Shown())
	if !x.Streamer.SendPart(x.awaited) {
		x.loseReply()
	}
	x.streamed = true
	return true
}

// Streamed reports whether some of the reply under way has been sent.
func (x *Executor) Streamed() bool { return x.streamed }

// loseReply gives up on the caller, whose reply can no longer be made whole.
func (x *Executor) loseReply() {
	x.work.Reply.Lose()
	x.work.ReplyStart, x.Closing = 0, true
	if x.Conn != nil {
		x.Conn.Kill()
	}
}

// retract drops a reply from an offset on, so that an error can take its place.
func (x *Executor) retract(reply *resp.Writer, offset int) {
	if x.streamed || reply.Lost() {
		x.loseReply()
	} else {
		reply.Truncate(offset)
	}
}
