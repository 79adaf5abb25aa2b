package engine

import (
	"fmt"
	"runtime/debug"

	"gridis/resp"
	"gridis/store"
)

const errInternal resp.Error = "ERR internal error: the command was undone, and the server's log has the cause"

// guard runs work in the transaction under way, and turns a panic into an error if what work changed can be
// undone. A plain command opens no savepoint, so with undoable false that holds only until its first write.
// Otherwise the panic ends the process, whose log has nothing of the transaction.
func (x *Executor) guard(undoable bool, work func() error) (err error) {
	tx, running := x.tx.Tx, x.running
	mark, hadLocks := tx.Mark(), tx.Locked() != 0
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		// Locks that were taken within work mean that the panic is from a commit, which others may have seen.
		if !hadLocks && tx.Locked() != 0 || !abort(tx, mark, fmt.Sprint(cause)) {
			panic(cause)
		}
		x.running, err = running, errInternal
		x.work.Reply.Truncate(x.work.ReplyStart)
	}()
	if !undoable {
		return work()
	}
	tx.Savepoint()
	err = work()
	tx.Release()
	return err
}

// Guard turns a panic in a router's own work into an error.
func (x *Executor) Guard(work func() error) error { return x.guard(false, work) }

// abort undoes a transaction that has panicked, as far back as mark, and reports whether it could.
func abort(tx *store.Tx, mark uint64, cause string) bool {
	if !tx.Abort(mark) {
		return false
	}
	tx.Store().Logger().Error("a command has panicked, and has been undone", "cause", cause, "stack", string(debug.Stack()))
	return true
}
