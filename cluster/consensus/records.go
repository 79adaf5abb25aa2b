package consensus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/persist/wal"
	"gridis/store/codec"
)

// A hardState is Raft's HardState, with the ID of the replica that it belongs to. One that is not alive records that
// the replica has been discarded.
type hardState struct {
	replica                uint64
	alive                  bool
	term, votedFor, commit uint64
}

func (v hardState) record(group int) frame.Record {
	data := codec.Record(nil).Int(int64(v.replica)).Bool(v.alive).Int(int64(v.votedFor))
	return frame.Record{Kind: frame.HardState, Group: uint64(group), Term: v.term, Index: v.commit, Data: data}
}

func readHardState(record frame.Record) (hardState, error) {
	r := codec.Read(record.Data)
	return hardState{replica: uint64(r.Int()), alive: r.Bool(), votedFor: uint64(r.Int()), term: record.Term, commit: record.Index}, r.Err()
}

func (mr *MultiRaft) addHardState(group int, v hardState) {
	mr.records = frame.Append(mr.records, v.record(group))
}

func (mr *MultiRaft) addReset(group int) {
	mr.records = frame.Append(mr.records, frame.Record{Kind: frame.Reset, Group: uint64(group)})
}

func (mr *MultiRaft) addEntry(group int, e *pb.Entry) {
	kind := frame.Changes
	if isConfChange(e) {
		kind = frame.Membership
	}
	mr.records = frame.Append(mr.records, frame.Record{Kind: kind, Group: uint64(group), Term: e.GetTerm(), Index: e.GetIndex(), Data: e.Data})
}

func (mr *MultiRaft) write(sync bool) error {
	const maxSpareBytes = 4 << 20
	if len(mr.records) == 0 {
		return nil
	}
	err := mr.onDisk(func() error { return mr.log.Write(mr.records, sync) })
	mr.saves.logBytes.Add(int64(len(mr.records)))
	mr.records = mr.records[:0]
	if cap(mr.records) > maxSpareBytes {
		mr.records = nil
	}
	return err
}

// onDisk runs a disk operation for the loop, under a watchdog. If the disk hangs, other members will elect new leaders,
// so the watchdog ends every epoch here: waiting requests fail, and later ones go to the new leaders.
func (mr *MultiRaft) onDisk(work func() error) error {
	ended := make(chan struct{})
	watchdog := time.AfterFunc(diskTimeout, func() {
		defer close(ended)
		mr.options.Logger.Error("the disk does not answer, so this member leads nothing until it does", "waited", diskTimeout)
		mr.endAllEpochs()
	})
	err := work()
	if !watchdog.Stop() {
		<-ended
	}
	return err
}

// terms gives the term of each entry in a stretch of a log, as the indexes at which it changes.
type terms []termStart

type termStart struct{ first, term uint64 }

func (ts *terms) add(index, term uint64) {
	if len(*ts) == 0 || (*ts)[len(*ts)-1].term != term {
		*ts = append(*ts, termStart{index, term})
	}
}

// upTo returns the terms of the entries up to and including index.
func (ts terms) upTo(index uint64) terms {
	end, _ := slices.BinarySearchFunc(ts, index+1, func(run termStart, index uint64) int { return cmp.Compare(run.first, index) })
	return slices.Clip(ts[:end])
}

// at returns the term of the entry at index, or 0 if that is before the first.
func (ts terms) at(index uint64) uint64 {
	if ts = ts.upTo(index); len(ts) > 0 {
		return ts[len(ts)-1].term
	}
	return 0
}

var errReplayed = errors.New("the replay is complete")

// replay visits the data of a group's entries after one index and through another.
// The files also hold entries that were overwritten, which their terms tell apart.
func replay(dir disk.Dir, segment uint64, group int, after, through uint64, ts terms, visit func([]byte) error) error {
	if after >= through {
		return nil
	}
	_, err := wal.Read(dir, segment, func(_ uint64, r frame.Record) error {
		isEntry := r.Kind == frame.Changes || r.Kind == frame.Membership
		if !isEntry || r.Group != uint64(group) || r.Index != after+1 || r.Term != ts.at(r.Index) {
			return nil
		}
		if r.Kind == frame.Changes && len(r.Data) > 0 {
			if err := visit(r.Data); err != nil {
				return err
			}
		}
		after++
		if after == through {
			return errReplayed
		}
		return nil
	})
	if errors.Is(err, errReplayed) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the log lacks entry %d", after+1))
}
