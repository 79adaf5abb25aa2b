package cluster

import (
	"sync"
	"time"

	"gridis/tenant"
)

// drainTurn is longer than a group waits between two tries at a hand-over.
const drainTurn = 250 * time.Millisecond

// A drainGate is a group's being served here, with the commands that must not be cut short by a planned end to that.
type drainGate struct {
	mu    sync.Mutex
	open  bool
	holds int
	// overdue counts the holds from before the last drain that failed.
	overdue, failedDrains int
	// yieldsUntil gives the next drain its turn after the last of those, which another as long might follow at once.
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
		if g.holds--; g.failedDrains == failedBefore {
			return
		}
		if g.overdue--; g.overdue == 0 {
			g.yieldsUntil = time.Now().Add(drainTurn)
		}
	}, nil
}

func (g *drainGate) isFree() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.holds == 0
}

// drain lets no more commands begin, unless those under way take too long. It then does not try
// again until they have ended, or else a command that needs several duties might never find all open.
func (g *drainGate) drain(n *Node) bool {
	if !g.closeUnlessOverdue() {
		return false
	}
	drained := n.await(time.Second, g.isFree)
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
