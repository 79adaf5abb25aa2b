package consensus

import (
	"context"
	"errors"
	"fmt"

	"gridis/persist/snapshot"
)

// Cuts are how a StateMachine ends a snapshot, and fixes its position in the log. Each calls whole while no
// entry can be appended or applied. If whole reports that the snapshot is complete, the cut takes the current
// position and reports true.
type Cuts struct {
	// Latest is for a snapshot of all that the state machine holds, which on a leader includes uncommitted changes.
	// Applied is for one of committed entries only.
	Latest, Applied func(whole func() bool) bool
}

// snapshotJob is a snapshot under way. A change of role abandons it.
type snapshotJob struct {
	cancel func()
	done   chan struct{}
	err    error
}

func (g *Group) cancelSnapshot() {
	if c := g.worker.snapshotJob; c != nil {
		c.cancel()
		<-c.done
		g.worker.snapshotJob = nil
	}
}

// startSnapshot returns the snapshot that is under way, after starting one if need be. Only the worker may call it.
func (g *Group) startSnapshot(replica uint64) *snapshotJob {
	if c := g.worker.snapshotJob; c != nil {
		select {
		case <-c.done:
		default:
			return c
		}
	}
	ctx, cancel := context.WithCancel(g.multi.ctx)
	c, leading := &snapshotJob{cancel: cancel, done: make(chan struct{})}, g.worker.leading
	g.worker.snapshotJob = c
	go func() {
		defer close(c.done)
		defer cancel()
		if c.err = g.takeSnapshot(ctx, replica, leading); c.err != nil && !isAbandoned(c.err) {
			g.multi.options.Logger.Error("a snapshot failed, and will be tried again", "group", g.number, "error", c.err)
		}
	}()
	return c
}

// requestSnapshot has the worker take a snapshot, if the one on disk is too old to send to a follower.
func (r *replica) requestSnapshot() {
	if r.snapshotRequested.CompareAndSwap(false, true) {
		r.worker.tasks.put(func() {
			first, _ := r.log.FirstIndex()
			if b := r.currentSnapshot(); b.index+1 < first || b.index < r.worker.position.confState.Index {
				r.startSnapshot(r.id)
			}
			r.snapshotRequested.Store(false)
		})
	}
}

func (g *Group) takeSnapshot(ctx context.Context, replica uint64, leading bool) error {
	file, err := snapshot.Create(g.multi.options.Dir, fmt.Sprintf("%s-%d", snapshot.Prefix, g.number))
	if err != nil {
		return err
	}
	defer file.Discard()
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	c := cut{Group: g, abandon: abandon}
	cuts := Cuts{Latest: c.atApplied, Applied: c.atApplied}
	if leading {
		cuts.Latest = c.atOpenProposal
	}
	write := func(batch []byte) error {
		if len(batch) <= PieceBytes {
			return file.Add(batch)
		}
		return (&assembly{batch, len(batch)}).writePieces(file.Add) // so that it is not copied whole
	}
	if err := g.machine.Snapshot(ctx, write, cuts); err != nil {
		return err
	}
	if c.proposal != nil {
		// The snapshot includes uncommitted changes, so it is valid only if they commit.
		if c.proposal.commit.Wait() != nil {
			return ErrAbandoned
		}
		c.position = c.proposal.position
	}
	if ctx.Err() != nil {
		return ErrAbandoned
	}
	if err := c.assembly.writePieces(file.Add); err != nil {
		return err
	}
	b := snapshotFile{position: c.position, replica: replica}
	if err := file.End(b.mark(g.number)); err != nil {
		return err
	}
	b.bytes = file.Size()
	if err := file.PublishAs(b.name(g.number)); err != nil {
		return err
	}
	g.replaceSnapshot(b)
	return nil
}

// ErrAbandoned ends a snapshot that is simply to be taken again.
var ErrAbandoned = errors.New("the replica changed during its snapshot")

func isAbandoned(err error) bool {
	return errors.Is(err, ErrAbandoned) || errors.Is(err, context.Canceled)
}

// A cut is the log position at which a snapshot ends.
type cut struct {
	*Group
	abandon  func()
	position position
	assembly assembly
	proposal *proposal // on a leader, the proposal whose entry will give the position
}

func (c *cut) atApplied(whole func() bool) bool {
	c.worker.applying.Lock()
	defer c.worker.applying.Unlock()
	c.position, c.assembly = c.worker.position, c.worker.assembly
	return whole()
}

func (c *cut) atOpenProposal(whole func() bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.leaderEpoch == 0 || c.leaderEpoch != c.servingEpoch || c.dirty {
		c.abandon()
		return true
	}
	if !whole() {
		return false
	}
	c.proposal = c.openProposal()
	c.proposal.logged = true
	c.sealOpen()
	return true
}
