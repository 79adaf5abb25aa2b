package consensus

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gridis/persist/disk"
	"gridis/persist/disk/disktest"
)

// A gated is a notebook whose loading and whose snapshots wait for channels to be closed.
type gated struct {
	notebook
	mayApply, maySnapshot chan struct{}
	restored              func()
}

func pass(ctx context.Context, gate chan struct{}) error {
	select {
	case <-gate:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gated) Apply(ctx context.Context, _ []byte, own bool) error {
	if own {
		return nil
	}
	return pass(ctx, g.mayApply)
}

func (g *gated) Restored() error {
	g.restored()
	return nil
}

func (g *gated) Snapshot(ctx context.Context, _ func([]byte) error, cuts Cuts) error {
	if err := pass(ctx, g.maySnapshot); err != nil {
		return err
	}
	cuts.Applied(func() bool { return true })
	return nil
}

// A partition's reload waits for that of the definitions, while it keeps the log's files from being removed.
func TestACompactionThatWaitsForOneReloadLetsAnotherRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open := make(chan struct{})
		close(open)
		partition := &gated{mayApply: make(chan struct{}), maySnapshot: open, restored: func() {}}
		definitions := &gated{mayApply: open, maySnapshot: make(chan struct{}), restored: func() {}}
		mr := startAlone(t, partition, definitions)
		defer mr.Close()

		saved := mr.Save()
		synctest.Wait()
		if err := mr.Group(0).Append(func(data []byte) []byte { return append(data, "after its snapshot"...) }).Wait(); err != nil {
			t.Fatal(err)
		}
		definitions.restored = func() { close(partition.mayApply) }
		mr.Group(0).Rebuild()
		synctest.Wait()
		close(definitions.maySnapshot)
		time.Sleep(time.Second)
		if done, _ := saved.Outcome(); done {
			t.Fatal("the log's files were removed while a replica was loaded from them")
		}

		mr.Group(1).Rebuild()
		time.Sleep(time.Second)
		if done, err := saved.Outcome(); !done || err != nil {
			t.Errorf("the compaction has ended: %t, with %v", done, err)
		}
	})
}

// unready is a notebook that abandons its first snapshots.
type unready struct {
	notebook
	refusals int
}

func (u *unready) Snapshot(_ context.Context, _ func([]byte) error, cuts Cuts) error {
	if u.refusals > 0 {
		u.refusals--
		return ErrAbandoned
	}
	cuts.Applied(func() bool { return true })
	return nil
}

func TestACompactionRestsAfterASnapshotThatIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const refusals = 5
		mr := startAlone(t, &unready{refusals: refusals})
		defer mr.Close()
		began := time.Now()
		if err := mr.Save().Wait(); err != nil || time.Since(began) < refusals*tick {
			t.Errorf("it ended after %v, with %v", time.Since(began), err)
		}
	})
}

// startAlone returns a cluster of one member, which leads a group for each machine.
func startAlone(t *testing.T, machines ...StateMachine) *MultiRaft {
	dir := disktest.New(nil)
	if err := Bootstrap(dir, 1, slices.Repeat([][]uint64{{1}}, len(machines)), func(int, func([]byte) error) error { return nil }); err != nil {
		t.Fatal(err)
	}
	mr, err := Open(Options{
		Dir: dir, Reserve: disk.NewReserve(dir), Member: 1, Machines: machines,
		Compaction: func() (int64, int64) { return 0, 0 }, Changed: func() {}, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	mr.Start()
	time.Sleep(time.Second)
	return mr
}
