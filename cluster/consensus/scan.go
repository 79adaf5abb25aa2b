package consensus

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/persist/snapshot"
	"gridis/persist/wal"
)

// stored is what a directory has of one group.
type stored struct {
	hardState    hardState
	hasHardState bool // the log has a hard state, even if only one that says there is no replica
	snapshot     snapshotFile
	committed    position
	entries
	// obsolete says that the log's entries are from before the snapshot, and do not lead to it.
	obsolete bool
}

// entries is a run of consecutive log entries.
type entries struct {
	terms     terms
	last      uint64
	tail      []*pb.Entry // those that are not known to have committed
	confState ConfState   // the latest that has committed
}

func firstSegment(dir disk.Dir) (uint64, error) {
	segments, err := wal.Segments(dir)
	if len(segments) == 0 {
		return 1, err
	}
	return segments[0], err
}

// scan reads and checks every file.
func scan(dir disk.Dir, groups int) ([]stored, wal.Tail, error) {
	found := make([]stored, groups)
	first, err := firstSegment(dir)
	if err != nil {
		return nil, wal.Tail{}, err
	}
	tail, err := wal.Read(dir, first, func(_ uint64, r frame.Record) error {
		if r.Group >= uint64(groups) {
			return fmt.Errorf("a record of the unknown group %d", r.Group)
		}
		return found[r.Group].take(r)
	})
	if err == nil {
		err = checkStart(dir, first, tail, found)
	}
	if _, lost := errors.AsType[*wal.Loss](err); lost {
		err = fmt.Errorf("%w. %s. If the others are lost too, --cluster-recover --accept-log-loss keeps what comes before the fault", err, rejoin)
	}
	for group := 0; group < groups && err == nil; group++ {
		if err = found[group].complete(dir, group); err != nil {
			err = fmt.Errorf("group %d in %s: %w", group, dir.Path(""), err)
		}
	}
	return found, tail, err
}

const rejoin = "A member must not forget its log: start it with an empty --dir and --cluster-join"

// checkStart refuses a log whose oldest segment is missing. The replicas would seem not to exist, and their snapshots
// would be removed as stale.
func checkStart(dir disk.Dir, first uint64, tail wal.Tail, found []stored) error {
	names, err := dir.List()
	hasSnapshots := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, snapshot.Prefix) })
	// Before a compaction removes a segment, it has written every group's hard state to the next.
	lacksHardState := slices.ContainsFunc(found, func(s stored) bool { return !s.hasHardState })
	if tail.Bytes == 0 && hasSnapshots || first > 1 && lacksHardState {
		return fmt.Errorf("the oldest log file in %s is missing. %s", dir.Path(""), rejoin)
	}
	return err
}

// AcceptLogLoss ends a member's log before its first fault, if it has one. Only Recover
// may follow, since a replica that has forgotten entries or votes is unsafe in its group.
func AcceptLogLoss(dir disk.Dir, groups int, logger *slog.Logger) error {
	_, _, err := scan(dir, groups)
	if loss, lost := errors.AsType[*wal.Loss](err); lost {
		return loss.Accept(dir, logger)
	}
	return err
}

func (s *stored) take(r frame.Record) error {
	switch r.Kind {
	case frame.Changes:
		s.add(&pb.Entry{Term: &r.Term, Index: &r.Index, Data: bytes.Clone(r.Data)})
	case frame.Membership:
		s.add(&pb.Entry{Term: &r.Term, Index: &r.Index, Data: bytes.Clone(r.Data), Type: pb.EntryConfChange.Enum()})
	case frame.Reset:
		s.entries = entries{}
	case frame.HardState:
		v, err := readHardState(r)
		if v.replica != s.hardState.replica || !v.alive {
			s.entries = entries{}
		}
		s.hardState, s.hasHardState = v, true
		return errors.Join(err, s.commitThrough(v.commit))
	default:
		return frame.ErrDamaged
	}
	return nil
}

// add follows Raft's rule: an entry with another term replaces the one at its index, and all after it.
func (es *entries) add(e *pb.Entry) {
	switch index := e.GetIndex(); {
	case es.last == 0 || index > es.last+1 || index < es.terms[0].first:
		*es = entries{confState: es.confState}
	case index <= es.last && es.terms.at(index) == e.GetTerm():
		return
	case index <= es.last:
		es.terms, es.tail = es.terms.upTo(index-1), es.tail[:max(len(es.tail)-int(es.last+1-index), 0)]
	}
	es.terms.add(e.GetIndex(), e.GetTerm())
	es.last, es.tail = e.GetIndex(), append(es.tail, e)
}

func (es *entries) commitThrough(index uint64) (err error) {
	for ; len(es.tail) > 0 && es.tail[0].GetIndex() <= index && err == nil; es.tail = es.tail[1:] {
		if isConfChange(es.tail[0]) {
			_, es.confState, err = decodeConfChange(es.tail[0])
		}
		es.tail[0] = nil
	}
	return err
}

// impliedCommit is the index of the last configuration change but one, or 0. A leader proposes a change only once the one
// before has committed. A power cut may keep the entries and lose the hard state that said so, and Raft is unsafe if a
// replica is two configurations behind its log.
func (es *entries) impliedCommit() uint64 {
	var last, previous uint64
	for _, e := range es.tail {
		if isConfChange(e) {
			last, previous = e.GetIndex(), last
		}
	}
	return previous
}

// complete finds the replica's snapshot, checks that the log continues from it, and works out the committed position.
func (s *stored) complete(dir disk.Dir, group int) (err error) {
	if !s.hardState.alive {
		return nil
	}
	if s.snapshot, err = findSnapshot(dir, group, s.hardState.replica); err != nil {
		return err
	}
	b := s.snapshot.position
	switch {
	case s.last == 0:
	case s.terms[0].first > b.index+1:
		return fmt.Errorf("the log starts at entry %d, and the snapshot ends at %d", s.terms[0].first, b.index)
	case s.last < b.index || s.terms[0].first <= b.index && s.terms.at(b.index) != b.term:
		s.entries, s.obsolete = entries{}, true
	}
	if s.hardState.term < b.term {
		s.hardState.term, s.hardState.votedFor = b.term, 0
	}
	s.hardState.commit = max(s.hardState.commit, s.impliedCommit())
	if s.hardState.commit > max(s.last, b.index) {
		return fmt.Errorf("entry %d has committed, but neither the log nor a snapshot has it", s.hardState.commit)
	}
	s.committed = b
	if s.hardState.commit > b.index {
		s.committed.index, s.committed.term = s.hardState.commit, s.terms.at(s.hardState.commit)
	}
	s.hardState.commit, err = s.committed.index, s.commitThrough(s.committed.index)
	if s.confState.Index > b.confState.Index {
		s.committed.confState = s.confState
	}
	return err
}
