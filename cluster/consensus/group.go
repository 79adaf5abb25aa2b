package consensus

import (
	"sync"
	"sync/atomic"
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
)

// ErrDeposed fails the commits that were open when a leader ceased to be one.
const ErrDeposed resp.Error = "UNCERTAIN the partition's leader changed before the outcome was known: a write may or may not have been applied"

// Group is one Raft group, as far as this member is concerned.
type Group struct {
	multi   *MultiRaft
	number  int
	machine StateMachine

	committed, applied atomic.Uint64
	leads              atomic.Bool
	pending            atomic.Bool               // the loop has proposals to look at
	settled            atomic.Uint64             // the sequence of the last proposal that has its outcome
	catchingUp         atomic.Bool               // proposals may be waiting for a voter that is behind
	unapplied          atomic.Int64              // bytes of committed entries that wait for the worker
	resumeAt           atomic.Pointer[time.Time] // when writers may go on, if they are being slowed

	mu sync.Mutex
	// leaderEpoch identifies the loop's current period as Raft leader. It is 0 while this member does not lead.
	leaderEpoch uint64
	// servingEpoch is the epoch in which the worker has called StartLeading. Proposals are accepted only
	// while it equals leaderEpoch.
	servingEpoch uint64
	sequence     uint64
	open         *proposal
	sealed       []*proposal
	dirty        bool // the state machine holds changes that will not commit
	layout       Layout
	status       Status
	snapshot     snapshotFile
	stall        stall

	lastReplica uint64   // the highest replica ID that this member has had; used only by the loop
	replica     *replica // nil if this member has none; used only by the loop
	worker      worker
}

// A proposal is a batch of transactions that commit together, as one Raft entry or one ReadIndex. It is open while
// transactions may join it, then sealed, proposed to Raft, confirmed by a quorum, and settled.
type proposal struct {
	commit   *store.Commit
	sequence uint64
	data     []byte
	// logged says that it becomes a log entry. Otherwise it has only reads, and a ReadIndex confirms it.
	logged        bool
	before, after *store.Commit
	confirmed     bool
	readNumber    uint64
	position      position // once it is confirmed, if it is logged
	// stamped is the data of its entry, or of all its pieces. The counts are of those entries.
	stamped                      []byte
	entries, proposed, committed int
	idleTicks                    int // since it became the oldest, or a piece of it committed
}

// Append adds changes that the state machine has already made to the open proposal, and returns its commit. fill
// appends their encoding to its argument. Calls of fill are in the order of the log.
func (g *Group) Append(fill func([]byte) []byte) *store.Commit {
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.openProposal()
	if f == nil {
		g.markDirty()
		return store.Failed(ErrDeposed)
	}
	f.data, f.logged = fill(f.data), true
	if len(f.data) > PieceBytes/2 {
		g.sealOpen()
	}
	return f.commit
}

// AppendLarge is Append for changes that are encoded already. It keeps data, and does not copy it. Calls of ordered
// are in the order of the log.
func (g *Group) AppendLarge(data []byte, ordered func()) *store.Commit {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sealOpen()
	f := g.openProposal()
	if f == nil {
		g.markDirty()
		return store.Failed(ErrDeposed)
	}
	ordered()
	f.data, f.logged = data, true
	g.sealOpen()
	return f.commit
}

// sealOpen lets nothing more join the open proposal, if there is one. It needs g.mu.
func (g *Group) sealOpen() {
	if g.open != nil {
		g.sealed, g.open = append(g.sealed, g.open), nil
		g.wake()
	}
}

// Confirm is the barrier for a linearizable read. Its commit succeeds once all changes so far have committed, and a
// quorum has confirmed that this member still leads.
func (g *Group) Confirm() *store.Commit { return g.barrier(false) }

// AppendNoop is Confirm, but always writes a log entry, even one with a stamp and no changes.
func (g *Group) AppendNoop() *store.Commit { return g.barrier(true) }

func (g *Group) barrier(logged bool) *store.Commit {
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.openProposal()
	if f == nil {
		return store.Failed(ErrDeposed)
	}
	f.logged = f.logged || logged
	return f.commit
}

// openProposal returns the proposal that transactions may join, and starts one if there is none. It returns nil unless
// this member is the serving leader. It needs g.mu.
func (g *Group) openProposal() *proposal {
	if g.leaderEpoch == 0 || g.leaderEpoch != g.servingEpoch {
		return nil
	}
	if g.open == nil {
		g.sequence++
		g.open = &proposal{commit: store.NewCommitIn(g.leaderEpoch, g.sequence), sequence: g.sequence}
		g.wake()
	}
	return g.open
}

func (g *Group) wake() {
	g.pending.Store(true)
	g.multi.tasks.wake()
}

// Rebuild asks for the state machine to be reloaded from the disk, which ends any leader epoch. It does not wait.
func (g *Group) Rebuild() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.markDirty()
}

// markDirty notes that the state machine holds changes that will not commit, and ends the leader epoch, after which the
// worker reloads it. It needs g.mu.
func (g *Group) markDirty() {
	if !g.dirty {
		g.dirty = true
		g.multi.tasks.put(g.endEpoch)
	}
}

// Committed is the highest index that this member knows to have committed.
func (g *Group) Committed() uint64 { return g.committed.Load() }

// Applied is the last index applied to the state machine, or 0 while that is being loaded.
func (g *Group) Applied() uint64 { return g.applied.Load() }

// Status describes a member's replica.
type Status struct {
	Replica               uint64 // 0 if it has none
	Term, Commit, Applied uint64
	ConfState             ConfState
	// Leads says that Raft has elected this replica, whether or not the state machine serves yet. Append leaves it out.
	Leads bool
}

// Status returns the current state of this member's replica.
func (g *Group) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.status
	s.Commit, s.Applied, s.Leads = g.Committed(), g.Applied(), g.leads.Load() && s.Replica != 0
	return s
}

// Append adds the status to a record.
func (s Status) Append(r codec.Record) codec.Record {
	return s.ConfState.Append(r.Int(int64(s.Replica)).Int(int64(s.Term)).Int(int64(s.Commit)).Int(int64(s.Applied)))
}

// ReadStatus decodes what Status.Append wrote.
func ReadStatus(r *codec.Reader) Status {
	return Status{uint64(r.Int()), uint64(r.Int()), uint64(r.Int()), uint64(r.Int()), readConfState(r), false}
}

// ObserveConfState takes a committed configuration, and discards this member's replica if that shows it to have been
// removed. Raft itself may never tell a removed replica. The replica stays until isKnown says that the
// voters have that configuration, since those who still go by the one before may need its vote.
func (g *Group) ObserveConfState(confState ConfState, isKnown func() bool) {
	if replica := g.Status().Replica; replica != 0 && confState.hasRemoved(replica) && isKnown() {
		g.multi.tasks.put(func() {
			if g.replica != nil && g.replica.id == replica {
				g.discard()
			}
		})
	}
}
