// Package consensus runs a member's replicas of many Raft groups, on one log file and one goroutine.
//
// A leader's Machine makes its changes at once, and proposes them afterwards. So
// a leader that is deposed may hold changes that never commit, and then rebuilds
// the Machine from its snapshot and the log. Followers only apply what has committed.
//
// The loop owns Raft and the log, and never waits for a Machine. Each group has a
// worker, which does all that a Machine may take long over, in the order that the loop asks.
package consensus

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"gridis/persist/disk"
	"gridis/persist/wal"
	"gridis/store"
)

// Machine is the state that one group replicates.
type Machine interface {
	// Apply repeats an entry, or a snapshot's batch. An own entry's changes were made here.
	Apply(ctx context.Context, data []byte, own bool) error
	// Wipe empties the machine, and Restored follows the last Apply that fills it again.
	Wipe()
	Restored() error
	// Copy gives write the batches of a snapshot, which is of the moment at which it cuts.
	Copy(ctx context.Context, write func([]byte) error, cuts Cuts) error

	// Lead lets the machine serve. Follow ends that, and returns once no change is under way.
	Lead(ctx context.Context)
	Follow()
	// Drain comes before a Follow that is planned, and may refuse it for now.
	Drain() bool

	// Seal is told of changes that are about to be proposed. They are not until
	// before has succeeded, and do not count as committed until after has. It must not wait.
	Seal(data []byte) (before, after *store.Commit)
	// Stamp makes an entry of changes, which may be none. It must not wait, nor return nothing.
	Stamp(data []byte) []byte
}

// Peers is the other members.
type Peers interface {
	// Send may lose the message, and reports false if it surely has. It must not wait.
	Send(member uint64, message []byte) bool
	// Dial opens a connection that ends in the member's ReceiveSnapshot.
	Dial(ctx context.Context, member uint64) (net.Conn, error)
	// CanLead reports whether the member is willing, and has applied nearly up to commit.
	CanLead(member uint64, group int, commit uint64) bool
}

// Options configures a Host.
type Options struct {
	Dir      disk.Dir
	Reserve  *disk.Reserve // of Dir
	Member   uint64
	Machines []Machine // by group
	Peers    Peers
	// Compaction says how long the log may grow: to both some bytes, and a percentage of the snapshots.
	Compaction func() (bytes, percent int64)
	// Changed is called when a group begins or ends to serve, or its Roster changes. It must not wait.
	Changed func()
}

// Host is one member's part in every group.
type Host struct {
	options Options
	groups  []*Group
	errands mailbox // for the loop
	lanes   atomic.Uint64
	retire  atomic.Bool

	log      *wal.Log
	records  []byte // not yet written
	segments segments
	saves    saves

	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup
}

var errClosed = errors.New("the member is stopping")

// Open checks the files. Nothing runs until Start.
func Open(options Options) (*Host, error) {
	h := &Host{options: options, errands: newMailbox()}
	h.ctx, h.stop = context.WithCancelCause(context.Background())
	found, tail, err := scan(options.Dir, len(options.Machines))
	if err != nil {
		return nil, err
	}
	if h.log, err = wal.Open(options.Reserve, tail); err != nil {
		return nil, err
	}
	h.segments.first = h.log.Segment() + 1 - uint64(h.log.Segments())
	h.saves.open(tail.Bytes)
	if err := h.log.Rotate(); err != nil {
		return nil, err
	}
	for number, machine := range options.Machines {
		g := &Group{host: h, number: number, machine: machine, worker: worker{tasks: newMailbox()}}
		h.groups = append(h.groups, g)
		if err := g.resume(&found[number]); err != nil {
			return nil, err
		}
	}
	return h, errors.Join(h.write(true), h.removeStrays())
}

// Start loads the machines in the background, and takes part in the groups.
func (h *Host) Start() {
	h.running.Go(h.loop)
	h.running.Go(h.compactWhenDue)
	for _, g := range h.groups {
		h.running.Go(g.work)
	}
}

// Group returns a group by its number, whether or not this member has a replica of it.
func (h *Host) Group(number int) *Group { return h.groups[number] }

// Retire has every group that this member leads handed to another, from now on.
func (h *Host) Retire() {
	h.retire.Store(true)
	h.errands.put(func() {
		for _, g := range h.groups {
			g.arrange()
		}
	})
}

// Broken is closed if the Host can go on no longer. Close then says why.
func (h *Host) Broken() <-chan struct{} { return h.ctx.Done() }

// Close fails the commits that are open, and stops everything.
func (h *Host) Close() error {
	h.stop(errClosed)
	h.running.Wait()
	defer h.log.Close()
	if cause := context.Cause(h.ctx); cause != errClosed {
		return cause
	}
	return h.write(true)
}
