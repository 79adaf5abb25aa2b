package consensus

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// A worker is the machine's side of a group.
type worker struct {
	tasks   mailbox
	terms   terms // of the entries applied since the base
	leading bool
	copying *copying

	applying sync.Mutex // guards position against a snapshot's cut
	position position
}

// A command is an entry that has committed.
type command struct {
	position
	data []byte // empty if it is Raft's own
	own  bool
}

func (g *Group) work() {
	w := &g.worker
	defer g.stopCopying()
	for {
		select {
		case <-w.tasks.bell:
		case <-g.host.ctx.Done():
			return
		}
		for _, task := range w.tasks.take() {
			if g.host.ctx.Err() == nil {
				task()
			}
		}
	}
}

func (g *Group) fail(err error) {
	if err != nil {
		g.host.stop(fmt.Errorf("group %d: %w", g.number, err))
	}
}

func (g *Group) apply(commands []command) {
	w := &g.worker
	for _, c := range commands {
		w.applying.Lock()
		var err error
		if len(c.data) > 0 {
			err = g.machine.Apply(g.host.ctx, c.data, c.own)
		}
		if err == nil {
			w.position = c.position
		}
		if w.applying.Unlock(); err != nil {
			g.fail(err)
			return
		}
		w.terms.add(c.index, c.term)
		g.applied.Store(c.index)
	}
}

func (g *Group) lead(lane uint64) {
	g.stopCopying()
	g.mu.Lock()
	current := g.accepted == lane && !g.tainted
	if current {
		g.served = lane
	}
	g.mu.Unlock()
	if current {
		g.worker.leading = true
		g.machine.Lead(g.host.ctx)
		g.host.options.Changed()
	}
}

// follow ends any spell as leader, and takes out of the machine what has not committed.
func (g *Group) follow() {
	if g.worker.leading {
		g.worker.leading = false
		g.machine.Follow()
		g.stopCopying()
		g.host.options.Changed()
	}
	g.mu.Lock()
	tainted := g.tainted
	g.served, g.tainted = 0, false
	g.mu.Unlock()
	if tainted {
		began := time.Now()
		g.reload()
		slog.Info("rebuilt a replica, to drop changes that did not commit", "group", g.number, "took", time.Since(began))
	}
}

// adopt makes the machine what a snapshot has, or with no snapshot empty.
func (g *Group) adopt(b base) {
	g.stopCopying()
	g.replaceBase(b)
	g.worker.position, g.worker.terms = b.position, nil
	g.reload()
}

// reload fills the machine anew from the disk, up to the worker's position.
func (g *Group) reload() {
	g.stopCopying()
	g.applied.Store(0)
	g.machine.Wipe()
	w, b := &g.worker, g.currentBase()
	if b.index == 0 {
		return
	}
	apply := func(data []byte) error {
		return errors.Join(g.host.ctx.Err(), g.machine.Apply(g.host.ctx, data, false))
	}
	err := b.read(g.host.options.Dir, g.number, apply)
	if err == nil {
		err = g.host.segments.keep(func(first uint64) error {
			return replay(g.host.options.Dir, first, g.number, b.index, w.position.index, w.terms, apply)
		})
	}
	if err == nil {
		err = g.machine.Restored()
	}
	if g.fail(err); err == nil {
		g.applied.Store(w.position.index)
	}
}
