package simulation

import (
	"fmt"
	"slices"
	"sync/atomic"

	"gridis/cluster"
	"gridis/cluster/topology"
	"gridis/tenant"
)

var moveFaults = []fault{crashInAMove, crashInAMove, crashInAMove, moveShards}

// turnAround has a tenant's shards go the other way, unless they are to move by themselves.
func (e *episode) turnAround(load int) {
	if e.plan.tenants[load].placement == "auto" {
		return
	}
	c, placement := e.loads[load].ClientOf(e.victims[1].addresses().Main), "SPREAD"
	defer c.Close()
	if p := e.victims[1].serving(); p != nil {
		if t := p.engine.Tenants.Find(e.loads[load].Tenant); t != nil && t.Profile().Placement == "spread" {
			placement = "WHOLE"
		}
	}
	operator := c.As("default")
	defer operator.Close()
	operator.Do("TENANT.SET", e.loads[load].Tenant, "PLACEMENT", placement)
}

// moveShards is no fault, and by itself fails no request.
func moveShards(e *episode) func() {
	load := e.luck.IntN(len(e.loads))
	return e.lasting("the shards of "+e.loads[load].Tenant+" move", func() func() {
		relax := func() {}
		if e.alone {
			relax = e.loads[load].DemandWatches("while shards move")
		}
		e.turnAround(load)
		return relax
	})
}

// crashInAMove strikes just before a chosen step, since a time would seldom fall between two. It strikes the member that
// moves the shards, or a chosen one, which may lead or follow the target, or all.
func crashInAMove(e *episode) func() {
	step := pick(e.luck, cluster.StepBegin, cluster.StepPiece, cluster.StepPause, cluster.StepRelease, cluster.StepTake)
	load, whom, losesPower := e.luck.IntN(len(e.loads)), pick(e.luck, "the mover", "the mover", "another", "all"), e.luck.IntN(2) == 0
	var left atomic.Int32
	left.Store(1 + e.luck.Int32N(4))
	trip := func(mover *machine, next cluster.MoveStep) {
		if next != step || left.Add(-1) != 0 {
			return
		}
		victims := map[string][]*machine{"the mover": {mover}, "another": e.victims[:1], "all": e.allMachines()}[whom]
		e.note("%v crash, as %v comes to the step %s", victims, mover, step)
		onEach(victims, func(m *machine) func() { return m.crash(losesPower) })()
	}
	return e.lasting(fmt.Sprintf("%s is to crash at the step %s of a move of %s", whom, step, e.loads[load].Tenant), func() func() {
		e.moveTripwire.Store(&trip)
		e.turnAround(load)
		return func() { e.moveTripwire.CompareAndSwap(&trip, nil) }
	})
}

// beforeMoveStep is the process's cluster.Seams.Moving.
func (p *process) beforeMoveStep(step cluster.MoveStep) {
	if trip := p.machine.sim.moveTripwire.Load(); trip != nil && p.ctx.Err() == nil {
		(*trip)(p.machine, step)
	}
}

// awaitMoves returns once every member has every tenant's shards where they belong. One that was made to grow must
// have done so, if there is a member to grow into.
func (s *simulation) awaitMoves() {
	s.loads[0].Await("the moves to end", func() bool {
		for _, m := range s.stayers() {
			p := m.serving()
			if p == nil {
				return false
			}
			for _, t := range p.engine.Tenants.All() {
				if moves := p.node.Moves(t); moves.ShardsLeft > 0 || moves.Partitions == 1 && s.mustGrow(t) {
					return false
				}
			}
		}
		return true
	})
}

func (s *simulation) mustGrow(t *tenant.Tenant) bool {
	isPlanned := slices.ContainsFunc(s.plan.tenants, func(p tenantPlan) bool { return p.name == t.Name && p.placement == "auto" })
	return isPlanned && t.Profile().Placement == tenant.Auto && len(s.stayers()) > topology.ReplicationFactor
}
