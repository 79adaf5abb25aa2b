package consensus

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/snapshot"
)

// A snapshot travels on a connection of its own: two lengths, Raft's message, the file, and a byte in answer.
type snapshotHeader struct{ MessageBytes, FileBytes int64 }

func (r *replica) sendSnapshot(m *pb.Message) {
	status := raft.SnapshotFinish
	if err := r.transmit(m); err != nil {
		r.multi.options.Logger.Debug("cannot send a snapshot", "group", r.number, "member", MemberOf(m.GetTo()), "error", err)
		status = raft.SnapshotFailure
	}
	r.multi.tasks.put(func() {
		r.node.ReportSnapshot(m.GetTo(), status)
		r.mayHaveReady = true
	})
}

func (r *replica) transmit(m *pb.Message) error {
	b := r.currentSnapshot()
	file, err := r.multi.options.Dir.Open(b.name(r.number))
	if err != nil {
		return err
	}
	defer file.Close()
	ctx, cancel := context.WithCancel(r.multi.ctx)
	defer cancel()
	conn, err := r.multi.options.Peers.Dial(ctx, MemberOf(m.GetTo()))
	if err != nil {
		return err
	}
	defer conn.Close()
	message := encodeMessage(r.number, m)
	head, _ := binary.Append(nil, binary.BigEndian, snapshotHeader{int64(len(message)), b.bytes}) // it has a fixed size
	if _, err := conn.Write(append(head, message...)); err != nil {
		return err
	}
	if _, err := io.Copy(conn, io.NewSectionReader(file, 0, b.bytes)); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

// A receivedSnapshot has been downloaded from the leader to a temporary file, and is not yet installed.
type receivedSnapshot struct {
	snapshotFile
	file string
}

// ReceiveSnapshot serves a connection from another member's Peers.Dial.
func (mr *MultiRaft) ReceiveSnapshot(conn net.Conn) error {
	var e snapshotHeader
	if err := binary.Read(conn, binary.BigEndian, &e); err != nil {
		return err
	}
	message, err := io.ReadAll(io.LimitReader(conn, e.MessageBytes))
	if err != nil {
		return err
	}
	g, m, err := mr.decodeMessage(message)
	if err != nil {
		return err
	}
	a := &receivedSnapshot{file: fmt.Sprintf("%s-arriving-%d", snapshot.Prefix, mr.serial.Add(1))}
	if err := mr.download(a.file, conn, e.FileBytes); err != nil {
		return err
	}
	defer func() { _ = mr.options.Dir.Remove(a.file) }() // it has been renamed if it was installed
	if a.snapshotFile, err = checkFile(mr.options.Dir, a.file, m.GetTo()); err != nil {
		return err
	}
	// The file may be a newer snapshot than the one that the sender's message describes.
	m.Snapshot = a.raftSnapshot()
	if a.term > m.GetTerm() {
		return errors.New("the snapshot's sender has been deposed")
	}
	stepped := make(chan struct{})
	mr.tasks.put(func() { g.stepSnapshot(a, m, stepped) })
	select {
	case <-stepped:
	case <-mr.ctx.Done():
	}
	_, err = conn.Write([]byte{0})
	return err
}

func (mr *MultiRaft) download(name string, conn net.Conn, size int64) error {
	pending, err := disk.NewPendingFile(mr.options.Dir, name)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if _, err := io.CopyN(pending, conn, size); err != nil {
		return err
	}
	return pending.Publish()
}

// stepSnapshot gives Raft a MsgSnap, and closes done after the pass of the loop in which the
// snapshot is installed or ignored.
func (g *Group) stepSnapshot(a *receivedSnapshot, m *pb.Message, done chan struct{}) {
	r := g.replica
	if r != nil && r.id == a.replica && r.received == nil {
		r.received = a
		g.step(m)
	}
	g.multi.tasks.put(func() {
		if r != nil && r.received == a {
			r.received = nil
		}
		close(done)
	})
}

// installReceived renames a received snapshot into place, and queues the record that voids the log before it. If a
// crash loses that record, the next start sees that the log does not lead to the snapshot.
func (r *replica) installReceived() error {
	dir := r.multi.options.Dir
	if err := dir.Rename(r.received.file, r.received.name(r.number)); err != nil {
		return err
	}
	r.multi.addReset(r.number)
	return dir.Sync()
}
