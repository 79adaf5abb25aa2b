package consensus

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk/disktest"
	"gridis/store"
)

// notebook is a StateMachine that keeps its entries.
type notebook struct {
	StateMachine
	serving atomic.Bool

	mu    sync.Mutex
	lines []string
}

func (n *notebook) Apply(_ context.Context, data []byte, own bool) error {
	if !own {
		n.note(string(data))
	}
	return nil
}

func (n *notebook) note(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, line)
}

func (n *notebook) Wipe() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = nil
}

func (n *notebook) StartLeading(context.Context)      { n.serving.Store(true) }
func (n *notebook) StopLeading(uint64)                { n.serving.Store(false) }
func (*notebook) Restored() error                     { return nil }
func (*notebook) Seal() (before, after *store.Commit) { return nil, nil }
func (*notebook) Stamp(data []byte) []byte            { return data }

func TestALeaderWhoseDiskHangsFailsItsCommitsAndRecoversWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := disktest.New(nil)
		if err := Bootstrap(dir, 1, [][]uint64{{1}}, func(int, func([]byte) error) error { return nil }); err != nil {
			t.Fatal(err)
		}
		h, machine, err := openNotebook(dir)
		if err != nil {
			t.Fatal(err)
		}
		h.Start()
		defer h.Close()
		write := func(line string) error {
			machine.note(line)
			return h.Group(0).Append(func(data []byte) []byte { return append(data, line...) }).Wait()
		}
		time.Sleep(time.Second)
		if err := write("before"); err != nil {
			t.Fatal(err)
		}

		const hang = time.Minute
		began := time.Now()
		dir.Before(func(disktest.Op, string) error {
			time.Sleep(time.Until(began.Add(hang)))
			return nil
		})
		if err := write("during"); !errors.Is(err, ErrDeposed) || time.Since(began) != diskTimeout {
			t.Errorf("a write gave %v after %v", err, time.Since(began))
		}
		synctest.Wait()
		if machine.serving.Load() {
			t.Error("the machine still serves")
		}

		time.Sleep(hang)
		if err := write("after"); err != nil {
			t.Fatal(err)
		}
		if want := []string{"before", "during", "after"}; !slices.Equal(machine.lines, want) {
			t.Errorf("the machine has %q, want %q", machine.lines, want)
		}
	})
}

func TestOnlyALeaderWhoseLoopHasStoppedIsHung(t *testing.T) {
	withTrio(t, func(t *testing.T, c *trio) {
		g := c.rafts[1].Group(0)
		c.filter(func(_, _ uint64, _ int, m *pb.Message) bool { return len(m.Entries) == 0 })
		began := time.Now()
		if err := c.write(1, 0, "a", 1).Wait(); !errors.Is(err, ErrDeposed) || time.Since(began) > abandonAfter+tick {
			t.Errorf("a write that no follower has gave %v after %v", err, time.Since(began))
		}
		c.filter(nil)
		c.expectEqual(1)

		resume := make(chan struct{})
		defer close(resume)
		c.rafts[1].tasks.put(func() { <-resume })
		g.Confirm()
		for _, want := range []Progress{Advancing, Stuck, Hung} {
			if got := g.Progress(); got != want {
				t.Errorf("the progress is %d, want %d", got, want)
			}
			time.Sleep(hungAfter / 2)
		}
	})
}
