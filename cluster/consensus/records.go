package consensus

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/frame"
	"gridis/persist/wal"
	"gridis/store/codec"
)

// A vote is what a replica must remember beside its entries. One that is not alive says that it has been discarded.
type vote struct {
	replica              uint64
	alive                bool
	term, chosen, commit uint64
}

func (v vote) record(group int) frame.Record {
	data := codec.Record(nil).Int(int64(v.replica)).Bool(v.alive).Int(int64(v.chosen))
	return frame.Record{Kind: frame.Vote, Group: uint64(group), Term: v.term, Index: v.commit, Data: data}
}

func readVote(record frame.Record) (vote, error) {
	r := codec.Read(record.Data)
	return vote{replica: uint64(r.Int()), alive: r.Bool(), chosen: uint64(r.Int()), term: record.Term, commit: record.Index}, r.Err()
}

func (h *Host) addVote(group int, v vote) { h.records = frame.Append(h.records, v.record(group)) }

func (h *Host) addReset(group int) {
	h.records = frame.Append(h.records, frame.Record{Kind: frame.Reset, Group: uint64(group)})
}

func (h *Host) addEntry(group int, e *pb.Entry) {
	kind := frame.Changes
	if e.GetType() == pb.EntryConfChange {
		kind = frame.Membership
	}
	h.records = frame.Append(h.records, frame.Record{Kind: kind, Group: uint64(group), Term: e.GetTerm(), Index: e.GetIndex(), Data: e.Data})
}

func (h *Host) write(sync bool) error {
	const maxSpareBytes = 4 << 20
	if len(h.records) == 0 {
		return nil
	}
	err := h.onDisk(func() error { return h.log.Write(h.records, sync) })
	h.saves.logBytes.Add(int64(len(h.records)))
	if h.records = h.records[:0]; cap(h.records) > maxSpareBytes {
		h.records = nil
	}
	return err
}

// onDisk is how the loop uses the log. If the disk hangs, other members take over,
// so the requests that wait here are told that, and later ones go to the new leaders.
func (h *Host) onDisk(work func() error) error {
	resigned := make(chan struct{})
	watchdog := time.AfterFunc(diskPatience, func() {
		defer close(resigned)
		slog.Error("the disk does not answer, so this member leads nothing until it does", "waited", diskPatience)
		h.resignAll()
	})
	err := work()
	if !watchdog.Stop() {
		<-resigned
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

// upTo is the start of the stretch.
func (ts terms) upTo(index uint64) terms {
	end, _ := slices.BinarySearchFunc(ts, index+1, func(run termStart, index uint64) int { return cmp.Compare(run.first, index) })
	return slices.Clip(ts[:end])
}

// at is 0 before the stretch.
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
		if after++; after == through {
			return errReplayed
		}
		return nil
	})
	if errors.Is(err, errReplayed) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("the log lacks entry %d", after+1))
}
