package cluster

import (
	"sync"
	"time"

	"gridis/tenant"
)

// drainTurn is longer than a group waits between two tries at a hand-over.
const drainTurn = 250 * time.Millisecond

// A duty is a group's being served here, with the commands that must not be cut short by a planned end to that.
type duty struct {
	mu    sync.Mutex
	open  bool
	holds int
	// overdue counts the holds from before the last drain that failed.
	overdue, failedDrains int
	// yieldsUntil gives the next drain its turn after the last of those, which another as long might follow at once.
	yieldsUntil time.Time
}

func (d *duty) setOpen(open bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = open
}

func (d *duty) hold() (release func(), err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.open || time.Now().Before(d.yieldsUntil) {
		return nil, tenant.ErrNotLeader
	}
	d.holds++
	failedBefore := d.failedDrains
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.holds--; d.failedDrains == failedBefore {
			return
		}
		if d.overdue--; d.overdue == 0 {
			d.yieldsUntil = time.Now().Add(drainTurn)
		}
	}, nil
}

func (d *duty) isFree() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.holds == 0
}

// drain lets no more commands begin, unless those under way take too long. It then does not try
// again until they have ended, or else a command that needs several duties might never find all open.
func (d *duty) drain(n *Node) bool {
	if !d.closeUnlessOverdue() {
		return false
	}
	drained := n.await(time.Second, d.isFree)
	if !drained {
		d.reopen()
	}
	return drained
}

func (d *duty) closeUnlessOverdue() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.overdue == 0 {
		d.open = false
	}
	return d.overdue == 0
}

func (d *duty) reopen() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open, d.overdue = true, d.holds
	d.failedDrains++
}
