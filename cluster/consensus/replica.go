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

// A replica is the loop's side of a group.
type replica struct {
	*Group
	id      uint64
	node    *raft.RawNode
	log     *recentLog
	vote    vote
	unsaved bool // the vote has a later commit than the disk
	roster  Roster
	handed  uint64 // the last index given to the worker
	stirred bool   // the node may have something ready

	hadLeader   bool
	saveAsked   atomic.Bool
	heard       map[uint64]time.Time
	probes      probes
	unreachable []uint64
	arrived     *arrival // a snapshot that the node has been given

	leadership
}

// resume makes the replica that the disk has, if any, and has the worker load it.
func (g *Group) resume(s *stored) error {
	if g.lastReplica = s.vote.replica; !s.vote.alive {
		return nil
	}
	if s.void {
		g.host.addReset(g.number)
	}
	g.base = s.base
	if err := g.start(s.vote, s.committed, s.tail); err != nil {
		return err
	}
	if s.committed.index > 0 {
		g.worker.terms, g.worker.position = s.terms.upTo(s.committed.index), s.committed
		g.worker.tasks.put(g.reload)
	}
	return nil
}

// create makes an empty replica, in place of any other. It has no Roster until a snapshot comes.
func (g *Group) create(id uint64) {
	g.discard()
	g.lastReplica = id
	err := g.start(vote{replica: id, alive: true}, position{}, nil)
	if err != nil {
		g.host.stop(err)
	}
}

func (g *Group) start(v vote, committed position, tail []*pb.Entry) (err error) {
	r := &replica{Group: g, id: v.replica, vote: v, unsaved: true, roster: committed.roster, handed: committed.index}
	r.heard, r.probes, r.stirred = map[uint64]time.Time{}, probes{}, true
	if r.log, err = newRecentLog(r, committed, tail); err != nil {
		return err
	}
	r.node, err = raft.NewRawNode(&raft.Config{
		ID: r.id, Storage: r.log, Applied: committed.index, Logger: newLogger(g.number),
		HeartbeatTick: 1, ElectionTick: electionTicks,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 1024, MaxInflightBytes: 4 << 20, MaxCommittedSizePerReady: math.MaxUint64,
		CheckQuorum: true, PreVote: true, ReadOnlyOption: raft.ReadOnlySafe,
		DisableProposalForwarding: true, StepDownOnRemoval: true,
	})
	g.replica = r
	g.committed.Store(committed.index)
	r.publish()
	return err
}

// discard forgets a replica that its group has removed.
func (g *Group) discard() {
	if g.replica == nil {
		return
	}
	g.resign()
	g.host.addVote(g.number, vote{replica: g.replica.id})
	if err := g.host.write(true); err != nil {
		g.host.stop(err)
		return
	}
	g.replica = nil
	g.committed.Store(0)
	g.mu.Lock()
	g.status = Status{}
	g.mu.Unlock()
	g.worker.tasks.put(func() { g.adopt(base{}) })
	g.host.options.Changed()
}

func (r *replica) publish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = Status{Replica: r.id, Term: r.vote.term, Roster: r.roster}
}

// store adds what must be on disk to the host's next write.
func (r *replica) store(ready raft.Ready) error {
	if !raft.IsEmptySnap(ready.Snapshot) {
		if err := r.host.onDisk(r.keepArrival); err != nil {
			return err
		}
		if err := r.log.reset(ready.Snapshot); err != nil {
			return err
		}
	}
	for _, e := range ready.Entries {
		r.host.addEntry(r.number, e)
	}
	if hard := ready.HardState; !raft.IsEmptyHardState(hard) {
		r.vote.term, r.vote.chosen, r.vote.commit, r.unsaved = hard.GetTerm(), hard.GetVote(), hard.GetCommit(), true
		r.publish()
	}
	if ready.MustSync || !raft.IsEmptySnap(ready.Snapshot) {
		r.saveVote()
	}
	return r.log.append(ready.Entries)
}

func (r *replica) saveVote() {
	if r.unsaved {
		r.host.addVote(r.number, r.vote)
		r.unsaved = false
	}
}

// deliver passes on what has committed.
func (r *replica) deliver(ready raft.Ready) {
	if !raft.IsEmptySnap(ready.Snapshot) {
		r.resign()
		b := r.arrived.base
		r.roster, r.handed, r.arrived = b.roster, b.index, nil
		r.worker.tasks.put(func() { r.adopt(b) })
		r.publish()
	}
	commands := make([]command, len(ready.CommittedEntries))
	for i, e := range ready.CommittedEntries {
		c := &commands[i]
		if e.GetType() == pb.EntryConfChange {
			r.changeRoster(e)
		} else {
			c.data = e.Data
		}
		c.position, r.handed = position{e.GetIndex(), e.GetTerm(), r.roster}, e.GetIndex()
		c.own = len(c.data) > 0 && r.confirmEntry(c.position)
	}
	if r.committed.Store(r.handed); len(commands) > 0 {
		r.worker.tasks.put(func() { r.apply(commands) })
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

func (r *replica) changeRoster(e *pb.Entry) {
	change, roster, err := decodeChange(e)
	if err != nil {
		r.host.stop(fmt.Errorf("group %d, entry %d: %w", r.number, e.GetIndex(), err))
		return
	}
	r.node.ApplyConfChange(change)
	r.roster, r.changing = roster, time.Time{}
	for replica := range r.heard {
		if !slices.Contains(roster.Replicas(), replica) {
			delete(r.heard, replica)
			delete(r.probes, replica)
		}
	}
	r.publish()
	r.host.options.Changed()
	r.host.errands.put(r.arrange)
	r.Heard(roster)
}

// decodeChange finds the Roster that a change makes in its context, so that a load needs no Raft to work that out.
func decodeChange(e *pb.Entry) (*pb.ConfChange, Roster, error) {
	change := new(pb.ConfChange)
	if err := proto.Unmarshal(e.Data, change); err != nil {
		return nil, Roster{}, err
	}
	roster, err := decodeRoster(change.Context)
	roster.Index = e.GetIndex()
	return change, roster, err
}
