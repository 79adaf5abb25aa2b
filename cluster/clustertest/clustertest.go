// Package clustertest runs a cluster in the test's own process, without sockets, so that it can have a fake clock.
package clustertest

import (
	"context"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/peer"
	"gridis/command/commandtest"
	"gridis/engine"
)

// Grid is some members, numbered from 1. They stop when the test ends.
type Grid struct {
	t        *testing.T
	flags    []string
	dir      string
	isolated atomic.Int64
	stalled  atomic.Int64
	carried  atomic.Int64
	launches []*Launch
	slow     atomic.Pointer[slowLink]

	mu      sync.Mutex
	members map[int]*Member
	peers   map[string]*commandtest.Pipes
}

// Member is one that is running.
type Member struct {
	*commandtest.Server
	Node *cluster.Node
	stop func()
}

// Start returns once the members have all joined, and are balanced.
func Start(t *testing.T, members int, flags ...string) *Grid {
	t.Helper()
	return StartIn(t, t.TempDir(), members, flags...)
}

// StartIn is Start with the members' directories under one that is given, where they may be already.
func StartIn(t *testing.T, dir string, members int, flags ...string) *Grid {
	t.Helper()
	g := &Grid{t: t, flags: flags, dir: dir, members: map[int]*Member{}, peers: map[string]*commandtest.Pipes{}}
	t.Cleanup(func() {
		for _, l := range g.launches {
			_ = l.Err() // the test's context has ended those that were waiting
		}
		for number := range g.members {
			g.Stop(number)
		}
		time.Sleep(10 * time.Second) // for memberlist's last goroutines
	})
	for number := 1; number <= members; number++ {
		g.Start(number)
	}
	g.Settle()
	return g
}

// Member returns one that is running.
func (g *Grid) Member(number int) *Member { return g.members[number] }

// Start starts a member, or starts it again.
func (g *Grid) Start(number int) *Member {
	g.t.Helper()
	return g.StartFilling(number, func(*engine.Engine) error { return nil })
}

// StartFilling is Start with the work that gives a new cluster its first data.
func (g *Grid) StartFilling(number int, fill func(*engine.Engine) error) *Member {
	g.t.Helper()
	return g.launch(number, func(*cluster.Options) {}, fill).Wait()
}

// Stop stops a member without handing anything over.
func (g *Grid) Stop(number int) {
	g.members[number].stop()
	delete(g.members, number)
}

// Isolate has all that a member sends, or is sent, lost from now on.
func (g *Grid) Isolate(number int) { g.isolated.Store(int64(number)) }

// Stall has all that a member sends, or is sent, wait until another is named, or 0.
func (g *Grid) Stall(number int) { g.stalled.Store(int64(number)) }

// Delay has all that two members say to each other take longer, until another pair is named.
func (g *Grid) Delay(a, b int, delay time.Duration) { g.slow.Store(&slowLink{a, b, delay}) }

// SentBytes is all that the members have said to each other.
func (g *Grid) SentBytes() int64 { return g.carried.Load() }

type slowLink struct {
	a, b  int
	delay time.Duration
}

func (g *Grid) delayBetween(member int, address string) time.Duration {
	l := g.slow.Load()
	if l != nil && (l.a == member && address == peerAddress(l.b) || l.b == member && address == peerAddress(l.a)) {
		return l.delay
	}
	return 0
}

func peerAddress(member int) string { return "peer:" + strconv.Itoa(member) }

func (g *Grid) dialerOf(number int) peer.Dialer {
	return func(_ context.Context, _, address string) (net.Conn, error) {
		g.mu.Lock()
		listener := g.peers[address]
		g.mu.Unlock()
		if listener == nil {
			return nil, net.ErrClosed
		}
		conn, err := listener.Dial()
		touches := func(member *atomic.Int64) func() bool {
			return func() bool {
				named := int(member.Load())
				return named == number || address == peerAddress(named)
			}
		}
		delay := func() time.Duration { return g.delayBetween(number, address) }
		return &wire{Conn: conn, isCut: touches(&g.isolated), isStalled: touches(&g.stalled), delay: delay, carried: &g.carried}, err
	}
}

// A wire loses everything while it is cut. As on TCP, nothing arrives after a gap: once mended, the wire is reset.
// Otherwise both ends could send a TLS alert that neither reads, under a mutex that stops the fake clock.
type wire struct {
	net.Conn
	isCut, isStalled func() bool
	delay            func() time.Duration
	carried          *atomic.Int64
	hasGap           atomic.Bool
}

func (w *wire) awaitFlow() {
	time.Sleep(w.delay())
	for w.isStalled() {
		time.Sleep(time.Millisecond)
	}
}

// loses reports whether the bytes that are passing now do not arrive.
func (w *wire) loses() bool {
	if w.isCut() {
		w.hasGap.Store(true)
	} else if w.hasGap.Load() {
		_ = w.Close() // a pipe's cannot fail
	}
	return w.hasGap.Load()
}

func (w *wire) Write(p []byte) (int, error) {
	w.awaitFlow()
	if w.loses() {
		return len(p), nil
	}
	w.carried.Add(int64(len(p)))
	return w.Conn.Write(p)
}

func (w *wire) Read(p []byte) (n int, err error) {
	for n, err = w.Conn.Read(p); err == nil && w.loses(); {
		n, err = w.Conn.Read(p)
	}
	w.carried.Add(int64(n))
	w.awaitFlow()
	return n, err
}

// Settle waits until every member that is running sees the cluster well, with nothing left to move.
func (g *Grid) Settle() {
	g.t.Helper()
	for began, calm := time.Now(), 0; calm < 4; time.Sleep(100 * time.Millisecond) {
		calm++
		for number, m := range g.members {
			status, alive := m.Node.Status(), 0
			for _, other := range status.Members {
				if other.State == "alive" {
					alive++
				}
			}
			if status.Healthy && status.Moving == 0 && alive == len(g.members) {
				continue
			}
			calm = 0
			if time.Since(began) > time.Minute {
				g.t.Fatalf("member %d sees %+v", number, status)
			}
		}
	}
}
