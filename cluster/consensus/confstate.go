package consensus

import (
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/store/codec"
)

// A replica's ID is the log index at which it was added, with its member's number in the low memberBits. Raft is unsafe
// if a replica forgets its log, so one that is created again gets a new ID.
const memberBits = 20

// MaxMember is the highest number that a member can have.
const MaxMember = 1<<memberBits - 1

func replicaID(index, member uint64) uint64 { return index<<memberBits | member }

// MemberOf is the member that a replica is on.
func MemberOf(replica uint64) uint64 { return replica & MaxMember }

// ConfState is a group's Raft configuration: the IDs of its voters and learners. It is never changed in place.
type ConfState struct {
	Index            uint64 // of the entry that made it
	Voters, Learners []uint64
}

// Replicas lists the voters, and then the learners.
func (cs ConfState) Replicas() []uint64 { return slices.Concat(cs.Voters, cs.Learners) }

// ReplicaOn returns the replica that a member has, or 0.
func (cs ConfState) ReplicaOn(member uint64) uint64 {
	for _, replica := range cs.Replicas() {
		if MemberOf(replica) == member {
			return replica
		}
	}
	return 0
}

// hasRemoved reports whether a replica was added before this configuration, and is not in it.
func (cs ConfState) hasRemoved(replica uint64) bool {
	return cs.Index >= replica>>memberBits && !slices.Contains(cs.Replicas(), replica)
}

func (cs ConfState) after(change pb.ConfChangeType, replica uint64) ConfState {
	without := func(replicas []uint64) []uint64 {
		return slices.DeleteFunc(slices.Clone(replicas), func(other uint64) bool { return other == replica })
	}
	next := ConfState{Voters: without(cs.Voters), Learners: without(cs.Learners)}
	switch change {
	case pb.ConfChangeAddNode:
		next.Voters = append(next.Voters, replica)
	case pb.ConfChangeAddLearnerNode:
		next.Learners = append(next.Learners, replica)
	}
	return next
}

func (cs ConfState) proto() *pb.ConfState {
	return &pb.ConfState{Voters: cs.Voters, Learners: cs.Learners}
}

// Append adds the ConfState to a record.
func (cs ConfState) Append(record codec.Record) codec.Record {
	record = record.Int(int64(cs.Index))
	for _, replicas := range [][]uint64{cs.Voters, cs.Learners} {
		for _, replica := range replicas {
			record = record.Int(int64(replica))
		}
		record = record.Int(0)
	}
	return record
}

// readConfState decodes what ConfState.Append wrote.
func readConfState(from *codec.Reader) ConfState {
	r := ConfState{Index: uint64(from.Int())}
	for _, replicas := range []*[]uint64{&r.Voters, &r.Learners} {
		for replica := from.Int(); replica != 0; replica = from.Int() {
			*replicas = append(*replicas, uint64(replica))
		}
	}
	return r
}

func decodeConfState(encoded []byte) (ConfState, error) {
	from := codec.Read(encoded)
	return readConfState(&from), from.Err()
}
