package simulation

import (
	"slices"
	"strconv"
	"time"

	"gridis/cluster/topology"
	"gridis/persist/disk/disktest"
)

// These go on after their episode, so that later faults strike while replicas move.
var memberFaults = []fault{join, leave, loseDisk}

func join(e *episode) func() {
	const most = 5
	if len(e.stayers()) == most {
		return leave(e)
	}
	m := e.addMachine(e.luck)
	return func() {
		e.note("%v joins", m)
		time.Sleep(e.length / 2)
	}
}

// leave removes a member, and first adds one if too few would stay.
func leave(e *episode) func() {
	if len(e.stayers()) == topology.ReplicationFactor {
		e.addMachine(e.luck)
	}
	m := e.victims[0]
	e.mu.Lock()
	defer e.mu.Unlock()
	e.staying, e.shrunk = slices.DeleteFunc(e.staying, func(other *machine) bool { return other == m }), true
	return func() {
		e.note("%v is to be removed", m)
		e.chores.Go(func() { e.remove(m) })
		time.Sleep(e.length / 2)
	}
}

// remove asks until the cluster agrees. Like a careful operator, it first waits for all who are joining.
func (s *simulation) remove(m *machine) {
	isJoining := func(m *machine) bool { return m.member.Load() == 0 }
	s.loads[0].Await("the removal of "+m.String(), func() bool {
		staying := s.stayers()
		if isJoining(m) || slices.ContainsFunc(staying, isJoining) {
			return false
		}
		return m.isRetired() || slices.ContainsFunc(staying, func(through *machine) bool {
			c := s.loads[0].ClientOf(through.addresses().Main)
			defer c.Close()
			c.Expected = []string{"ERR"} // it has been removed already, or those who stay seem to have failed
			return c.Do("GRID.REMOVE", strconv.FormatUint(m.member.Load(), 10)).OK()
		})
	})
}

func (s *simulation) wasRemoved(m *machine) bool { return !slices.Contains(s.stayers(), m) }

func (s *simulation) hasShrunk() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shrunk
}

// loseDisk restarts a machine with an empty disk. It does so only while every group still has all its replicas,
// since the cluster promises nothing once a majority of one is gone for good.
func loseDisk(e *episode) func() {
	if e.hasShrunk() {
		return crashOne(e)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.shrunk = true
	m := e.victims[0]
	e.length /= 2
	return e.lasting(m.String()+" loses its disk", func() func() {
		if e.wasRemoved(m) { // by another fault of this episode: with an empty disk it would join again
			return m.crash(true)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.end(true)
		m.disk, m.founder = disktest.New(nil), false
		m.member.Store(0)
		return m.keepDown()
	})
}
