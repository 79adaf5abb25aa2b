package consensus

import (
	"errors"
	"testing"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

const largeBytes = 12*PieceBytes + 5

// stallLargeWrite starts a large write in group 0, and lets only its first few pieces reach the followers.
func (c *trio) stallLargeWrite() (outcome func() (settled bool, err error)) {
	last := c.rafts[1].Group(0).Committed() + 2*piecesAhead
	c.filter(func(from, _ uint64, group int, m *pb.Message) bool {
		return from != 1 || group != 0 || len(m.Entries) == 0 || m.Entries[len(m.Entries)-1].GetIndex() <= last
	})
	commit := c.write(1, 0, "L", largeBytes)
	time.Sleep(300 * time.Millisecond)
	if got := c.rafts[2].Group(0).Applied(); got <= last-2*piecesAhead || got > last || len(c.books[2][0].read()) > 0 {
		c.t.Fatalf("a follower is at entry %d of %d, with %d lines", got, last, len(c.books[2][0].read()))
	}
	return commit.Outcome
}

func TestALargeWriteGoesInPiecesThatOtherGroupsPass(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		outcome := c.stallLargeWrite()
		after := c.write(1, 0, "a", 3)
		c.mustWrite(1, 1, "b", 1)
		if settled, _ := outcome(); settled {
			t.Fatal("the write was answered before all of it had committed")
		}
		c.filter(func(_, _ uint64, _ int, m *pb.Message) bool {
			for _, e := range m.Entries {
				if len(e.Data) > PieceBytes+pieceTrailerBytes {
					t.Errorf("an entry has %d bytes", len(e.Data))
				}
			}
			return true
		})
		if err := after.Wait(); err != nil {
			t.Fatal(err)
		}
		c.expectEqual(largeBytes, 3)
	})
}

func TestPiecesSurviveARestartAndASnapshot(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		c.stallLargeWrite()
		if err := c.rafts[2].Save().Wait(); err != nil {
			t.Fatal(err)
		}
		for member := uint64(2); member <= 3; member++ {
			c.stop(member)
			c.start(member)
		}
		c.filter(nil)
		c.expectEqual(largeBytes)
	})
}

func TestThePiecesOfADeposedLeaderAreVoid(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		outcome := c.stallLargeWrite()
		c.filter(func(from, to uint64, _ int, _ *pb.Message) bool { return from != 1 && to != 1 })
		time.Sleep(10 * time.Second)
		if _, err := outcome(); !errors.Is(err, ErrDeposed) {
			t.Fatalf("the write's outcome is %v", err)
		}
		leader := uint64(2)
		if !c.books[leader][0].serving.Load() {
			leader = 3
		}
		c.mustWrite(leader, 0, "M", 2*PieceBytes)
		c.filter(nil)
		c.expectEqual(2 * PieceBytes)
		c.stop(2)
		c.start(2)
		c.expectEqual(2 * PieceBytes)
	})
}
