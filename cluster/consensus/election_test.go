package consensus

import (
	"slices"
	"testing"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"gridis/persist/disk"
)

type confStep struct {
	kind   pb.ConfChangeType
	member uint64
}

// nextEntries is what the leader of group 0 would log for some configuration changes, and then for one line.
func (c *trio) nextEntries(steps ...confStep) (entries []*pb.Entry) {
	status := c.rafts[1].Group(0).Status()
	add := func(kind pb.EntryType, data []byte) {
		entries = append(entries, &pb.Entry{Term: &status.Term, Index: new(status.Commit + 1 + uint64(len(entries))), Type: &kind, Data: data})
	}
	confState := status.ConfState
	for _, step := range steps {
		replica := status.ConfState.ReplicaOn(step.member)
		confState = confState.after(step.kind, replica)
		data, _ := proto.Marshal(&pb.ConfChange{Type: &step.kind, NodeId: &replica, Context: confState.Append(nil)})
		add(pb.EntryConfChange, data)
	}
	add(pb.EntryNormal, []byte("x"))
	return entries
}

// restartWith leaves a member as a power cut may: with more entries in group 0, of which it knows some to have committed.
func (c *trio) restartWith(member uint64, entries []*pb.Entry, committed uint64) {
	c.stop(member)
	dir := c.dirs[member]
	mr, err := Open(Options{Dir: dir, Reserve: disk.NewReserve(dir), Member: member, Machines: make([]StateMachine, 2)})
	if err != nil {
		c.t.Fatal(err)
	}
	for _, e := range entries {
		mr.addEntry(0, e)
	}
	state := mr.groups[0].replica.hardState
	state.commit += committed
	mr.addHardState(0, state)
	if err := mr.Close(); err != nil {
		c.t.Fatal(err)
	}
	c.start(member)
}

func without(member uint64) func(from, to uint64, _ int, _ *pb.Message) bool {
	return func(from, to uint64, _ int, _ *pb.Message) bool { return from != member && to != member }
}

func TestAGroupElectsALeaderThoughTheLongestLogCannotCampaign(t *testing.T) {
	for name, test := range map[string]struct {
		steps          []confStep
		known2, known3 uint64
		leader         uint64
	}{
		"a learner that is unaware of its promotion": {[]confStep{{pb.ConfChangeAddLearnerNode, 3}, {pb.ConfChangeAddNode, 3}}, 2, 1, 3},
		"a replica that alone knows of its removal":  {[]confStep{{pb.ConfChangeRemoveNode, 1}, {pb.ConfChangeRemoveNode, 3}}, 1, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			withTrio(t, func(_ *testing.T, c *trio) {
				entries := c.nextEntries(test.steps...)
				c.filter(without(1))
				c.restartWith(2, entries[:2], test.known2)
				c.restartWith(3, entries, test.known3)
				time.Sleep(10 * time.Second)
				c.mustWrite(test.leader, 0, "y", 1)
			})
		})
	}
}

func TestAReplicaIsNeverTwoConfigurationsBehindItsLog(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		entries := c.nextEntries(confStep{pb.ConfChangeRemoveNode, 1}, confStep{pb.ConfChangeRemoveNode, 3})
		c.filter(without(2))
		c.restartWith(2, entries, 0)
		if voters := c.rafts[2].Group(0).Status().ConfState.voterMembers(); !slices.Equal(slices.Sorted(slices.Values(voters)), []uint64{2, 3}) {
			t.Errorf("the voters are %v", voters)
		}
	})
}

func TestALeaderSendsASnapshotToTheFollowerThatItNeedsToCommit(t *testing.T) {
	withTrio(t, func(_ *testing.T, c *trio) {
		c.filter(without(3))
		time.Sleep(time.Second)
		c.mustWrite(1, 0, "x", 2*trioBudget) // which is too much to keep in memory
		time.Sleep(time.Second)
		c.filter(without(2))
		c.mustWrite(1, 0, "y", 1)
		c.filter(nil)
		c.expectEqual(2*trioBudget, 1)
	})
}
