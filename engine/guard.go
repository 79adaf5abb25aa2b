package engine

import (
	"fmt"
	"runtime/debug"

	"gridis/resp"
	"gridis/store"
)

const errInternal resp.Error = "ERR internal error: the command was undone, and the server's log has the cause"

// guarded is where the innermost guard began.
type guarded struct {
	on, hadLocks bool
	inAttempt    bool // which will undo all
	mark         uint64
}

// guard runs work in the transaction under way, and turns a panic into an error if what work changed can be
// undone. A plain command opens no savepoint, so with undoable false that holds only until its first write.
// Otherwise the panic ends the process, whose log has nothing of the transaction.
func (x *Executor) guard(undoable bool, work func() error) (err error) {
	if x.attempt.across {
		return x.guardAttempt(work)
	}
	tx, running, outer := x.tx.Tx, x.running, x.guarded
	x.guarded = guarded{on: true, hadLocks: tx.Locked() != 0, mark: tx.Mark()}
	defer func() {
		if cause := recover(); cause != nil {
			if !x.canAbort() {
				panic(cause)
			}
			x.running, err = running, abort(tx, cause)
		}
		x.guarded = outer
	}()
	if !undoable {
		return work()
	}
	tx.Savepoint()
	err = work()
	tx.Release()
	return err
}

// guardAttempt is guard for part of an attempt. A panic stops all of that, and whoever began it undoes it.
func (x *Executor) guardAttempt(work func() error) (err error) {
	running, outer, depth := x.running, x.guarded, x.tx.Depth()
	x.guarded = guarded{on: true, inAttempt: true}
	defer func() {
		if cause := recover(); cause != nil {
			x.tx.Unwind(depth)
			x.running, err = running, errorFor(x.tx.Tx, cause)
			x.attempt.stopped, x.attempt.refusal = true, err
		}
		x.guarded = outer
	}()
	return work()
}

// canAbort is false under locks that were taken within the guard: those of a commit, which others may have seen.
func (x *Executor) canAbort() bool {
	return x.guarded.inAttempt || (x.guarded.hadLocks || x.tx.Locked() == 0) && x.tx.CanAbort(x.guarded.mark)
}

// Guard turns a panic in a router's own work into an error.
func (x *Executor) Guard(work func() error) error {
	err := x.guard(false, work)
	if aborted(err) {
		x.retract(&x.work.Reply, x.work.ReplyStart)
	}
	return err
}

// aborted reports whether an error is a guard's, and so comes after part of a reply.
func aborted(err error) bool {
	_, refused := err.(Refusal) //nolint:errorlint // one that is wrapped has been dealt with
	return refused || err == errInternal
}

// abort undoes a transaction that has panicked, and returns the error for its caller.
func abort(tx *store.Tx, cause any) error {
	tx.Abort()
	return errorFor(tx, cause)
}

func errorFor(tx *store.Tx, cause any) error {
	if r, refused := cause.(Refusal); refused {
		return r
	}
	tx.Store().Logger().Error("a command has panicked, and has been undone", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
	return errInternal
}
