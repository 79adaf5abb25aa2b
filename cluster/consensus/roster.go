package consensus

import (
	"slices"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/store/codec"
)

// A replica's ID is the index at which it was added, and then its member. Raft
// is unsafe if a replica forgets its log, so one that is made again has a new ID.
const memberBits = 20

// MaxMember is the highest number that a member can have.
const MaxMember = 1<<memberBits - 1

func replicaID(index, member uint64) uint64 { return index<<memberBits | member }

// MemberOf is the member that a replica is on.
func MemberOf(replica uint64) uint64 { return replica & MaxMember }

// Roster is a group's replicas. It is never changed in place.
type Roster struct {
	Index            uint64 // of the entry that made it
	Voters, Learners []uint64
}

// Replicas lists the voters, and then the learners.
func (r Roster) Replicas() []uint64 { return slices.Concat(r.Voters, r.Learners) }

// On returns the replica that a member has, or 0.
func (r Roster) On(member uint64) uint64 {
	for _, replica := range r.Replicas() {
		if MemberOf(replica) == member {
			return replica
		}
	}
	return 0
}

// drops reports whether the roster shows that a replica has been removed.
func (r Roster) drops(replica uint64) bool {
	return r.Index >= replica>>memberBits && !slices.Contains(r.Replicas(), replica)
}

func (r Roster) after(change pb.ConfChangeType, replica uint64) Roster {
	without := func(replicas []uint64) []uint64 {
		return slices.DeleteFunc(slices.Clone(replicas), func(other uint64) bool { return other == replica })
	}
	next := Roster{Voters: without(r.Voters), Learners: without(r.Learners)}
	switch change {
	case pb.ConfChangeAddNode:
		next.Voters = append(next.Voters, replica)
	case pb.ConfChangeAddLearnerNode:
		next.Learners = append(next.Learners, replica)
	}
	return next
}

func (r Roster) confState() *pb.ConfState {
	return &pb.ConfState{Voters: r.Voters, Learners: r.Learners}
}

// Append adds the roster to a record.
func (r Roster) Append(record codec.Record) codec.Record {
	record = record.Int(int64(r.Index))
	for _, replicas := range [][]uint64{r.Voters, r.Learners} {
		for _, replica := range replicas {
			record = record.Int(int64(replica))
		}
		record = record.Int(0)
	}
	return record
}

// ReadRoster takes what Append added.
func ReadRoster(from *codec.Reader) Roster {
	r := Roster{Index: uint64(from.Int())}
	for _, replicas := range []*[]uint64{&r.Voters, &r.Learners} {
		for replica := from.Int(); replica != 0; replica = from.Int() {
			*replicas = append(*replicas, uint64(replica))
		}
	}
	return r
}

func decodeRoster(encoded []byte) (Roster, error) {
	from := codec.Read(encoded)
	return ReadRoster(&from), from.Err()
}
