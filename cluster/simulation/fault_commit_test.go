package simulation

import (
	"fmt"
	"sync/atomic"
	"time"

	"gridis/cluster/txn"
)

var commitFaults = []fault{crashInACommit, crashInACommit, crashInACommit, loseCoordinator}

// atCommitStep returns the run of a fault that strikes just before a chosen step of some transactions across
// partitions, since a time would seldom fall between two.
func (e *episode) atCommitStep(what string, strike func(coordinator *machine)) func() {
	step := pick(e.luck, txn.Invalidate, txn.Prepare, txn.Decide, txn.Decide, txn.Apply, txn.Apply, txn.Abort)
	var left atomic.Int32
	left.Store(1 + e.luck.Int32N(4))
	var spoiled atomic.Bool
	trip := func(coordinator *machine, next txn.Action) {
		if step == txn.Abort && next == txn.Prepare && left.Load() > 0 && spoiled.CompareAndSwap(false, true) {
			// A transaction aborts only if a branch fails, so one is lost.
			e.net.reset(coordinator.number, e.others(coordinator)[0].number)
			time.AfterFunc(300*time.Millisecond, func() { spoiled.Store(false) })
			left.Store(1)
		}
		if next == step && left.Add(-1) == 0 {
			e.note("%s, as %v comes to the step %s of a commit", what, coordinator, step)
			strike(coordinator)
		}
	}
	return e.lasting(fmt.Sprintf("at the step %s of a commit, %s", step, what), func() func() {
		e.commitTripwire.Store(&trip)
		return func() {
			e.commitTripwire.CompareAndSwap(&trip, nil)
			for e.uncured.Load() > 0 {
				time.Sleep(10 * time.Millisecond)
			}
		}
	})
}

// crashInACommit strikes the coordinator, or a chosen member, which may hold an intent or decide, or all. They
// start again at once, or only after the others have had to finish without them.
func crashInACommit(e *episode) func() {
	whom, losesPower := pick(e.luck, "the coordinator", "the coordinator", "another", "another", "all"), e.luck.IntN(2) == 0
	down := pick(e.luck, 0, e.length)
	return e.atCommitStep(fmt.Sprintf("a crash of %s for %v", whom, down), func(coordinator *machine) {
		another := e.victims[0]
		if another == coordinator {
			another = e.victims[1]
		}
		victims := map[string][]*machine{"the coordinator": {coordinator}, "another": {another}, "all": e.allMachines()}[whom]
		e.cureAfter(down, onEach(victims, func(m *machine) func() { return m.crash(losesPower) }))
	})
}

// loseCoordinator has it fall silent, and then go on with a transaction that the others may have given up.
func loseCoordinator(e *episode) func() {
	if e.luck.IntN(2) == 0 {
		return e.atCommitStep("the coordinator's goroutine stalls", func(*machine) {
			e.cureAfter(e.length, func() {})
			time.Sleep(e.length)
		})
	}
	return e.atCommitStep("the coordinator is cut off", func(coordinator *machine) {
		e.cureAfter(e.length, e.net.impairBothWays([]*machine{coordinator}, e.others(coordinator), cut))
	})
}

// cureAfter does not wait, since its caller is a goroutine of the member. The episode does.
func (e *episode) cureAfter(d time.Duration, cure func()) {
	e.uncured.Add(1)
	time.AfterFunc(d, func() {
		cure()
		e.uncured.Add(-1)
	})
}

// beforeCommitStep is the process's cluster.Seams.Committing.
func (p *process) beforeCommitStep(step txn.Action) {
	if trip := p.machine.sim.commitTripwire.Load(); trip != nil && p.ctx.Err() == nil {
		(*trip)(p.machine, step)
	}
}

// awaitResolution returns once no member has an intent or a decision left.
func (s *simulation) awaitResolution() {
	const limit = 10 * time.Second
	began := time.Now()
	for left := s.unresolved(); left != ""; left = s.unresolved() {
		if time.Since(began) > limit {
			s.errorf("%v after the load has stopped, %s", limit, left)
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *simulation) unresolved() string {
	for _, m := range s.stayers() {
		p := m.serving()
		if p == nil {
			return fmt.Sprintf("%v does not serve", m)
		}
		for _, t := range p.engine.Tenants.All() {
			if intents, decisions := t.Intents.Contents(); len(intents)+len(decisions) > 0 {
				return fmt.Sprintf("tenant %s on %v has %d intents and %d decisions", t.Name, m, len(intents), len(decisions))
			}
		}
	}
	return ""
}
