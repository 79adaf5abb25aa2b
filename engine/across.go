package engine

import (
	"cmp"
	"math/rand/v2"

	"gridis/command"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// This file runs a request as a transaction that may span partitions.
//
// This member coordinates it: EXEC's loop and a script's Lua run here, and each command that they call
// goes where its keys are, as a Share for each member. The Router takes the locks and commits. When it cannot
// have a lock, it stops the attempt as a failed widening does, undoes it everywhere, and starts again.

// Need is what is known of a transaction before it runs.
type Need struct {
	fence.Footprint
	// Latches is the shards to lock on this member, led or not, for the sake of the definitions that they guard.
	Latches store.Shards
	// RunsLua asks for any one of them, under which code may be read.
	RunsLua bool
	Writes  bool
	// Watches says that the caller's watched keys are part of it. A change to one is marked on its Watcher.
	Watches bool
}

func needOf(r command.Request) Need {
	s := r.Spec
	return Need{Footprint: r.Footprint(), Latches: latchesOf(s), RunsLua: runsLuaHere(s), Writes: s.Is(command.Write | command.MayReplicate)}
}

func (x *Executor) needOfQueue() Need {
	all := Need{Latches: x.Watcher.Shards(), Watches: true}
	for _, r := range x.Multi.Queue {
		one := needOf(r)
		all.Add(one.Footprint)
		all.Latches, all.RunsLua, all.Writes = all.Latches|one.Latches, all.RunsLua || one.RunsLua, all.Writes || one.Writes
	}
	return all
}

// runsLuaHere is false for a bulk call of a processor, which runs where each entry is.
func runsLuaHere(s *command.Spec) bool {
	return s.Is(command.RunsScript) && s.Scope != command.ScopeShards
}

func latchesOf(s *command.Spec) store.Shards {
	if s.Scope == command.ScopeTenant && s.Merge == command.NoMerge {
		return store.AllShards
	}
	return 0
}

// runSpanning takes the place of the handler's call, at a Site that Spans.
func (f *frame) runSpanning() error {
	switch {
	case f.Nested():
		return f.runInTransaction()
	case f.Spec.Is(command.RunsQueue):
		return f.Spec.Run(&f.Call) // it asks for its transaction by Locked
	case f.Spec.Is(command.Blocking):
		return f.runBlocking()
	}
	return f.x.coordinate(needOf(f.Request), func() error {
		err := f.runInTransaction()
		if f.x.attempt.stopped && runsLuaHere(f.Spec) {
			f.noteInterruption()
		}
		return err
	})
}

func (f *frame) runInTransaction() error {
	if f.Spec.Is(command.Write) {
		return f.Enforced(f.runWhereItBelongs)
	}
	return f.runWhereItBelongs()
}

func (f *frame) runWhereItBelongs() error {
	s, latches := f.Spec, latchesOf(f.Spec)
	if s.Scope != command.ScopeShards && !runsLuaHere(s) {
		if need := f.Footprint(); need.Shards() != 0 {
			return f.x.Router.RunAcross(&Share{Request: f.Request, Reply: f.Reply, Nested: f.Nested()}, need)
		}
	}
	if runsLuaHere(s) && f.Tx.Locked() == 0 {
		latches |= 1 << rand.IntN(store.ShardCount)
	}
	return f.Locked(latches, func() error { return s.Run(&f.Call) })
}

// runBlocking makes a transaction of each try. One that would block gives the reply for a time-out, and says what it waits for.
func (f *frame) runBlocking() error {
	x, reply := f.x, f.NewWriter()
	whole := Share{Request: f.Request, Reply: &reply}
	try := func() (done bool, err error) {
		need := needOf(whole.Request)
		err = x.coordinate(need, func() error {
			reply.Truncate(0)
			whole.Wait, whole.Pinned = nil, nil
			return f.Enforced(func() error { return x.Router.RunAcross(&whole, need.Footprint) })
		})
		if err == nil && whole.Pinned != nil {
			whole.Words, x.pinned = whole.Pinned, whole.Pinned
		}
		whole.Retried = true
		return whole.Wait == nil, err
	}
	done, err := try()
	if !done && err == nil {
		err = f.AwaitSignal(command.Signal{Timeout: whole.Wait.Timeout, Try: try, AtLeaders: whole.Wait.AtLeaders})
	}
	f.Reply.Raw(reply.Bytes())
	return err
}

// Atomically implements command.Executor.
func (f *frame) Atomically(work func() error) error {
	undoable := func() error { return f.Tx.Try(work) }
	switch {
	case !f.Coordinates():
		return work()
	case f.x.attempt.across:
		return undoable()
	}
	return f.x.spanning(Need{Writes: f.Spec.Is(command.Write)}, func() error { return f.Enforced(undoable) })
}

// spanning runs work as a transaction across partitions, for a handler whose own Site does not span them.
func (x *Executor) spanning(need Need, work func() error) error {
	defer func(site Site) { x.site = site }(x.site)
	x.site = Site{Spans: true, Slot: NoSlot}
	return x.coordinate(need, work)
}

// coordinate runs work as one transaction. As on one node, that commits even if work returns an error.
func (x *Executor) coordinate(need Need, work func() error) (failure error) {
	tx, m, reply, running := x.tx, &x.work.meter, &x.work.Reply, x.running
	db, replyLength, borrowed := tx.DB(), reply.Len(), tx.Borrowed()
	forget := func() {
		m.discard()
		tx.Select(db)
		tx.Repay(borrowed)
		x.retract(reply, replyLength)
		x.running = running
	}
	try := func() error {
		forget()
		m.hold()
		x.attempt.across, x.attempt.stopped, x.attempt.refusal, x.trouble.known = true, false, nil, false
		failure = x.guard(false, work)
		x.attempt.across = false
		if x.attempt.stopped {
			return cmp.Or(x.attempt.refusal, errStartOver)
		}
		return nil
	}
	defer func() { x.attempt = attempt{} }()
	for tries := 1; ; tries++ {
		partitions, err := x.Router.Coordinate(need, try)
		if err == nil {
			x.countPartitions(partitions)
			x.releaseMeter()
			return failure
		}
		forget()
		if !x.makeRoom(err, tries) {
			return err
		}
	}
}

func (x *Executor) countPartitions(partitions int) {
	if partitions > 1 {
		x.crossed = partitions
		x.updateStats(func(totals *tenant.Totals) { totals.CrossPartition++ })
	}
}

// Locking runs a step that opens a branch. That may wait for locks and fences, even through a failover, and as on one node the wait is no script's time.
func (x *Executor) Locking(step func()) {
	m := &x.work.meter
	m.read()
	before := m.unixMilli
	step()
	m.read()
	x.attempt.waitedMillis += m.unixMilli - before
}

// StartOver stops the attempt that Coordinate has called. Every frame must then return the error at once.
func (x *Executor) StartOver() error {
	x.attempt.stopped = true
	return errStartOver
}
