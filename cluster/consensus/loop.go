package consensus

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// A follower starts an election after one to two seconds without a leader.
const (
	tick          = 100 * time.Millisecond
	electionTicks = 10
	diskTimeout   = 5 * time.Second
)

func (mr *MultiRaft) loop() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var readies []replicaReady
	for mr.ctx.Err() == nil {
		select {
		case <-mr.tasks.wakeup:
		case <-ticker.C:
			for _, g := range mr.groups {
				g.tick()
			}
			mr.trim()
		case <-mr.ctx.Done():
		}
		for _, task := range mr.tasks.take() {
			task()
		}
		readies = mr.collectReady(readies[:0])
		if err := mr.handleReady(readies); err != nil {
			mr.stop(fmt.Errorf("cannot write to the data directory: %w", err))
		}
		clear(readies)
		if mr.retention.added > mr.retention.budget/16 {
			mr.trim()
		}
	}
	mr.endAllEpochs()
}

func (mr *MultiRaft) endAllEpochs() {
	for _, g := range mr.groups {
		g.endEpoch()
	}
}

// A replicaReady is a replica with the raft.Ready that it must handle in this pass of the loop.
type replicaReady struct {
	*replica
	ready raft.Ready
}

func (mr *MultiRaft) collectReady(readies []replicaReady) []replicaReady {
	for _, g := range mr.groups {
		r := g.replica
		if r == nil {
			continue
		}
		if g.pending.Load() {
			g.pending.Store(false)
			r.settleCommitted()
			r.proposeSealed()
			r.mayHaveReady = true
		}
		r.mayHaveReady = r.mayHaveReady && r.node.HasReady()
		if r.mayHaveReady {
			readies = append(readies, replicaReady{r, r.node.Ready()})
		}
	}
	return readies
}

// handleReady stores, sends and delivers what Raft has ready. All the groups share one write and one sync.
func (mr *MultiRaft) handleReady(readies []replicaReady) error {
	sync := false
	for _, t := range readies {
		// Send entries before storing them, so that followers write in parallel with the leader.
		t.send(t.ready.Messages, false)
		if err := t.store(t.ready); err != nil {
			return err
		}
		sync = sync || mustSync(t.ready)
	}
	if err := mr.write(sync); err != nil {
		return err
	}
	for _, t := range readies {
		t.send(t.ready.Messages, true)
		t.deliver(t.ready)
		t.node.Advance(t.ready)
		t.updateEpoch()
		t.settleCommitted()
	}
	if len(readies) > 0 {
		mr.tasks.wake()
	}
	return nil
}

// mustSync is also true when a configuration change commits. Raft lets a replica forget its commit index, but with that it
// would go back to the configuration before, and need the votes of replicas that have been discarded since.
func mustSync(ready raft.Ready) bool {
	return ready.MustSync || !raft.IsEmptySnap(ready.Snapshot) || slices.ContainsFunc(ready.CommittedEntries, isConfChange)
}

// send sends the messages that must wait for the sync, which are acknowledgements of entries and
// votes, or else all the others.
func (r *replica) send(messages []*pb.Message, afterSync bool) {
	for _, m := range messages {
		switch kind := m.GetType(); {
		case afterSync != (kind == pb.MsgAppResp || kind == pb.MsgVoteResp || kind == pb.MsgPreVoteResp):
		case m.GetTo() == raft.None: // the answer to learnCommit
		case kind == pb.MsgApp && r.probes.repeats(m):
		case kind == pb.MsgSnap:
			r.noteRestoring(m)
			r.multi.running.Go(func() { r.sendSnapshot(m) })
		case !r.multi.options.Peers.Send(MemberOf(m.GetTo()), encodeMessage(r.number, r.withCommit(m))):
			r.unreachable = append(r.unreachable, m.GetTo())
		}
	}
}

func encodeMessage(group int, m *pb.Message) []byte {
	encoded, _ := proto.MarshalOptions{}.MarshalAppend(binary.AppendUvarint(nil, uint64(group)), m) // it has no required fields
	return encoded
}

func (mr *MultiRaft) decodeMessage(encoded []byte) (*Group, *pb.Message, error) {
	group, size := binary.Uvarint(encoded)
	if size <= 0 || group >= uint64(len(mr.groups)) {
		return nil, nil, fmt.Errorf("a message for the unknown group %d", group)
	}
	m := new(pb.Message)
	return mr.groups[group], m, proto.Unmarshal(encoded[size:], m)
}

// Receive takes what another member has given to Peers.Send.
func (mr *MultiRaft) Receive(encoded []byte) error {
	g, m, err := mr.decodeMessage(encoded)
	if err == nil {
		mr.tasks.put(func() { g.step(m) })
	}
	return err
}

// step gives Raft a message. It creates the replica that the message is for, if that is new and the sender is a leader.
func (g *Group) step(m *pb.Message) {
	to, fromLeader := m.GetTo(), m.GetType() == pb.MsgApp || m.GetType() == pb.MsgHeartbeat
	if to > g.lastReplica && fromLeader && MemberOf(to) == g.multi.options.Member {
		g.create(to)
	}
	if r := g.replica; r != nil && r.id == to {
		r.lastContact[m.GetFrom()], r.mayHaveReady = time.Now(), true
		if len(m.Entries) > 0 && g.isSwamped() {
			return // the leader sends them again
		}
		_ = r.node.Step(m) // Raft rejects only messages that are safe to drop
		r.learnCommit(m)
	}
}

func (g *Group) tick() {
	r := g.replica
	if r == nil {
		return
	}
	r.node.Tick()
	r.mayHaveReady = true
	r.saveHardState()
	r.updateEpoch()
	r.retryReads()
	r.abandonStalled()
	g.catchingUp.Store(len(r.proposals) > 0 && r.hasVoterCatchingUp())
	g.reconcile()
}
