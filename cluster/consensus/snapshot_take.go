package consensus

import (
	"context"
	"errors"
	"fmt"

	"go.etcd.io/raft/v3"

	"gridis/persist/snapshot"
	"gridis/store"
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
	source snapshotSource
	cancel func()
	done   chan struct{}
	err    error
}

// A snapshotSource is what a snapshot is made from.
type snapshotSource uint8

const (
	// fromMachine is the state machine. On a leader that holds uncommitted changes, so the snapshot waits for them to commit.
	fromMachine snapshotSource = iota
	// fromLog is the last snapshot and the entries since, one after the other. The result is larger, but waits for nothing.
	fromLog
)

func (g *Group) cancelSnapshot() {
	if c := g.worker.snapshotJob; c != nil {
		c.cancel()
		<-c.done
		g.worker.snapshotJob = nil
	}
}

// startSnapshot returns the snapshot that is under way, after starting one if need be. Only the worker may call it.
func (g *Group) startSnapshot(replica uint64, source snapshotSource) *snapshotJob {
	w := &g.worker
	if c := w.snapshotJob; c != nil && source == fromLog && c.source != fromLog {
		g.cancelSnapshot()
	}
	if c := w.snapshotJob; c != nil {
		select {
		case <-c.done:
		default:
			return c
		}
	}
	fill := g.copyMachine(w.leading)
	if source == fromLog {
		fill = g.copyLog(w.position, w.terms)
	}
	ctx, cancel := context.WithCancel(g.multi.ctx)
	c := &snapshotJob{source: source, cancel: cancel, done: make(chan struct{})}
	w.snapshotJob = c
	go func() {
		defer close(c.done)
		defer cancel()
		if c.err = g.takeSnapshot(ctx, replica, fill); c.err != nil && !isAbandoned(c.err) {
			g.multi.options.Logger.Error("a snapshot failed, and will be tried again", "group", g.number, "error", c.err)
		}
	}()
	return c
}

// requestSnapshot has the worker take a snapshot, if the one on disk is too old to send to a follower.
func (r *replica) requestSnapshot() {
	if !r.snapshotRequested.CompareAndSwap(false, true) {
		return
	}
	source := fromMachine
	if !r.hasQuorumWithout(raft.None) {
		source = fromLog // nothing can commit until the follower has it
	}
	r.worker.tasks.put(func() {
		first, _ := r.log.FirstIndex()
		if b := r.currentSnapshot(); b.index+1 < first || b.index < r.worker.position.confState.Index {
			r.startSnapshot(r.id, source)
		}
		r.snapshotRequested.Store(false)
	})
}

// A snapshotFiller gives a snapshot its batches, and returns its position.
type snapshotFiller func(ctx context.Context, add func([]byte) error) (position, error)

func (g *Group) takeSnapshot(ctx context.Context, replica uint64, fill snapshotFiller) error {
	file, err := snapshot.Create(g.multi.options.Dir, fmt.Sprintf("%s-%d", snapshot.Prefix, g.number))
	if err != nil {
		return err
	}
	defer file.Discard()
	b := snapshotFile{replica: replica}
	if b.position, err = fill(ctx, file.Add); err != nil {
		return err
	}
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

func (g *Group) copyLog(through position, ts terms) snapshotFiller {
	return func(ctx context.Context, add func([]byte) error) (position, error) {
		return through, g.readLog(through.index, ts, func(data []byte) error { return errors.Join(ctx.Err(), add(data)) })
	}
}

func (g *Group) copyMachine(leading bool) snapshotFiller {
	return func(ctx context.Context, add func([]byte) error) (position, error) {
		ctx, abandon := context.WithCancel(ctx)
		defer abandon()
		c := cut{Group: g, abandon: abandon}
		cuts := Cuts{Latest: c.atApplied, Applied: c.atApplied}
		if leading {
			cuts.Latest = c.atOpenProposal
		}
		write := func(batch []byte) error {
			if len(batch) <= PieceBytes {
				return add(batch)
			}
			return (&assembly{batch, len(batch)}).writePieces(add) // so that it is not copied whole
		}
		if err := g.machine.Snapshot(ctx, write, cuts); err != nil {
			return position{}, err
		}
		if c.proposal != nil {
			// The snapshot includes uncommitted changes, so it is valid only if they commit.
			if !succeeds(ctx, c.proposal.commit) {
				return position{}, ErrAbandoned
			}
			c.position = c.proposal.position
		}
		if ctx.Err() != nil {
			return position{}, ErrAbandoned
		}
		return c.position, c.assembly.writePieces(add)
	}
}

// succeeds waits for a commit, and reports false if it fails or ctx ends first.
func succeeds(ctx context.Context, commit *store.Commit) bool {
	ctx, wake := context.WithCancel(ctx)
	defer wake()
	if commit.Follow(wake) {
		<-ctx.Done()
	}
	settled, err := commit.Outcome()
	return settled && err == nil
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
