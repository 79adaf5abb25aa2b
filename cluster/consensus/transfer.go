package consensus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/snapshot"
)

// A snapshot travels on a connection of its own: two lengths, Raft's message, the file, and a byte in answer.
type envelope struct{ MessageBytes, FileBytes int64 }

func (r *replica) sendSnapshot(m *pb.Message) {
	status := raft.SnapshotFinish
	if err := r.transmit(m); err != nil {
		slog.Debug("cannot send a snapshot", "group", r.number, "member", MemberOf(m.GetTo()), "error", err)
		status = raft.SnapshotFailure
	}
	r.host.errands.put(func() {
		r.node.ReportSnapshot(m.GetTo(), status)
		r.stirred = true
	})
}

func (r *replica) transmit(m *pb.Message) error {
	b := r.currentBase()
	file, err := r.host.options.Dir.Open(b.name(r.number))
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := r.host.options.Peers.Dial(r.host.ctx, MemberOf(m.GetTo()))
	if err != nil {
		return err
	}
	defer conn.Close()
	message := encodeMessage(r.number, m)
	head, _ := binary.Append(nil, binary.BigEndian, envelope{int64(len(message)), b.bytes}) // it has a fixed size
	if _, err := conn.Write(append(head, message...)); err != nil {
		return err
	}
	if _, err := io.Copy(conn, io.NewSectionReader(file, 0, b.bytes)); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

// An arrival is a snapshot that has been received, and is not yet a base.
type arrival struct {
	base
	file string
}

// ReceiveSnapshot serves a connection from another member's Peers.Dial.
func (h *Host) ReceiveSnapshot(conn net.Conn) error {
	var e envelope
	if err := binary.Read(conn, binary.BigEndian, &e); err != nil {
		return err
	}
	message, err := io.ReadAll(io.LimitReader(conn, e.MessageBytes))
	if err != nil {
		return err
	}
	g, m, err := h.decodeMessage(message)
	if err != nil {
		return err
	}
	a := &arrival{file: fmt.Sprintf("%s-arriving-%d", snapshot.Prefix, h.lanes.Add(1))}
	if err := h.download(a.file, conn, e.FileBytes); err != nil {
		return err
	}
	defer func() { _ = h.options.Dir.Remove(a.file) }() // it is gone if it was kept
	if a.base, err = checkFile(h.options.Dir, a.file, m.GetTo()); err != nil {
		return err
	}
	// The file may be later than the one that the sender's Raft had in mind.
	if m.Snapshot = a.snapshot(); a.term > m.GetTerm() {
		return errors.New("the snapshot's sender has been deposed")
	}
	stepped := make(chan struct{})
	h.errands.put(func() { g.offer(a, m, stepped) })
	select {
	case <-stepped:
	case <-h.ctx.Done():
	}
	_, err = conn.Write([]byte{0})
	return err
}

func (h *Host) download(name string, conn net.Conn, size int64) error {
	draft, err := disk.NewDraft(h.options.Dir, name)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := io.CopyN(draft, conn, size); err != nil {
		return err
	}
	return draft.Publish()
}

// offer gives Raft a snapshot, and closes done after the turn in which it is kept or ignored.
func (g *Group) offer(a *arrival, m *pb.Message, done chan struct{}) {
	r := g.replica
	if r != nil && r.id == a.replica && r.arrived == nil {
		r.arrived = a
		g.step(m)
	}
	g.host.errands.put(func() {
		if r != nil && r.arrived == a {
			r.arrived = nil
		}
		close(done)
	})
}

// keepArrival makes the arrival the base on disk. Should the log's reset not follow, a load sees that the two disagree.
func (r *replica) keepArrival() error {
	dir := r.host.options.Dir
	if err := dir.Rename(r.arrived.file, r.arrived.name(r.number)); err != nil {
		return err
	}
	r.host.addReset(r.number)
	return dir.Sync()
}
