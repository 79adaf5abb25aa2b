// Package consensus runs a member's replicas of many Raft groups, on one log file and one goroutine.
//
// A leader's StateMachine makes its changes at once, and proposes them afterwards. So
// a leader that is deposed may hold changes that never commit, and then rebuilds
// the StateMachine from its snapshot and the log. Followers only apply what has committed.
//
// The loop owns Raft and the log, and never waits for a StateMachine. Each group has a
// worker, which does all that a StateMachine may take long over, in the order that the loop asks.
package consensus

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"gridis/persist/disk"
	"gridis/persist/wal"
	"gridis/store"
)

// StateMachine is the state that one group replicates.
type StateMachine interface {
	// Apply applies a committed entry, or a batch of a snapshot. own says that this member proposed the entry, and so
	// has made its changes already.
	Apply(ctx context.Context, data []byte, own bool) error
	// Wipe empties the state machine before a reload. Restored is called after that reload's last Apply.
	Wipe()
	Restored() error
	// Snapshot passes the whole state to write, in batches. It must end by calling one of cuts,
	// which fixes its log position.
	Snapshot(ctx context.Context, write func([]byte) error, cuts Cuts) error

	// StartLeading lets the state machine serve requests. StopLeading ends that, and returns
	// once no change is under way. In a planned transfer, successor is the member that is to lead, and
	// the state machine may still append, and wait for the commit. Otherwise it is 0.
	StartLeading(ctx context.Context)
	StopLeading(successor uint64)
	// Drain waits for long commands before a leadership transfer. It reports false to put the transfer off.
	Drain() bool

	// Seal is called for each proposal once it is complete. It is proposed only once before has succeeded,
	// and counts as committed only once after has. Either may be nil. It must not wait.
	Seal() (before, after *store.Commit)
	// Stamp turns changes, which may be none, into the data of an entry. It must not wait, and its
	// result must not be empty. Neither that nor a batch of a snapshot may end in the byte 0xfe.
	Stamp(data []byte) []byte
}

// Peers is the other members.
type Peers interface {
	// Send may lose the message, and reports false if it surely has. It must not wait.
	Send(member uint64, message []byte) bool
	// Dial opens a connection that the member passes to its ReceiveSnapshot. It fails once ctx ends or the member has gone.
	Dial(ctx context.Context, member uint64) (net.Conn, error)
	// CanLead reports whether the member is willing, and has applied nearly up to commit.
	CanLead(member uint64, group int, commit uint64) bool
}

// Options configures a MultiRaft.
type Options struct {
	Dir      disk.Dir
	Reserve  *disk.Reserve // of Dir
	Member   uint64
	Machines []StateMachine // by group
	Peers    Peers
	// Compaction gives the thresholds for compacting the log: it must exceed both bytes, and
	// percent of the snapshots' size.
	Compaction func() (bytes, percent int64)
	// MaxMemory gives the member's limit, or 0, of which the log in memory may take a share. Nil is no limit.
	MaxMemory func() int64
	// Changed is called when a group begins or ends to serve, or its ConfState changes. It must not wait.
	Changed func()
	// Logger takes its messages. Nil is slog's default.
	Logger *slog.Logger
}

// MultiRaft runs this member's replicas of all the groups.
type MultiRaft struct {
	options     Options
	groups      []*Group
	tasks       taskQueue // for the loop
	serial      atomic.Uint64
	transferAll atomic.Bool

	log       *wal.Log
	records   []byte // not yet written
	retention retention
	segments  segments
	saves     saves

	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup
}

var errClosed = errors.New("the member is stopping")

// Open checks the files. Nothing runs until Start.
func Open(options Options) (*MultiRaft, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	mr := &MultiRaft{options: options, tasks: newTaskQueue()}
	mr.ctx, mr.stop = context.WithCancelCause(context.Background())
	found, tail, err := scan(options.Dir, len(options.Machines))
	if err != nil {
		return nil, err
	}
	if mr.log, err = wal.Open(options.Reserve, tail, options.Logger); err != nil {
		return nil, err
	}
	mr.segments.first = mr.log.Segment() + 1 - uint64(mr.log.Segments())
	mr.saves.open(tail.Bytes)
	if err := mr.log.Rotate(); err != nil {
		mr.log.Close()
		return nil, err
	}
	for number, machine := range options.Machines {
		g := &Group{multi: mr, number: number, machine: machine, worker: worker{tasks: newTaskQueue()}}
		mr.groups = append(mr.groups, g)
		if err := g.resume(&found[number]); err != nil {
			mr.log.Close()
			return nil, err
		}
	}
	return mr, errors.Join(mr.write(true), mr.removeStaleSnapshots())
}

// Start loads the machines in the background, and takes part in the groups.
func (mr *MultiRaft) Start() {
	mr.running.Go(mr.loop)
	mr.running.Go(mr.compactWhenDue)
	for _, g := range mr.groups {
		mr.running.Go(g.work)
	}
}

// Group returns a group by its number, whether or not this member has a replica of it.
func (mr *MultiRaft) Group(number int) *Group { return mr.groups[number] }

// TransferAll transfers the leadership of every group that this member leads, now or later, to another member.
func (mr *MultiRaft) TransferAll() {
	mr.transferAll.Store(true)
	mr.tasks.put(func() {
		for _, g := range mr.groups {
			g.reconcile()
		}
	})
}

// Broken is closed if the MultiRaft can go on no longer. Close then says why.
func (mr *MultiRaft) Broken() <-chan struct{} { return mr.ctx.Done() }

// Close fails the commits that are open, and stops everything.
func (mr *MultiRaft) Close() error {
	mr.stop(errClosed)
	mr.running.Wait()
	defer mr.log.Close()
	if cause := context.Cause(mr.ctx); cause != errClosed {
		return cause
	}
	return mr.write(true)
}
