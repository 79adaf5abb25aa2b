package engine

import (
	"cmp"
	"errors"

	"gridis/command"
	"gridis/store"
)

// This file is widen and retry, which lets a script lock only the shards of the keys that it declares,
// and still be atomic when it goes on to use others.
//
// The transaction takes another shard if that is free. If it is not, waiting could deadlock, since the shard
// may be out of order. So the transaction is undone, lets go, and starts again with the wider set, which it
// takes in order. That ends, because the set only grows. Nobody sees a try that was undone, because nothing
// leaves before a commit, and because whatever cannot be undone first takes every shard: see BeforeIrreversible.

// An attempt is one try of a transaction that may have to be undone.
type attempt struct {
	open     bool         // it may widen
	across   bool         // or else it is a branch of one that spans partitions: see across.go
	declared store.Shards // what the first try asked for
	stopped  bool         // every frame must return at once, for one of the next two reasons
	lacks    store.Shards // what it could not take, and so must start again with
	refusal  error        // of memory, to a command that a script has run
	// interrupted is the first word of the script that had to start again, and spentMillis how long its earlier
	// tries ran. That counts towards its time limit, and not towards those of other scripts in the same EXEC.
	interrupted *[]byte
	spentMillis int64
	// waitedMillis is how long its branches have waited for locks, which counts towards no script's time limit.
	waitedMillis int64
}

var errStartOver = errors.New("the transaction must start again with more shards")

// A transaction that has had to start again so often takes every shard, so that its work is not done many times over.
const maxNarrowTries = 2

func (x *Executor) transactUndoably(shards store.Shards, keyed subject, reasons retries, work func() error) error {
	defer func() { x.attempt = attempt{} }()
	if shards == 0 && reasons&widens != 0 {
		shards = 1 << (x.work.stripe % store.ShardCount) // a tenant's code may be read under any one shard
	}
	x.attempt.declared = shards
	for try := 1; ; try++ {
		if reasons&widens != 0 && try > maxNarrowTries {
			shards = store.AllShards
		}
		if err := x.lock(shards, keyed); err != nil {
			return err
		}
		var err error
		if reasons&outgrows == 0 && x.tx.Locked() == store.AllShards {
			err = x.guard(x.Timer != nil, work)
		} else {
			err = x.try(work)
		}
		shards = x.tx.Locked() | x.attempt.lacks
		x.attempt.stopped, x.attempt.lacks = false, 0
		x.commit()
		x.tx.Unlock()
		if err != errStartOver {
			return err
		}
	}
}

// try runs work under the locks that are held. If that comes to lack a shard or memory, it leaves no trace.
func (x *Executor) try(work func() error) error {
	tx, a, reply := x.tx, &x.attempt, &x.work.Reply
	db, replyLength, borrowed := tx.DB(), reply.Len(), tx.Borrowed()
	a.open = true
	x.work.meter.hold()
	err := x.guard(false, func() error {
		savepoint := tx.BeginAttempt()
		err := work()
		if !a.stopped {
			tx.Release()
			return err
		}
		tx.Retract(savepoint)
		return cmp.Or(a.refusal, errStartOver)
	})
	a.open = false
	if err != errStartOver && !aborted(err) {
		x.releaseMeter()
		return err
	}
	x.work.meter.discard()
	tx.Select(db)
	tx.Repay(borrowed)
	x.retract(reply, replyLength)
	return err
}

// spentOn is how long the earlier tries of a script's request have run.
func (a *attempt) spentOn(r command.Request) int64 {
	if a.interrupted != &r.Words[0] {
		return 0
	}
	return a.spentMillis
}

// noteInterruption is for a script that has to start again.
func (f *frame) noteInterruption() {
	if f.scriptBegan == 0 {
		return // it was stopped while it took its locks
	}
	a := &f.x.attempt
	a.interrupted, a.spentMillis = &f.Words[0], a.spentOn(f.Request)+f.x.scriptMillis()-f.scriptBegan
	f.scriptBegan = 0
}

// widen sees that the transaction holds some shards. After errStartOver, every frame must return at once.
func (x *Executor) widen(shards store.Shards) error {
	switch {
	case x.tx.Locked().Covers(shards):
		return nil
	case !x.attempt.open:
		return errOutOfReach
	case x.tx.Widen(shards) && !x.Tenant.Fences.Any(shards):
		return nil
	}
	x.attempt.stopped, x.attempt.lacks = true, shards
	return errStartOver
}

// BeforeIrreversible comes before anything that a rollback would not undo, such as a line in a log.
// A transaction that holds every shard has no reason to start again.
func (x *Executor) BeforeIrreversible() error {
	if !x.attempt.open {
		return nil
	}
	if x.running != nil {
		x.running.strayed = true
	}
	return x.widen(store.AllShards)
}
