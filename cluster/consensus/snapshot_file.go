package consensus

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/snapshot"
)

// A position is an index in a group's log, with the term and the configuration at that index.
type position struct {
	index, term uint64
	confState   ConfState
}

func (p position) raftSnapshot() *pb.Snapshot {
	return &pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: new(p.index), Term: new(p.term), ConfState: p.confState.proto()}}
}

func (p position) mark(group int) snapshot.Mark {
	return snapshot.Mark{Group: uint64(group), Term: p.term, Index: p.index, Replicas: p.confState.Append(nil)}
}

// A snapshotFile is the snapshot on disk that a replica's log continues from. The zero value means that there is none.
type snapshotFile struct {
	position
	replica uint64
	bytes   int64
}

// A snapshot's name has its group, replica and index, so a new one never overwrites a file that may be being read.
const snapshotNameFormat = snapshot.Prefix + "-%d-%d-%d"

func (snap snapshotFile) name(group int) string {
	return fmt.Sprintf(snapshotNameFormat, group, snap.replica, snap.index)
}

func (snap snapshotFile) read(dir disk.Dir, group int, visit func(batch []byte) error) error {
	_, _, err := snapshot.Read(dir, snap.name(group), visit)
	return err
}

// checkFile reads a whole snapshot to verify its checksums, and describes it.
func checkFile(dir disk.Dir, name string, replica uint64) (snapshotFile, error) {
	mark, size, err := snapshot.Read(dir, name, func([]byte) error { return nil })
	if err != nil {
		return snapshotFile{}, err
	}
	confState, err := decodeConfState(mark.Replicas)
	return snapshotFile{position{mark.Index, mark.Term, confState}, replica, size}, err
}

// findSnapshot picks a replica's latest snapshot.
func findSnapshot(dir disk.Dir, group int, replica uint64) (snapshotFile, error) {
	names, err := dir.List()
	latest := snapshotFile{replica: replica}
	for _, name := range names {
		b := snapshotFile{replica: replica}
		_, _ = fmt.Sscanf(name, snapshotNameFormat, new(int), new(uint64), &b.index) // the comparison below rejects other names
		if name == b.name(group) && b.index > latest.index {
			latest = b
		}
	}
	if err != nil || latest.index == 0 {
		return snapshotFile{}, err
	}
	return checkFile(dir, latest.name(group), replica)
}

func (g *Group) currentSnapshot() snapshotFile {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.snapshot
}

func (g *Group) replaceSnapshot(b snapshotFile) {
	g.mu.Lock()
	old := g.snapshot
	g.snapshot = b
	g.mu.Unlock()
	if old.index != 0 && old.name(g.number) != b.name(g.number) {
		g.multi.remove(old.name(g.number))
	}
}

func (mr *MultiRaft) remove(name string) {
	if err := mr.options.Dir.Remove(name); err != nil {
		mr.options.Logger.Warn("cannot remove a file until the next start", "error", err)
	}
}

// removeStaleSnapshots removes the files that are not the current snapshot of any group.
func (mr *MultiRaft) removeStaleSnapshots() error {
	names, err := mr.options.Dir.List()
	for _, name := range names {
		isCurrent := slices.ContainsFunc(mr.groups, func(g *Group) bool { return name == g.snapshot.name(g.number) })
		if strings.HasPrefix(name, snapshot.Prefix) && !isCurrent {
			err = errors.Join(err, mr.options.Dir.Remove(name))
		}
	}
	return err
}
