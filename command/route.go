package command

import (
	"errors"
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// This file takes a request in a cluster to where it runs. One is tried again
// only after tenant.ErrStandby, which says that it has certainly not run.

// maxWindow is how many requests may go to other members at once.
const maxWindow = 1024

func (cl *Client) route(p *pending) error {
	for cl.pinned = nil; ; {
		if cl.readNear(p) {
			return nil
		}
		d, err := cl.destination(p.Request)
		if err == nil {
			err = cl.attempt(p, d)
		}
		if err != tenant.ErrStandby {
			if err == nil {
				cl.work.waitingSince = time.Time{}
			}
			return err
		}
		if cl.pinned != nil {
			p.Words, p.places, cl.pinned = cl.pinned, nil, nil
		}
		if err := cl.awaitLeader(); err != nil {
			return err
		}
	}
}

func (cl *Client) attempt(p *pending, d destination) error {
	self, to := cl.engine.Cluster.Self(), cl.locate(d)
	if p.Spec.id == "exec" && cl.watch.lost(self, to) {
		cl.Watcher.Spoil()
		d, to = destination{here, 0, noSlot}, self
	}
	switch {
	case d.manner == split:
		return cl.split(p)
	case to == 0:
		return tenant.ErrStandby
	case to != self || cl.wantsFill(p):
		return cl.forward(p, d, to)
	}
	err := cl.serve(p, d)
	if err == nil && p.Spec.id == "watch" && cl.Multi == nil {
		cl.watch.note(nil, d.slot)
	}
	if d.manner == here {
		cl.mirror()
	}
	return err
}

// locate returns 0 while there is no leader.
func (cl *Client) locate(d destination) uint64 {
	switch cluster := cl.engine.Cluster; {
	case d.manner == atDefiner:
		return cluster.Definer()
	case d.manner != atLeader || cl.tenant.Store.Led().Covers(d.shards):
		return cluster.Self()
	default:
		return cluster.Leader(cl.tenant, d.shards.First())
	}
}

// awaitLeader waits a little, or gives up. The rest of a pipeline does not wait all over again.
func (cl *Client) awaitLeader() error {
	w := cl.work
	if w.waitingSince.IsZero() {
		w.waitingSince = time.Now()
	}
	waited := time.Since(w.waitingSince)
	if waited > time.Duration(cl.engine.Settings().RequestMillis)*time.Millisecond {
		return ErrClusterDown
	}
	if !cl.Sleep(min(time.Millisecond+waited/4, 50*time.Millisecond)) {
		cl.closing = true
		return errSilent
	}
	return nil
}

// serve runs a request on this member.
func (cl *Client) serve(p *pending, d destination) (err error) {
	cluster, reply := cl.engine.Cluster, &cl.work.reply
	cl.at, cl.tx.Serves, cl.pinned = d, d.shards, nil
	if !cl.tenant.Store.Led().Covers(d.shards) {
		return tenant.ErrStandby
	}
	if d.manner == share && p.Spec.Scope == ScopeTenant {
		p.shards = d.shards
	}
	if err := cl.admitHere(p.Spec); err != nil {
		return err
	}
	switch {
	case d.manner == atDefiner:
		host{cl}.HandOver()
		start := reply.Len()
		if failure := cluster.Define(func() { err = cl.run(p) }); failure == tenant.ErrStandby {
			return failure
		} else if failure != nil && err == nil {
			reply.Truncate(start)
			cl.fail(p.Spec, failure, reply)
		}
		cl.skipMeter()
		return err
	case p.Spec.Scope == ScopeShards && p.Spec.Is(Write) && !p.Spec.Is(Blocking):
		err = cl.holding(d.shards, func() error { return cl.run(p) })
	default:
		err = cl.run(p)
	}
	if cl.tenant.Near() != nil {
		cl.unsettled = cl.unsettled.Later(cl.awaited)
	}
	return err
}

// holding runs a write of many transactions, which must not be tried again once it has begun.
func (cl *Client) holding(shards store.Shards, work func() error) error {
	release, err := cl.engine.Cluster.Hold(cl.tenant, shards)
	if err != nil {
		return err
	}
	defer release()
	mark := cl.tx.Mark()
	if err = work(); errors.Is(err, tenant.ErrStandby) && cl.tx.Changed(mark) {
		return errCutShort
	}
	return err
}

const errCutShort resp.Error = "UNCERTAIN the partition's leader changed while the command ran: it may have been applied in part"

// Pin says that the blocked command, should it have to start again on another member, must have arg as its argument at index.
func (c *Call) Pin(index int, arg []byte) {
	if cl := c.Client; c.Engine.Cluster != nil && !c.Nested() {
		if cl.pinned == nil {
			cl.pinned = append(cl.pinned, c.Words...)
		}
		cl.pinned[c.Spec.nameWords+index] = arg
	}
}

// watchSite is where a client's WATCH is kept. Only there can its EXEC succeed.
type watchSite struct {
	begun, moved, crossSlot bool
	link                    *link // nil if it is here
	slot                    int
}

func (w *watchSite) note(l *link, slot int) {
	if !w.begun {
		*w = watchSite{begun: true, link: l, slot: max(slot, noSlot)}
	}
	w.moved, w.crossSlot = w.moved || l != w.link, w.crossSlot || slot != w.slot
}

func (w *watchSite) lost(self, leader uint64) bool {
	switch {
	case !w.begun || leader == 0:
		return false
	case w.link == nil:
		return w.moved || leader != self
	}
	return w.moved || leader != w.link.member || w.link.isLost()
}

// Unwatch forgets the watched keys.
func (cl *Client) Unwatch() {
	cl.tenant.Watches.Clear(&cl.Watcher)
	if e := cl.envoy.Load(); e != nil && cl.watch.begun {
		e.broadcast([]byte{sayUnwatch})
	}
	cl.watch = watchSite{}
}
