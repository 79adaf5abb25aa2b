package consensus

import (
	"slices"
	"testing"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/store"
)

const (
	trioBudget = trioMaxMemory / budgetsPerMaxMemory
	lineBytes  = 128 << 10
)

// logBytes is the size of the entries that a member has in memory.
func (c *trio) logBytes(member uint64) (bytes int) {
	mr := c.rafts[member]
	_ = mr.await(mr.tasks, func() error {
		for _, g := range mr.groups {
			for _, e := range g.replica.log.from(0, g.replica.delivered) {
				bytes += len(e.Data)
			}
		}
		return nil
	})
	return bytes
}

func TestTheLogsShareOneBudget(t *testing.T) {
	for name, passes := range map[string]func(from, to uint64, _ int, m *pb.Message) bool{
		"absent": without(3),
		"slow":   func(_, to uint64, _ int, m *pb.Message) bool { return to != 3 || m.GetType() != pb.MsgApp },
	} {
		t.Run(name, func(t *testing.T) {
			withTrio(t, func(t *testing.T, c *trio) {
				const lines = trioBudget / lineBytes
				c.change(func() { c.dialTakes = time.Second })
				c.filter(passes)
				time.Sleep(time.Second)
				var mostKept int64
				for i := range 2 * lines {
					c.mustWrite(1, i%2, "x", lineBytes)
					mostKept = max(mostKept, c.rafts[1].KeptBytes())
					if bytes := c.logBytes(1); bytes > trioBudget+trioBudget/8 {
						t.Fatalf("the logs have %d bytes", bytes)
					}
				}
				if mostKept < trioBudget/4 {
					t.Errorf("only %d bytes counted against the member", mostKept)
				}
				c.filter(nil)
				c.expectEqual(slices.Repeat([]int{lineBytes}, lines)...)
				if kept := c.rafts[1].KeptBytes(); kept != 0 {
					t.Errorf("%d bytes still count", kept)
				}
			})
		})
	}
}

func TestWritersWaitForAReplicaThatASnapshotIsRestoring(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		c.filter(without(3))
		time.Sleep(time.Second)
		c.mustWrite(1, 0, "x", trioBudget)
		const takes = 3 * time.Second
		c.change(func() { c.dialTakes, c.passes = takes, nil })
		sizes := []int{trioBudget}
		// At full speed these would be many times the budget before the snapshot arrives.
		for began := time.Now(); time.Since(began) < takes; time.Sleep(10 * time.Millisecond) {
			c.mustWrite(1, 0, "y", lineBytes)
			sizes = append(sizes, lineBytes)
			if bytes := c.logBytes(1); bytes > trioBudget+trioBudget/8 {
				t.Fatalf("the log has %d bytes", bytes)
			}
		}
		c.expectEqual(sizes...)
		c.change(func() {
			if c.snapshots != 1 {
				t.Errorf("it took %d snapshots", c.snapshots)
			}
		})
		if delay := c.rafts[1].Group(0).WriteDelay(); delay > 0 {
			t.Errorf("writers still wait %v", delay)
		}
	})
}

func TestAFollowerTakesNoMoreThanItCanApply(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		const lines = 3 * trioBudget / lineBytes
		book, pause := c.books[3][0], store.NewCondition()
		book.mu.Lock()
		book.pause = pause
		book.mu.Unlock()
		before := c.rafts[3].Group(0).Committed()
		for range lines {
			c.mustWrite(1, 0, "x", lineBytes)
			time.Sleep(time.Millisecond)
		}
		if waiting := c.rafts[3].retention.unapplied.Load(); waiting > trioBudget+4*lineBytes || c.rafts[3].Group(0).Committed() == before {
			t.Errorf("%d bytes wait to be applied", waiting)
		}
		pause.Settle(nil)
		c.expectEqual(slices.Repeat([]int{lineBytes}, lines)...)
	})
}
