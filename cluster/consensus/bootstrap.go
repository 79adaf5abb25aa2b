package consensus

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"

	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/persist/snapshot"
	"gridis/persist/wal"
)

// Bootstrap fills an empty directory with one member's files of a new cluster. voters lists the members that hold each group.
// write supplies the batches of a group's first snapshot, which must be the same on all of them.
func Bootstrap(dir disk.Dir, member uint64, voters [][]uint64, write func(group int, add func(batch []byte) error) error) error {
	replica := replicaID(1, member)
	var records []byte
	for group, members := range voters {
		if !slices.Contains(members, member) {
			continue
		}
		first := ConfState{Index: 1}
		for _, voter := range members {
			first.Voters = append(first.Voters, replicaID(1, voter))
		}
		b := snapshotFile{position: position{1, 1, first}, replica: replica}
		file, err := snapshot.Create(dir, b.name(group))
		if err != nil {
			return err
		}
		if err = write(group, file.Add); err == nil {
			err = file.End(b.mark(group))
		}
		if err == nil {
			err = file.Publish()
		}
		file.Discard()
		if err != nil {
			return err
		}
		records = frame.Append(records, hardState{replica: replica, alive: true, term: 1, commit: 1}.record(group))
	}
	log, err := wal.Open(dir, wal.Tail{}, slog.New(slog.DiscardHandler)) // a new log has nothing to report
	if err == nil {
		err = log.Rotate()
	}
	if err != nil {
		return err
	}
	defer log.Close()
	return log.Write(records, true)
}

// Recover reads the groups' data from the directories of some members, after a quorum has been lost. For each group,
// highest number first, it takes the replica with the most up-to-date log, passes its snapshot and entries to visit,
// and then calls restored. That includes entries not known to have committed, since they may have. It returns the
// groups that no directory has.
func Recover(dirs []disk.Dir, groups int, visit func(group int, data []byte) error, restored func(group int) error) (lost []int, err error) {
	best, sources := make([]stored, groups), make([]disk.Dir, groups)
	for _, dir := range dirs {
		found, _, err := scan(dir, groups)
		if err != nil {
			return nil, err
		}
		for group, s := range found {
			if s.snapshot.index > 0 && (sources[group] == nil || s.compare(&best[group]) > 0) {
				best[group], sources[group] = s, dir
			}
		}
	}
	for group, s := range slices.Backward(best) {
		dir, apply := sources[group], new(assembly).feeding(func(data []byte) error { return visit(group, data) })
		if dir == nil {
			lost = append(lost, group)
			continue
		}
		first, err := firstSegment(dir)
		if err = errors.Join(err, s.snapshot.read(dir, group, apply)); err == nil {
			err = replay(dir, first, group, s.snapshot.index, s.last, s.terms, apply)
		}
		if err == nil {
			err = restored(group)
		}
		if err != nil {
			return nil, err
		}
	}
	return lost, nil
}

// compare orders logs as an election does.
func (s *stored) compare(other *stored) int {
	return cmp.Or(
		cmp.Compare(max(s.terms.at(s.last), s.snapshot.term), max(other.terms.at(other.last), other.snapshot.term)),
		cmp.Compare(max(s.last, s.snapshot.index), max(other.last, other.snapshot.index)))
}
