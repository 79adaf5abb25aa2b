package consensus

import (
	"encoding/binary"
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// A leader is missed after one to two seconds.
const (
	tick          = 100 * time.Millisecond
	electionTicks = 10
	diskPatience  = 5 * time.Second
)

func (h *Host) loop() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var turns []turn
	for h.ctx.Err() == nil {
		select {
		case <-h.errands.bell:
		case <-ticker.C:
			for _, g := range h.groups {
				g.tick()
			}
		case <-h.ctx.Done():
		}
		for _, errand := range h.errands.take() {
			errand()
		}
		turns = h.gather(turns[:0])
		if err := h.play(turns); err != nil {
			h.stop(fmt.Errorf("cannot write to the data directory: %w", err))
		}
		clear(turns)
	}
	h.resignAll()
}

func (h *Host) resignAll() {
	for _, g := range h.groups {
		g.resign()
	}
}

// A turn is what one replica has to do.
type turn struct {
	*replica
	ready raft.Ready
}

func (h *Host) gather(turns []turn) []turn {
	for _, g := range h.groups {
		r := g.replica
		if r == nil {
			continue
		}
		if g.pending.Load() {
			g.pending.Store(false)
			r.land()
			r.launch()
			r.stirred = true
		}
		if r.stirred = r.stirred && r.node.HasReady(); r.stirred {
			turns = append(turns, turn{r, r.node.Ready()})
		}
	}
	return turns
}

// play gives all the turns one write and one sync.
func (h *Host) play(turns []turn) error {
	sync := false
	for _, t := range turns {
		// Followers can write while we do.
		t.send(t.ready.Messages, false)
		if err := t.store(t.ready); err != nil {
			return err
		}
		sync = sync || t.ready.MustSync || !raft.IsEmptySnap(t.ready.Snapshot)
	}
	if err := h.write(sync); err != nil {
		return err
	}
	for _, t := range turns {
		t.send(t.ready.Messages, true)
		t.deliver(t.ready)
		t.node.Advance(t.ready)
		t.noteRole()
		t.land()
	}
	if len(turns) > 0 {
		h.errands.ring()
	}
	return nil
}

// send sends either the messages that vouch for what is on disk, or the others.
func (r *replica) send(messages []*pb.Message, vouching bool) {
	for _, m := range messages {
		switch kind := m.GetType(); {
		case vouching != (kind == pb.MsgAppResp || kind == pb.MsgVoteResp || kind == pb.MsgPreVoteResp):
		case kind == pb.MsgApp && r.probes.repeats(m):
		case kind == pb.MsgSnap:
			r.host.running.Go(func() { r.sendSnapshot(m) })
		case !r.host.options.Peers.Send(MemberOf(m.GetTo()), encodeMessage(r.number, m)):
			r.unreachable = append(r.unreachable, m.GetTo())
		}
	}
}

func encodeMessage(group int, m *pb.Message) []byte {
	encoded, _ := proto.MarshalOptions{}.MarshalAppend(binary.AppendUvarint(nil, uint64(group)), m) // it has no required fields
	return encoded
}

func (h *Host) decodeMessage(encoded []byte) (*Group, *pb.Message, error) {
	group, size := binary.Uvarint(encoded)
	if size <= 0 || group >= uint64(len(h.groups)) {
		return nil, nil, fmt.Errorf("a message for the unknown group %d", group)
	}
	m := new(pb.Message)
	return h.groups[group], m, proto.Unmarshal(encoded[size:], m)
}

// Receive takes what another member has given to Peers.Send.
func (h *Host) Receive(encoded []byte) error {
	g, m, err := h.decodeMessage(encoded)
	if err == nil {
		h.errands.put(func() { g.step(m) })
	}
	return err
}

// step makes a replica when a leader first speaks to it.
func (g *Group) step(m *pb.Message) {
	to, fromLeader := m.GetTo(), m.GetType() == pb.MsgApp || m.GetType() == pb.MsgHeartbeat
	if to > g.lastReplica && fromLeader && MemberOf(to) == g.host.options.Member {
		g.create(to)
	}
	if r := g.replica; r != nil && r.id == to {
		r.heard[m.GetFrom()], r.stirred = time.Now(), true
		_ = r.node.Step(m) // Raft refuses only what it is right to lose
	}
}

func (g *Group) tick() {
	r := g.replica
	if r == nil {
		return
	}
	r.node.Tick()
	r.stirred = true
	r.saveVote()
	r.trim()
	r.noteRole()
	r.retryReads()
	g.catchingUp.Store(len(r.flights) > 0 && r.hasVoterCatchingUp())
	g.arrange()
}
