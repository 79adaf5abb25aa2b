package consensus

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// Layout is where a group is meant to be, by members.
type Layout struct {
	Voters, Learners []uint64
	Leader           uint64
}

// Arrange has the group brought to a layout, a step at a time, whenever this member leads it.
func (g *Group) Arrange(layout Layout) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.layout = layout
}

func (g *Group) arrange() {
	g.mu.Lock()
	layout := g.layout
	g.mu.Unlock()
	switch r := g.replica; {
	case r == nil:
	case r.term == 0:
		r.stand(layout)
	case r.successor != 0 || len(layout.Voters) == 0:
	case g.Applied() == 0:
		r.giveWay()
	case g.host.retire.Load():
		r.offerLead(append([]uint64{layout.Leader}, r.roster.voterMembers()...))
	case time.Since(r.changing) > electionTicks*tick && !r.addReplica(layout) && !r.removeReplica(layout):
		heirs := []uint64{layout.Leader}
		if g.host.options.Reserve.Short() {
			heirs = append(heirs, r.roster.voterMembers()...) // any with room can take the writes that this member refuses
		}
		r.offerLead(heirs)
	}
}

// stand spares a group that has just started the wait for an election, if it is clear who should win.
func (r *replica) stand(layout Layout) {
	status := r.node.BasicStatus()
	favoured := layout.Leader == MemberOf(r.id) && !r.host.retire.Load() || len(r.roster.Voters) == 1
	if r.hadLeader = r.hadLeader || status.Lead != 0; r.hadLeader && len(r.roster.Voters) > 1 {
		return
	}
	if favoured && status.Lead == 0 && status.RaftState != raft.StateCandidate && slices.Contains(r.roster.Voters, r.id) {
		_ = r.node.Campaign() // or else the usual election follows
		r.stirred = true
	}
}

func (r Roster) voterMembers() (members []uint64) {
	for _, replica := range r.Voters {
		members = append(members, MemberOf(replica))
	}
	return members
}

// addReplica adds one that is missing as a learner, or makes a voter of one that has caught up.
func (r *replica) addReplica(layout Layout) bool {
	for _, member := range slices.Concat(layout.Voters, layout.Learners) {
		switch replica := r.roster.On(member); {
		case replica == 0:
			last, _ := r.log.LastIndex()
			return r.change(pb.ConfChangeAddLearnerNode, replicaID(last+1, member))
		case slices.Contains(layout.Voters, member) && slices.Contains(r.roster.Learners, replica) && r.keepsUp(replica):
			return r.change(pb.ConfChangeAddNode, replica)
		}
	}
	return false
}

// removeReplica removes a voter only once all that are wanted are there, and if a live majority remains.
func (r *replica) removeReplica(layout Layout) bool {
	for _, replica := range r.roster.Learners {
		if member := MemberOf(replica); !slices.Contains(layout.Voters, member) && !slices.Contains(layout.Learners, member) {
			return r.change(pb.ConfChangeRemoveNode, replica)
		}
	}
	voters := r.roster.voterMembers()
	if slices.ContainsFunc(layout.Voters, func(member uint64) bool { return !slices.Contains(voters, member) }) {
		return false
	}
	for _, replica := range r.roster.Voters {
		switch member := MemberOf(replica); {
		case slices.Contains(layout.Voters, member) || !r.canSpare(replica):
		case replica == r.id:
			r.offerLead(append([]uint64{layout.Leader}, layout.Voters...))
			return r.successor != 0
		case slices.Contains(layout.Learners, member):
			return r.change(pb.ConfChangeAddLearnerNode, replica)
		default:
			return r.change(pb.ConfChangeRemoveNode, replica)
		}
	}
	return false
}

func (r *replica) canSpare(replica uint64) bool {
	live := 0
	for _, other := range r.roster.Voters {
		if other != replica && (other == r.id || r.isLive(other)) {
			live++
		}
	}
	return 2*live > len(r.roster.Voters)-1
}

func (r *replica) change(kind pb.ConfChangeType, replica uint64) bool {
	r.changing, r.stirred = time.Now(), true
	context := r.roster.after(kind, replica).Append(nil)
	return r.node.ProposeConfChange(&pb.ConfChange{Type: &kind, NodeId: &replica, Context: context}) == nil
}

// offerLead hands over to the first of the members that is fit to lead.
func (r *replica) offerLead(members []uint64) {
	for _, member := range members {
		if replica := r.roster.On(member); replica != r.id && slices.Contains(r.roster.Voters, replica) && r.keepsUp(replica) {
			r.handOver(replica)
			return
		}
	}
}

// giveWay is for a replica that has won an election while its machine loads, which would hold up the partition for as long.
func (r *replica) giveWay() {
	at := slices.IndexFunc(r.roster.Voters, func(replica uint64) bool { return replica != r.id && r.keepsUp(replica) })
	r.mu.Lock()
	yields := at >= 0 && r.served != r.accepted
	if yields {
		r.accepted = 0
	}
	r.mu.Unlock()
	if yields {
		r.resign()
		r.node.TransferLeader(r.roster.Voters[at])
	}
}

func (r *replica) isLive(replica uint64) bool {
	return time.Since(r.heard[replica]) < electionTicks*tick/2
}

func (r *replica) keepsUp(replica uint64) (replicating bool) {
	r.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		replicating = replicating || id == replica && progress.State == tracker.StateReplicate
	})
	return replicating && r.isLive(replica) && r.host.options.Peers.CanLead(MemberOf(replica), r.number, r.handed)
}
