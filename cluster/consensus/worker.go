package consensus

import (
	"errors"
	"fmt"
	"time"

	"gridis/internal/longlock"
)

// A worker is the goroutine that calls a group's state machine, and the state that it owns.
type worker struct {
	tasks       taskQueue
	terms       terms // of the entries applied since the snapshot
	leading     bool
	snapshotJob *snapshotJob

	applying longlock.RWMutex // guards position and assembly against a snapshot's cut
	position position
	assembly assembly
}

// A committedEntry is a log entry on its way from the loop to the worker.
type committedEntry struct {
	position
	data []byte // empty for a configuration change, or a new leader's first entry
	// proposed is all of the proposal that the entry is, or is a piece of, if this member made it and so has its changes.
	proposed []byte
}

func (g *Group) work() {
	w := &g.worker
	defer g.cancelSnapshot()
	for {
		select {
		case <-w.tasks.wakeup:
		case <-g.multi.ctx.Done():
			return
		}
		for _, task := range w.tasks.take() {
			if g.multi.ctx.Err() == nil {
				task()
			}
		}
	}
}

func (g *Group) fail(err error) {
	if err != nil {
		g.multi.stop(fmt.Errorf("group %d: %w", g.number, err))
	}
}

func (g *Group) apply(committed []committedEntry) {
	w := &g.worker
	for i, c := range committed {
		committed[i] = committedEntry{}
		g.addUnapplied(-len(c.data))
		w.applying.Lock()
		var whole []byte
		var err error
		if c.term != w.position.term {
			w.assembly = assembly{} // its leader was deposed
		}
		if len(c.data) > 0 {
			whole, err = w.assembly.add(c.data, c.proposed)
		}
		if len(whole) > 0 {
			err = g.machine.Apply(g.multi.ctx, whole, c.proposed != nil)
		}
		if err == nil {
			w.position = c.position
		}
		w.applying.Unlock()
		if err != nil {
			g.fail(err)
			return
		}
		w.terms.add(c.index, c.term)
		g.applied.Store(c.index)
	}
}

func (g *Group) startLeading(epoch uint64) {
	g.cancelSnapshot()
	g.mu.Lock()
	current := g.leaderEpoch == epoch && !g.dirty
	if current {
		g.servingEpoch = epoch
	}
	g.mu.Unlock()
	if current {
		g.worker.leading = true
		g.machine.StartLeading(g.multi.ctx)
		g.multi.options.Changed()
	}
}

// stopLeading has the state machine stop serving, and reloads it if it holds changes that did not commit.
func (g *Group) stopLeading() {
	if g.worker.leading {
		g.worker.leading = false
		g.machine.StopLeading(0)
		g.cancelSnapshot()
		g.multi.options.Changed()
	}
	g.mu.Lock()
	dirty := g.dirty
	g.servingEpoch, g.dirty = 0, false
	g.mu.Unlock()
	if dirty {
		began := time.Now()
		g.reload()
		g.multi.options.Logger.Info("rebuilt a replica, to drop changes that did not commit", "group", g.number, "took", time.Since(began))
	}
}

// restoreSnapshot replaces the state machine's contents by a snapshot, or empties it if given the zero snapshotFile.
func (g *Group) restoreSnapshot(b snapshotFile) {
	g.cancelSnapshot()
	g.replaceSnapshot(b)
	g.worker.position, g.worker.terms = b.position, nil
	g.reload()
}

// reload rebuilds the state machine from the snapshot and the log, up to the worker's position.
func (g *Group) reload() {
	g.cancelSnapshot()
	g.applied.Store(0)
	g.machine.Wipe()
	w := &g.worker
	w.assembly = assembly{}
	if g.currentSnapshot().index == 0 {
		return
	}
	apply := w.assembly.feeding(func(data []byte) error {
		return errors.Join(g.multi.ctx.Err(), g.machine.Apply(g.multi.ctx, data, false))
	})
	err := g.readLog(w.position.index, w.terms, apply)
	if err == nil {
		err = g.machine.Restored()
	}
	g.fail(err)
	if err == nil {
		g.applied.Store(w.position.index)
	}
}

// readLog visits the batches of the snapshot on disk, and then the data of the entries after it, through an index.
func (g *Group) readLog(through uint64, ts terms, visit func([]byte) error) error {
	b, dir := g.currentSnapshot(), g.multi.options.Dir
	if err := b.read(dir, g.number, visit); err != nil {
		return err
	}
	return g.multi.segments.keep(func(first uint64) error { return replay(dir, first, g.number, b.index, through, ts, visit) })
}
