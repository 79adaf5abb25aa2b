package consensus

import (
	"sync"
	"sync/atomic"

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
	pending            atomic.Bool   // the loop has proposals to look at
	settled            atomic.Uint64 // the sequence of the last proposal that has its outcome
	catchingUp         atomic.Bool   // proposals may be waiting for a voter that is behind

	mu           sync.Mutex
	leaderEpoch  uint64 // the lane of the loop's present epoch as leader, or 0
	servingEpoch uint64 // the same for the worker's. Changes are taken only while the two agree
	sequence     uint64
	open         *proposal
	sealed       []*proposal
	dirty        bool // the machine holds changes that will not commit
	layout       Layout
	status       Status
	snapshot     snapshotFile
	stall        stall

	lastReplica uint64   // the highest that this member has had; the loop's
	replica     *replica // the loop's; nil if there is none
	worker      worker
}

// A proposal is the transactions that share a commit, on their way to it.
type proposal struct {
	commit   *store.Commit
	sequence uint64
	data     []byte
	// logged makes it an entry. Otherwise it has only reads, for which a quorum's heartbeat is enough.
	logged        bool
	before, after *store.Commit
	confirmed     bool
	readNumber    uint64
	position      position // once it is confirmed, if it is logged
}

// Append takes changes that the machine has made, which fill appends to its argument.
// Calls of fill are in the order of the log.
func (g *Group) Append(fill func([]byte) []byte) *store.Commit {
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.openProposal()
	if f == nil {
		g.markDirty()
		return store.Failed(ErrDeposed)
	}
	f.data, f.logged = fill(f.data), true
	return f.commit
}

// Confirm succeeds once all changes so far have committed, and this member has been shown to be the leader still.
func (g *Group) Confirm() *store.Commit { return g.barrier(false) }

// AppendNoop is Confirm, and also makes sure that the log has an entry from after the call.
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

// openProposal returns the open proposal, or nil if the group is not led from here. It needs g.mu.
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

// Rebuild has the machine filled anew from the disk, which ends any epoch as leader. It does not wait.
func (g *Group) Rebuild() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.markDirty()
}

// markDirty needs g.mu.
func (g *Group) markDirty() {
	if !g.dirty {
		g.dirty = true
		g.multi.tasks.put(g.endEpoch)
	}
}

// Committed is the highest index that this member knows to have committed.
func (g *Group) Committed() uint64 { return g.committed.Load() }

// Applied is the highest index that the machine shows, or 0 while it is being loaded.
func (g *Group) Applied() uint64 { return g.applied.Load() }

// Status describes a member's replica.
type Status struct {
	Replica               uint64 // 0 if it has none
	Term, Commit, Applied uint64
	ConfState             ConfState
	// Leads is Raft's word, whether or not the machine serves. It does not travel.
	Leads bool
}

// Status takes a reading.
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

// ReadStatus takes what Append added.
func ReadStatus(r *codec.Reader) Status {
	return Status{uint64(r.Int()), uint64(r.Int()), uint64(r.Int()), uint64(r.Int()), ReadConfState(r), false}
}

// ObserveConfState takes another member's committed ConfState, from which a replica learns that it has been removed.
func (g *Group) ObserveConfState(confState ConfState) {
	if replica := g.Status().Replica; replica != 0 && confState.hasRemoved(replica) {
		g.multi.tasks.put(func() {
			if g.replica != nil && g.replica.id == replica {
				g.discard()
			}
		})
	}
}
