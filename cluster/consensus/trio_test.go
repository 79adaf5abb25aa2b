package consensus

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"

	"gridis/persist/disk"
	"gridis/persist/disk/disktest"
	"gridis/store"
)

// A trio is three members with two groups, which member 1 leads at first.
type trio struct {
	t    *testing.T
	dirs [4]disk.Dir

	mu        sync.Mutex
	rafts     [4]*MultiRaft
	books     [4][2]*pausableBook
	passes    func(from, to uint64, group int, m *pb.Message) bool
	dialTakes time.Duration
	snapshots int
}

const trioMaxMemory = 32 << 20

// pausableBook is a notebook with snapshots, which applies nothing while its pause is open.
type pausableBook struct {
	notebook
	pause *store.Commit
}

func (b *pausableBook) Apply(ctx context.Context, data []byte, own bool) error {
	b.mu.Lock()
	pause := b.pause
	b.mu.Unlock()
	_ = pause.Wait()
	return b.notebook.Apply(ctx, data, own || string(data) == noChanges)
}

const noChanges = "-"

func (*pausableBook) Stamp(data []byte) []byte {
	if len(data) == 0 {
		return []byte(noChanges)
	}
	return data
}

func (b *pausableBook) read() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.lines)
}

func (b *pausableBook) Snapshot(_ context.Context, write func([]byte) error, cuts Cuts) error {
	var lines []string
	cuts.Latest(func() bool {
		lines = b.read()
		return true
	})
	for _, line := range lines {
		if err := write([]byte(line)); err != nil {
			return err
		}
	}
	return nil
}

func withTrio(t *testing.T, test func(*testing.T, *trio)) {
	synctest.Test(t, func(t *testing.T) {
		c := &trio{t: t, dirs: [4]disk.Dir{nil, disktest.New(nil), disktest.New(nil), disktest.New(nil)}}
		if err := Bootstrap(c.dirs[1], 1, [][]uint64{{1}, {1}}, func(int, func([]byte) error) error { return nil }); err != nil {
			t.Fatal(err)
		}
		for member := uint64(1); member <= 3; member++ {
			c.start(member)
			defer c.stop(member)
		}
		for group := range 2 {
			c.rafts[1].Group(group).SetLayout(Layout{Voters: []uint64{1, 2, 3}, Leader: 1})
		}
		time.Sleep(10 * time.Second)
		c.change(func() { c.snapshots = 0 })
		test(t, c)
	})
}

func (c *trio) change(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	work()
}

func (c *trio) filter(passes func(from, to uint64, group int, m *pb.Message) bool) {
	c.change(func() { c.passes = passes })
}

func (c *trio) start(member uint64) {
	books := [2]*pausableBook{{}, {}}
	raft, err := Open(Options{
		Dir: c.dirs[member], Reserve: disk.NewReserve(c.dirs[member]), Member: member, Machines: []StateMachine{books[0], books[1]},
		Peers: trioPeers{c, member}, Changed: func() {}, Compaction: func() (_, _ int64) { return 0, 0 },
		MaxMemory: func() int64 { return trioMaxMemory }, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		c.t.Fatal(err)
	}
	c.change(func() { c.rafts[member], c.books[member] = raft, books })
	raft.Start()
}

func (c *trio) stop(member uint64) {
	if err := c.rafts[member].Close(); err != nil {
		c.t.Errorf("member %d: %v", member, err)
	}
}

// write has a group's leader add a line of some size, as a router would.
func (c *trio) write(member uint64, group int, letter string, bytes int) *store.Commit {
	g, line := c.rafts[member].Group(group), strings.Repeat(letter, bytes)
	time.Sleep(g.WriteDelay())
	return g.AppendLarge([]byte(line), func() { c.books[member][group].note(line) })
}

func (c *trio) mustWrite(member uint64, group int, letter string, bytes int) {
	c.t.Helper()
	if err := c.write(member, group, letter, bytes).Wait(); err != nil {
		c.t.Fatal(err)
	}
}

// expectEqual waits for the members to settle, and checks that each has the same lines in group 0, of these sizes.
func (c *trio) expectEqual(sizes ...int) {
	c.t.Helper()
	time.Sleep(10 * time.Second)
	for member := 1; member <= 3; member++ {
		lines := c.books[member][0].read()
		if !slices.Equal(lines, c.books[1][0].read()) || !slices.EqualFunc(lines, sizes, func(line string, size int) bool { return len(line) == size }) {
			c.t.Errorf("member %d has %d lines, which are not the %d that were committed", member, len(lines), len(sizes))
		}
	}
}

type trioPeers struct {
	*trio
	self uint64
}

func (p trioPeers) Send(member uint64, message []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	to := p.rafts[member]
	if to == nil {
		return false
	}
	if g, m, _ := to.decodeMessage(message); p.passes == nil || p.passes(p.self, member, g.number, m) {
		return to.Receive(message) == nil
	}
	return true
}

func (p trioPeers) Dial(_ context.Context, member uint64) (net.Conn, error) {
	p.mu.Lock()
	to, takes := p.rafts[member], p.dialTakes
	p.snapshots++
	p.mu.Unlock()
	time.Sleep(takes)
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		_ = to.ReceiveSnapshot(far) // the sender sees any failure
	}()
	return near, nil
}

func (trioPeers) CanLead(uint64, int, uint64) bool { return true }
