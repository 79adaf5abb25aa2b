package consensus

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/snapshot"
)

// A position is a place in a group's log.
type position struct {
	index, term uint64
	roster      Roster
}

func (p position) snapshot() *pb.Snapshot {
	return &pb.Snapshot{Metadata: &pb.SnapshotMetadata{Index: new(p.index), Term: new(p.term), ConfState: p.roster.confState()}}
}

func (p position) mark(group int) snapshot.Mark {
	return snapshot.Mark{Group: uint64(group), Term: p.term, Index: p.index, Replicas: p.roster.Append(nil)}
}

// A base is the snapshot that a replica's log goes on from. The zero base is none.
type base struct {
	position
	replica uint64
	bytes   int64
}

// A file's name says all that makes it the base, so that no file is ever replaced while it may be read.
const baseNameFormat = snapshot.Prefix + "-%d-%d-%d"

func (b base) name(group int) string { return fmt.Sprintf(baseNameFormat, group, b.replica, b.index) }

func (b base) read(dir disk.Dir, group int, visit func(batch []byte) error) error {
	_, _, err := snapshot.Read(dir, b.name(group), visit)
	return err
}

// checkFile reads a snapshot through.
func checkFile(dir disk.Dir, name string, replica uint64) (base, error) {
	mark, size, err := snapshot.Read(dir, name, func([]byte) error { return nil })
	if err != nil {
		return base{}, err
	}
	roster, err := decodeRoster(mark.Replicas)
	return base{position{mark.Index, mark.Term, roster}, replica, size}, err
}

// findBase picks a replica's latest snapshot.
func findBase(dir disk.Dir, group int, replica uint64) (base, error) {
	names, err := dir.List()
	latest := base{replica: replica}
	for _, name := range names {
		b := base{replica: replica}
		_, _ = fmt.Sscanf(name, baseNameFormat, new(int), new(uint64), &b.index) // the comparison tells
		if name == b.name(group) && b.index > latest.index {
			latest = b
		}
	}
	if err != nil || latest.index == 0 {
		return base{}, err
	}
	return checkFile(dir, latest.name(group), replica)
}

func (g *Group) currentBase() base {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.base
}

func (g *Group) replaceBase(b base) {
	g.mu.Lock()
	old := g.base
	g.base = b
	g.mu.Unlock()
	if old.index != 0 && old.name(g.number) != b.name(g.number) {
		g.host.remove(old.name(g.number))
	}
}

func (h *Host) remove(name string) {
	if err := h.options.Dir.Remove(name); err != nil {
		slog.Warn("cannot remove a file until the next start", "error", err)
	}
}

// removeStrays removes the snapshots that are no group's base.
func (h *Host) removeStrays() error {
	names, err := h.options.Dir.List()
	for _, name := range names {
		isBase := slices.ContainsFunc(h.groups, func(g *Group) bool { return name == g.base.name(g.number) })
		if strings.HasPrefix(name, snapshot.Prefix) && !isBase {
			err = errors.Join(err, h.options.Dir.Remove(name))
		}
	}
	return err
}
