package consensus

import (
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// A replica goes by the last configuration that it knows to have committed, and in Raft only a leader tells it that. If
// the leader is lost first, the replica with the longest log may take itself for a learner, or the others may need the
// vote of one that knows itself removed. That one refuses its vote and never campaigns, so there is no leader again.
// So the messages of an election also carry their sender's commit index, in fields that Raft leaves unused there.

func isElection(m *pb.Message) bool {
	kind := m.GetType()
	return kind == pb.MsgPreVote || kind == pb.MsgPreVoteResp || kind == pb.MsgVote || kind == pb.MsgVoteResp
}

func isConfChange(e *pb.Entry) bool { return e.GetType() == pb.EntryConfChange }

// withCommit adds the index and term of the last committed entry to a message of an election.
func (r *replica) withCommit(m *pb.Message) *pb.Message {
	if !isElection(m) {
		return m
	}
	if term, err := r.log.Term(r.delivered); err == nil {
		m.Commit, m.RejectHint = new(r.delivered), &term
	}
	return m
}

// learnCommit takes what withCommit has added, if that commits a configuration change. Raft is told by an append with no
// entries and no sender, which it ignores unless the log here has that entry.
func (r *replica) learnCommit(m *pb.Message) {
	if !isElection(m) {
		return
	}
	status := r.node.BasicStatus()
	if status.RaftState != raft.StateLeader && slices.ContainsFunc(r.log.from(status.GetCommit()+1, m.GetCommit()), isConfChange) {
		_ = r.node.Step(&pb.Message{Type: pb.MsgApp.Enum(), Term: new(status.GetTerm()), Index: m.Commit, LogTerm: m.RejectHint, Commit: m.Commit})
	}
}
