package consensus

import (
	"math"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
)

// memoryLog is the raft.Storage of a replica.
type memoryLog struct {
	*raft.MemoryStorage
	replica *replica
	// sums is a running total of the entries' sizes. It starts with the total before the first that is in memory.
	sums []int
}

func newMemoryLog(r *replica, committed position, tail []*pb.Entry) (*memoryLog, error) {
	l := &memoryLog{MemoryStorage: raft.NewMemoryStorage(), replica: r, sums: []int{0}}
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
	first, _ := l.FirstIndex()
	if err := l.Append(entries); err != nil {
		return err
	}
	for _, e := range entries {
		if index := e.GetIndex(); index >= first {
			l.sums = append(l.sums[:index-first+1], l.sums[index-first]+entryBytes(e))
			l.replica.multi.retention.added += entryBytes(e)
		}
	}
	return nil
}

func (l *memoryLog) reset(s *pb.Snapshot) error {
	l.sums = []int{0}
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

// countBefore is how many of the entries in memory are before an index and have been delivered.
func (l *memoryLog) countBefore(index uint64) int {
	first, _ := l.FirstIndex()
	return min(int(max(min(index, l.replica.delivered+1), first)-first), len(l.sums)-1)
}

// bytesFrom is the size of the delivered entries from an index on.
func (l *memoryLog) bytesFrom(index uint64) int {
	return l.sums[l.countBefore(math.MaxUint64)] - l.sums[l.countBefore(index)]
}

// dropBefore drops the oldest of the delivered entries before an index, until bytes have gone. It returns how many did.
func (l *memoryLog) dropBefore(index uint64, bytes int) (dropped int) {
	count, _ := slices.BinarySearch(l.sums[:l.countBefore(index)], l.sums[0]+bytes)
	if count == 0 {
		return 0
	}
	first, _ := l.FirstIndex()
	_ = l.Compact(first + uint64(count) - 1) // the index is in range
	dropped, l.sums = l.sums[count]-l.sums[0], l.sums[count:]
	return dropped
}
