package engine

import (
	"errors"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store/alloc"
	"gridis/tenant"
)

// This file holds a running command to its tenant's memory.
//
// The store and the reply ask before they take much. A command that may not have it is stopped there and then, by a
// panic that its guard turns into an error, so no handler has to check. That needs all that it has changed to be
// undone. Most commands take their memory before their first change, and the rest have a savepoint: see mayOutgrow.

// A Refusal stops a command that has asked for too much memory, and has it undone.
type Refusal struct {
	Reply resp.Error
	// DataBytes, unless 0, is the room that the transaction's data needs. It may start again once that has been made.
	DataBytes int64
}

func (r Refusal) Error() string { return string(r.Reply) }

func (r Refusal) Unwrap() error { return r.Reply }

const (
	errReplyTooLarge  resp.Error = "ERR the reply would be larger than client-output-buffer-limit"
	errNoSystemMemory resp.Error = "OOM the system has no more memory for the server"
)

// mayOutgrow reports whether a request may find only after its first change that its tenant has no room for it.
func (x *Executor) mayOutgrow(r *command.Request) bool {
	const largeBytes, wordBytes = 64 << 10, 32
	switch s := r.Spec; {
	case x.Tenant.MaxMemory() == 0:
		return false
	case s.Is(command.RunsQueue):
		return x.Multi != nil && x.Multi.Undoable()
	case s.Is(command.Amplifies):
		return true
	case !s.Is(command.DenyOOM) || s.Is(command.Irreversible|command.Blocking):
		return false
	}
	bytes := 0
	for _, word := range r.Words {
		bytes += wordBytes + len(word)
	}
	return bytes > largeBytes
}

// budget implements store.Budget, and resp.Owner for the caller's reply.
type budget struct{ *Executor }

func (b budget) Check(newBytes, loggedBytes int64) {
	// A transaction that adds less has been judged when it was admitted.
	const smallBytes = 256 << 10
	x := b.Executor
	if x.mayRefuse() {
		if loggedBytes > smallBytes { // the log's copy draws on the room for data once that for clients has run out
			newBytes += max(loggedBytes-max(x.Tenant.ClientRoom()-max(x.Tenant.RoomIn(x.tx.Locked()), 0), 0), 0)
		}
		switch needed := x.tx.GrownBytes() + newBytes; {
		case needed <= smallBytes:
		case needed > x.Tenant.RoomIn(x.tx.Locked())+x.Tenant.Slack():
			panic(Refusal{tenant.ErrOutOfMemory, needed})
		case !alloc.CanAllocate(int(newBytes)):
			panic(Refusal{Reply: errNoSystemMemory})
		}
	}
	x.hold(cap(x.work.Reply.Bytes()))
}

func (b budget) Lasts(value []byte) bool {
	return slices.ContainsFunc(b.top.Words, func(word []byte) bool { return len(word) == len(value) && &word[0] == &value[0] })
}

func (b budget) Grow(w *resp.Writer, capacity int) {
	x := b.Executor
	if limit := x.Engine.Settings().OutputLimits.Normal.HardBytes; limit > 0 && w.Len()-x.work.ReplyStart > limit && x.mayRefuse() {
		panic(Refusal{Reply: errReplyTooLarge})
	}
	// The old buffer is there until it has been copied.
	if !x.hold(capacity+w.Len()) && -x.Tenant.ClientRoom() > x.overdraft() {
		x.loseReply()
	}
	x.hold(capacity)
}

// overdraft is how much more than its room a reply may take once its command cannot be undone.
// That is enough for the data which the command has taken away, and which must not be lost.
func (x *Executor) overdraft() int64 {
	const copies = 4 // of a reply that is longer than its data, while its buffer grows
	if x.tx.Locked() == 0 {
		return x.Tenant.MaxMemory() // it has committed, or has run on another member
	}
	return x.Tenant.Slack() + copies*max(-x.tx.GrownBytes(), 0)
}

// hold counts the request's working memory, with a reply of so many bytes. If there is no room, it
// stops the command, or if it is too late for that, counts it all the same and reports false.
func (x *Executor) hold(replyBytes int) bool {
	const freeBytes = 64 << 10 // there are only about as many running commands as cores
	bytes := max(replyBytes-x.work.keptBytes+x.tx.Borrowed()+x.tx.HeldBytes()-freeBytes, 0)
	x.holding = true
	if x.Buffers.TrySet(tenant.Working, bytes) {
		return true
	}
	if x.mayRefuse() {
		panic(Refusal{Reply: tenant.ErrClientMemory})
	}
	x.Buffers.Set(tenant.Working, bytes)
	return false
}

// mayRefuse reports whether the running command can be stopped so that it has had no effect.
func (x *Executor) mayRefuse() bool {
	f, g := x.running, &x.guarded
	if f == nil || !g.on || f.waited || f.Spec.Is(command.Connection) || !x.canAbort() {
		return false
	}
	// A write of several transactions may have committed some, here or on other members.
	return x.tx.Locked() != 0 || !f.Spec.Is(command.Write|command.Defines) || !x.tx.Changed(g.mark) && !x.scattered
}

// ClearReply drops the replies, once they have been sent. It also drops a buffer that is larger than maxKeptBytes.
func (x *Executor) ClearReply(maxKeptBytes int) {
	w := x.work
	w.Reply.Shrink(maxKeptBytes)
	w.ReplyStart, w.keptBytes = 0, cap(w.Reply.Bytes())
	if x.holding {
		x.holding = x.tx.Borrowed() > 0
		x.Buffers.Set(tenant.Working, x.tx.Borrowed())
	}
}

// makeRoom evicts for a transaction that was refused, and reports whether it may start again. Its need may have
// been found only in part, so each further try asks for twice as much.
func (x *Executor) makeRoom(err error, tries int) bool {
	const maxTries = 8
	r, _ := errors.AsType[Refusal](err)
	if r.DataBytes == 0 || tries > maxTries {
		return false
	}
	if tries > 1 {
		r.DataBytes = max(r.DataBytes, min(2*r.DataBytes, x.Tenant.MaxMemory()*3/4))
	}
	return x.tx.MakeRoomFor(r.DataBytes) == nil
}

// HoldInput counts requests that have yet to run. They are likely to be writes, so it evicts keys for them before it closes other clients.
func (x *Executor) HoldInput(bytes int) bool {
	const maxTries = 64 // others may take the room while it waits for a lock
	more := int64(bytes) - x.Buffers.Of(tenant.Input)
	// It leaves some for the commands that are running, which cannot evict.
	for try := 0; try < maxTries && more > 0 && x.LoggedIn && !x.Tenant.ClientsMayTake(more+x.Tenant.Slack()); try++ {
		if x.tx.MakeRoomForClients(more) != nil {
			break // what is lacking may yet come from other clients
		}
	}
	return x.Buffers.TrySet(tenant.Input, bytes)
}

// holdWhileBlocked counts what a command holds for as long as it waits: a goroutine, a workspace, and a place in each key's queue.
func (f *frame) holdWhileBlocked(keys [][]byte) {
	const waiterBytes, keyBytes = 16 << 10, 320
	bytes := waiterBytes
	for _, key := range keys {
		bytes += keyBytes + len(key)
	}
	x := f.x
	x.tx.Borrow(bytes)
	x.holding = true
	if !x.Buffers.TrySet(tenant.Working, x.tx.Borrowed()) && x.mayRefuse() {
		panic(Refusal{Reply: tenant.ErrClientMemory})
	}
}
