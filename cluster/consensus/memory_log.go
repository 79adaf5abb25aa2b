package consensus

import (
	"math"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// How many bytes of committed entries stay in memory. A replica that needs an older one is sent a snapshot.
const (
	keptBytes          = 1 << 20
	keptForAbsentBytes = 16 << 20
	keptForLiveBytes   = 512 << 20
)

// memoryLog is the raft.Storage of a replica.
type memoryLog struct {
	*raft.MemoryStorage
	replica *replica
	bytes   int
}

func newMemoryLog(r *replica, committed position, tail []*pb.Entry) (*memoryLog, error) {
	l := &memoryLog{MemoryStorage: raft.NewMemoryStorage(), replica: r}
	if committed.index > 0 {
		if err := l.reset(committed.raftSnapshot()); err != nil {
			return nil, err
		}
	}
	hard := &pb.HardState{Term: new(r.hardState.term), Vote: new(r.hardState.votedFor), Commit: new(committed.index)}
	if err := l.SetHardState(hard); err != nil {
		return nil, err
	}
	return l, l.append(tail)
}

func entryBytes(e *pb.Entry) int {
	const overhead = 160
	return overhead + cap(e.Data)
}

func (l *memoryLog) append(entries []*pb.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	for _, overwritten := range l.from(entries[0].GetIndex(), math.MaxUint64) {
		l.bytes -= entryBytes(overwritten)
	}
	for _, e := range entries {
		l.bytes += entryBytes(e)
	}
	return l.Append(entries)
}

func (l *memoryLog) reset(s *pb.Snapshot) error {
	l.bytes = 0
	return l.ApplySnapshot(s)
}

// from returns the entries that are in memory, between two indexes and including them.
func (l *memoryLog) from(low, high uint64) []*pb.Entry {
	first, _ := l.FirstIndex()
	last, _ := l.LastIndex()
	if low, high = max(low, first), min(high, last); low > high {
		return nil
	}
	entries, _ := l.Entries(low, high+1, math.MaxUint64) // the range has been checked
	return entries
}

// Snapshot implements raft.Storage. It describes the snapshot on disk, if the entries in memory continue from it and it
// has the current ConfState. Otherwise it asks for a new one, and Raft tries again later.
func (l *memoryLog) Snapshot() (*pb.Snapshot, error) {
	r := l.replica
	first, _ := l.FirstIndex()
	if b := r.currentSnapshot(); b.replica == r.id && b.index+1 >= first && b.index >= r.confState.Index {
		return b.raftSnapshot(), nil
	}
	r.requestSnapshot()
	return nil, raft.ErrSnapshotTemporarilyUnavailable
}

// trim drops committed entries from memory. It keeps more of them while a follower still needs them.
func (r *replica) trim() {
	l := r.log
	if l.bytes < 2*keptBytes {
		return
	}
	neededByLive, neededByAny := uint64(math.MaxUint64), uint64(math.MaxUint64)
	if r.node.BasicStatus().RaftState == raft.StateLeader {
		r.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
			neededByAny = min(neededByAny, progress.Match+1)
			if r.isLive(id) {
				neededByLive = min(neededByLive, progress.Match+1)
			}
		})
	}
	var through uint64
	for _, e := range l.from(0, r.delivered) {
		index := e.GetIndex()
		if l.bytes <= keptBytes || index >= neededByAny && l.bytes <= keptForAbsentBytes || index >= neededByLive && l.bytes <= keptForLiveBytes {
			break
		}
		l.bytes, through = l.bytes-entryBytes(e), index
	}
	if through > 0 {
		_ = l.Compact(through) // the index is in range
	}
}
