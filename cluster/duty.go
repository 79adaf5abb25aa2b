package cluster

import (
	"sync"
	"time"
)

// A duty is a group's being served here, with the commands that must not be cut short by a planned end to that.
type duty struct {
	mu    sync.Mutex
	open  bool
	holds int
}

func (d *duty) setOpen(open bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = open
}

func (d *duty) hold() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open {
		d.holds++
	}
	return d.open
}

func (d *duty) release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.holds--
}

func (d *duty) isFree() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.holds == 0
}

// drain lets no more commands begin, unless those under way take too long.
func (d *duty) drain(n *Node) bool {
	d.setOpen(false)
	drained := n.await(time.Second, d.isFree)
	d.setOpen(!drained)
	return drained
}
