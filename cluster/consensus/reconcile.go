package consensus

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// Layout is the members that should hold a group's voters and learners, and the one that should lead it.
type Layout struct {
	Voters, Learners []uint64
	Leader           uint64
}

// SetLayout sets the layout that the group is moved towards, one configuration change at a time,
// whenever this member leads it.
func (g *Group) SetLayout(layout Layout) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.layout = layout
}

func (g *Group) reconcile() {
	g.mu.Lock()
	layout := g.layout
	g.mu.Unlock()
	switch r := g.replica; {
	case r == nil:
	case r.term == 0:
		r.campaignIfPreferred(layout)
	case r.transferee != 0 || len(layout.Voters) == 0:
	case g.Applied() == 0:
		r.transferWhileLoading()
	case g.multi.transferAll.Load():
		r.transferToFirstReady(append([]uint64{layout.Leader}, r.confState.voterMembers()...))
	case time.Since(r.confChangeAt) > electionTicks*tick && !r.addReplica(layout) && !r.removeReplica(layout):
		candidates := []uint64{layout.Leader}
		if g.multi.options.Reserve.Short() {
			candidates = append(candidates, r.confState.voterMembers()...) // the disk is full, so prefer any other leader
		}
		r.transferToFirstReady(candidates)
	}
}

// campaignIfPreferred starts an election without waiting for the timeout, if this is the only voter, or is the layout's
// leader and has seen no leader since it started.
func (r *replica) campaignIfPreferred(layout Layout) {
	status := r.node.BasicStatus()
	preferred := layout.Leader == MemberOf(r.id) && !r.multi.transferAll.Load() || len(r.confState.Voters) == 1
	r.hadLeader = r.hadLeader || status.Lead != 0
	if r.hadLeader && len(r.confState.Voters) > 1 {
		return
	}
	if preferred && status.Lead == 0 && status.RaftState != raft.StateCandidate && slices.Contains(r.confState.Voters, r.id) {
		_ = r.node.Campaign() // or else the usual election follows
		r.mayHaveReady = true
	}
}

func (cs ConfState) voterMembers() (members []uint64) {
	for _, replica := range cs.Voters {
		members = append(members, MemberOf(replica))
	}
	return members
}

// addReplica proposes a learner that the layout needs, or promotes one that has caught up. It reports
// whether it proposed a change.
func (r *replica) addReplica(layout Layout) bool {
	for _, member := range slices.Concat(layout.Voters, layout.Learners) {
		switch replica := r.confState.ReplicaOn(member); {
		case replica == 0:
			last, _ := r.log.LastIndex()
			return r.proposeConfChange(pb.ConfChangeAddLearnerNode, replicaID(last+1, member))
		case slices.Contains(layout.Voters, member) && slices.Contains(r.confState.Learners, replica) && r.isCaughtUp(replica):
			return r.removeDeadVoter(layout) || r.proposeConfChange(pb.ConfChangeAddNode, replica)
		}
	}
	return false
}

// removeReplica proposes to remove or demote a replica that the layout does not want, and reports whether it took a
// step. A live voter goes only once all the wanted voters are there, and only if a live majority remains.
func (r *replica) removeReplica(layout Layout) bool {
	for _, replica := range r.confState.Learners {
		if member := MemberOf(replica); !slices.Contains(layout.Voters, member) && !slices.Contains(layout.Learners, member) {
			return r.proposeConfChange(pb.ConfChangeRemoveNode, replica)
		}
	}
	voters := r.confState.voterMembers()
	if slices.ContainsFunc(layout.Voters, func(member uint64) bool { return !slices.Contains(voters, member) }) {
		return false
	}
	for _, replica := range r.confState.Voters {
		switch member := MemberOf(replica); {
		case slices.Contains(layout.Voters, member) || !r.hasQuorumWithout(replica):
		case replica == r.id:
			r.transferToFirstReady(append([]uint64{layout.Leader}, layout.Voters...))
			return r.transferee != 0
		default:
			return r.removeVoter(layout, replica)
		}
	}
	return false
}

// removeDeadVoter proposes to remove an unwanted voter that does not answer, just before its successor is promoted. The
// other way round there would be four voters, of which all three live ones are needed.
func (r *replica) removeDeadVoter(layout Layout) bool {
	for _, replica := range r.confState.Voters {
		if replica != r.id && !r.isLive(replica) && !slices.Contains(layout.Voters, MemberOf(replica)) && r.hasQuorumWithout(replica) {
			return r.removeVoter(layout, replica)
		}
	}
	return false
}

// removeVoter keeps it as a learner, if the layout wants that.
func (r *replica) removeVoter(layout Layout, replica uint64) bool {
	if slices.Contains(layout.Learners, MemberOf(replica)) {
		return r.proposeConfChange(pb.ConfChangeAddLearnerNode, replica)
	}
	return r.proposeConfChange(pb.ConfChangeRemoveNode, replica)
}

// hasQuorumWithout reports whether a majority of the other voters are live, and need no snapshot to take the next entry.
func (r *replica) hasQuorumWithout(replica uint64) bool {
	first, _ := r.log.FirstIndex()
	voters, ready := 0, 0
	r.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		if id == replica || progress.IsLearner {
			return
		}
		voters++
		if id == r.id || r.isLive(id) && progress.Next >= first {
			ready++
		}
	})
	return 2*ready > voters
}

func (r *replica) proposeConfChange(kind pb.ConfChangeType, replica uint64) bool {
	r.confChangeAt, r.mayHaveReady = time.Now(), true
	context := r.confState.after(kind, replica).Append(nil)
	return r.node.ProposeConfChange(&pb.ConfChange{Type: &kind, NodeId: &replica, Context: context}) == nil
}

// transferToFirstReady transfers leadership to the first of members that has a voter that is caught up.
func (r *replica) transferToFirstReady(members []uint64) {
	for _, member := range members {
		if replica := r.confState.ReplicaOn(member); replica != r.id && slices.Contains(r.confState.Voters, replica) && r.isCaughtUp(replica) {
			r.transferLeadership(replica)
			return
		}
	}
}

// transferWhileLoading gives leadership away if this replica has won an election while its state machine is still
// loading. The group would otherwise be unavailable until the load ends.
func (r *replica) transferWhileLoading() {
	at := slices.IndexFunc(r.confState.Voters, func(replica uint64) bool { return replica != r.id && r.isCaughtUp(replica) })
	r.mu.Lock()
	yields := at >= 0 && r.servingEpoch != r.leaderEpoch
	if yields {
		r.leaderEpoch = 0
	}
	r.mu.Unlock()
	if yields {
		r.endEpoch()
		r.node.TransferLeader(r.confState.Voters[at])
	}
}

func (r *replica) isLive(replica uint64) bool {
	return time.Since(r.lastContact[replica]) < electionTicks*tick/2
}

func (r *replica) isCaughtUp(replica uint64) (replicating bool) {
	r.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		replicating = replicating || id == replica && progress.State == tracker.StateReplicate
	})
	return replicating && r.isLive(replica) && r.multi.options.Peers.CanLead(MemberOf(replica), r.number, r.delivered)
}
