package consensus

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// A replica is this member's Raft node in a group, and the state that only the loop uses.
type replica struct {
	*Group
	id           uint64
	node         *raft.RawNode
	log          *memoryLog
	hardState    hardState
	unsaved      bool // the hard state has changed since it was written
	confState    ConfState
	delivered    uint64 // the last index given to the worker
	mayHaveReady bool   // the node may have something ready

	hadLeader         bool
	snapshotRequested atomic.Bool
	lastContact       map[uint64]time.Time
	probes            probes
	restoring         map[uint64]restore // by replica
	unreachable       []uint64
	received          *receivedSnapshot // a snapshot that Raft has been given, and has yet to accept or ignore

	leadership
}

// resume makes the replica that the disk has, if any, and has the worker load it.
func (g *Group) resume(s *stored) error {
	g.lastReplica = s.hardState.replica
	if !s.hardState.alive {
		return nil
	}
	if s.obsolete {
		g.multi.addReset(g.number)
	}
	g.snapshot = s.snapshot
	if err := g.start(s.hardState, s.committed, s.tail); err != nil {
		return err
	}
	if s.committed.index > 0 {
		g.worker.terms, g.worker.position = s.terms.upTo(s.committed.index), s.committed
		g.worker.tasks.put(g.reload)
	}
	return nil
}

// create makes an empty replica, in place of any other. It has no ConfState until a snapshot comes.
func (g *Group) create(id uint64) {
	g.discard()
	g.lastReplica = id
	err := g.start(hardState{replica: id, alive: true}, position{}, nil)
	if err != nil {
		g.multi.stop(err)
	}
}

func (g *Group) start(v hardState, committed position, tail []*pb.Entry) (err error) {
	r := &replica{Group: g, id: v.replica, hardState: v, unsaved: true, confState: committed.confState, delivered: committed.index}
	r.lastContact, r.probes, r.mayHaveReady = map[uint64]time.Time{}, probes{}, true
	r.restoring = map[uint64]restore{}
	if r.log, err = newMemoryLog(r, committed, tail); err != nil {
		return err
	}
	r.node, err = raft.NewRawNode(&raft.Config{
		ID: r.id, Storage: r.log, Applied: committed.index, Logger: newLogger(g.multi.options.Logger.With("group", g.number)),
		HeartbeatTick: 1, ElectionTick: electionTicks,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 1024, MaxInflightBytes: 4 << 20, MaxCommittedSizePerReady: math.MaxUint64,
		CheckQuorum: true, PreVote: true, ReadOnlyOption: raft.ReadOnlySafe,
		DisableProposalForwarding: true, StepDownOnRemoval: true,
	})
	g.replica = r
	g.committed.Store(committed.index)
	r.publishStatus()
	return err
}

// discard forgets a replica that its group has removed.
func (g *Group) discard() {
	if g.replica == nil {
		return
	}
	g.endEpoch()
	g.multi.addHardState(g.number, hardState{replica: g.replica.id})
	if err := g.multi.write(true); err != nil {
		g.multi.stop(err)
		return
	}
	g.replica = nil
	g.committed.Store(0)
	g.mu.Lock()
	g.status = Status{}
	g.mu.Unlock()
	g.worker.tasks.put(func() { g.restoreSnapshot(snapshotFile{}) })
	g.multi.options.Changed()
}

func (r *replica) publishStatus() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = Status{Replica: r.id, Term: r.hardState.term, ConfState: r.confState}
}

// store adds what must be on disk to the MultiRaft's next write.
func (r *replica) store(ready raft.Ready) error {
	if !raft.IsEmptySnap(ready.Snapshot) {
		if err := r.multi.onDisk(r.installReceived); err != nil {
			return err
		}
		if err := r.log.reset(ready.Snapshot); err != nil {
			return err
		}
	}
	for _, e := range ready.Entries {
		r.multi.addEntry(r.number, e)
	}
	if hard := ready.HardState; !raft.IsEmptyHardState(hard) {
		r.hardState.term, r.hardState.votedFor, r.hardState.commit, r.unsaved = hard.GetTerm(), hard.GetVote(), hard.GetCommit(), true
		r.publishStatus()
	}
	if mustSync(ready) {
		r.saveHardState()
	}
	return r.log.append(ready.Entries)
}

func (r *replica) saveHardState() {
	if r.unsaved {
		r.multi.addHardState(r.number, r.hardState)
		r.unsaved = false
	}
}

// deliver passes committed entries and any snapshot to the worker, and confirms the proposals that
// they or a ReadIndex answer.
func (r *replica) deliver(ready raft.Ready) {
	if !raft.IsEmptySnap(ready.Snapshot) {
		r.endEpoch()
		b := r.received.snapshotFile
		r.confState, r.delivered, r.received = b.confState, b.index, nil
		r.worker.tasks.put(func() { r.restoreSnapshot(b) })
		r.publishStatus()
	}
	committed := make([]committedEntry, len(ready.CommittedEntries))
	for i, e := range ready.CommittedEntries {
		c := &committed[i]
		if isConfChange(e) {
			r.applyConfChange(e)
		} else {
			c.data = e.Data
		}
		c.position, r.delivered = position{e.GetIndex(), e.GetTerm(), r.confState}, e.GetIndex()
		if len(c.data) > 0 {
			c.proposed = r.confirmEntry(c.position)
		}
		r.addUnapplied(len(c.data))
	}
	r.committed.Store(r.delivered)
	if len(committed) > 0 {
		r.worker.tasks.put(func() { r.apply(committed) })
	}
	for _, state := range ready.ReadStates {
		r.confirmRead(state.RequestCtx)
	}
	for _, replica := range r.unreachable {
		r.node.ReportUnreachable(replica)
		delete(r.probes, replica)
	}
	r.unreachable = r.unreachable[:0]
}

func (r *replica) applyConfChange(e *pb.Entry) {
	change, confState, err := decodeConfChange(e)
	if err != nil {
		r.multi.stop(fmt.Errorf("group %d, entry %d: %w", r.number, e.GetIndex(), err))
		return
	}
	r.node.ApplyConfChange(change)
	r.confState, r.confChangeAt = confState, time.Time{}
	for replica := range r.lastContact {
		if !slices.Contains(confState.Replicas(), replica) {
			delete(r.lastContact, replica)
			delete(r.probes, replica)
		}
	}
	r.publishStatus()
	r.multi.options.Changed()
	r.multi.tasks.put(r.reconcile)
}

// decodeConfChange also returns the resulting ConfState, which the proposer put in the change's context so that loading
// the log needs no Raft node.
func decodeConfChange(e *pb.Entry) (*pb.ConfChange, ConfState, error) {
	change := new(pb.ConfChange)
	if err := proto.Unmarshal(e.Data, change); err != nil {
		return nil, ConfState{}, err
	}
	confState, err := decodeConfState(change.Context)
	confState.Index = e.GetIndex()
	return change, confState, err
}
