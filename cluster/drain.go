package cluster

import (
	"sync"
	"time"

	"gridis/tenant"
)

// drainTurn is longer than the time between a group's attempts at a leadership transfer.
const drainTurn = 250 * time.Millisecond

// A drainGate keeps a leadership transfer, or a move of shards, from interrupting work that takes several transactions.
// Such work holds the gate. A transfer closes it, and waits for the holds to end. A group's is open only while this member serves it.
type drainGate struct {
	mu    sync.Mutex
	open  bool
	holds int
	// overdue counts the holds that were already there when the last drain timed out.
	overdue, failedDrains int
	// yieldsUntil refuses new holds for a moment after the last overdue one ends. Otherwise a series of long commands
	// could put the transfer off for ever.
	yieldsUntil time.Time
}

func (g *drainGate) setOpen(open bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open = open
}

func (g *drainGate) hold() (release func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.open || time.Now().Before(g.yieldsUntil) {
		return nil, tenant.ErrNotLeader
	}
	g.holds++
	failedBefore := g.failedDrains
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.holds--
		if g.failedDrains == failedBefore {
			return
		}
		g.overdue--
		if g.overdue == 0 {
			g.yieldsUntil = time.Now().Add(drainTurn)
		}
	}, nil
}

// holdAll holds all the gates, or none.
func holdAll(gates ...*drainGate) (release func(), err error) {
	var held []func()
	release = func() {
		for _, one := range held {
			one()
		}
	}
	for _, g := range gates {
		one, err := g.hold()
		if err != nil {
			release()
			return nil, err
		}
		held = append(held, one)
	}
	return release, nil
}

// resume opens the gate for good, once what it was drained for is over.
func (g *drainGate) resume() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open, g.yieldsUntil = true, time.Time{}
}

func (g *drainGate) isFree() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.holds == 0
}

// drain closes the gate, and reports whether all holds ended in time. If not, it reopens the gate,
// and later drains fail at once until those holds have ended. Otherwise a command that needs several gates
// might never find them all open.
func (g *drainGate) drain(n *Node, patience time.Duration) bool {
	if !g.closeUnlessOverdue() {
		return false
	}
	drained := n.await(patience, g.isFree)
	if !drained {
		g.reopen()
	}
	return drained
}

func (g *drainGate) closeUnlessOverdue() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.overdue == 0 {
		g.open = false
	}
	return g.overdue == 0
}

func (g *drainGate) reopen() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open, g.overdue = true, g.holds
	g.failedDrains++
}
