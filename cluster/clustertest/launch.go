package clustertest

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"gridis/cluster"
	"gridis/cluster/topology"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist/disk"
	"gridis/tenant"
)

// Launch is a member's start, which may have to wait for others.
type Launch struct {
	grid   *Grid
	number int
	cancel func()
	reason atomic.Pointer[string]

	done   chan struct{}
	member *Member // is set before done is closed, unless err is
	err    error
}

// Launch begins to start a member, with options that configure may change.
func (g *Grid) Launch(number int, configure func(*cluster.Options)) *Launch {
	return g.launch(number, configure, func(*engine.Engine) error { return nil })
}

func (g *Grid) launch(number int, configure func(*cluster.Options), fill func(*engine.Engine) error) *Launch {
	g.t.Helper()
	settings, err := conf.ParseFlags(g.flags)
	if err != nil {
		g.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(g.t.Context())
	l := &Launch{grid: g, number: number, cancel: cancel, done: make(chan struct{})}
	l.reason.Store(new(""))
	listener, engineOptions := commandtest.NewPipes(), engine.Options{Table: catalog.Table(), Settings: settings}
	options := cluster.Options{
		Bootstrap: number == 1, Placement: tenant.Placement(settings.Placement), NearCacheBytes: int64(settings.NearCacheBytes),
		Addresses: topology.Addresses{Main: "main:" + strconv.Itoa(number), Peer: peerAddress(number)}, Listeners: []net.Listener{listener}, Dial: g.dialerOf(number),
		ScratchEngine: func() (*engine.Engine, error) { return engine.New(engineOptions) },
		Waiting:       func(reason string) { l.reason.Store(&reason) },
		Seams:         cluster.Seams{Plaintext: true}, // keys and handshakes would take much of a short test's time
	}
	if number > 1 {
		options.Seeds = []string{peerAddress(1)}
	}
	configure(&options)
	g.launches = append(g.launches, l)
	g.mu.Lock()
	g.peers[options.Addresses.Peer] = listener
	g.mu.Unlock()
	go func() {
		defer close(l.done)
		l.member, l.err = l.start(ctx, options, engineOptions, fill)
	}()
	return l
}

func (l *Launch) start(ctx context.Context, options cluster.Options, engineOptions engine.Options, fill func(*engine.Engine) error) (*Member, error) {
	g := l.grid
	dir, err := disk.OpenLocked(g.dirOf(l.number))
	if err != nil {
		return nil, err
	}
	options.Dir = dir
	node, err := cluster.New(ctx, options)
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	e, err := engine.New(node.Serve(engineOptions))
	if err != nil {
		return nil, errors.Join(err, node.Close(), dir.Close())
	}
	closeAll := func() error { return errors.Join(node.Close(), e.Close(), dir.Close()) }
	if err := node.Start(ctx, e, func() error { return fill(e) }); err != nil {
		return nil, errors.Join(err, closeAll())
	}
	server, stop := commandtest.Serve(g.t, e)
	return &Member{server, node, func() {
		stop()
		if err := closeAll(); err != nil {
			g.t.Errorf("member %d: %v", l.number, err)
		}
	}}, nil
}

// Reason is why the member says that it is waiting, or "".
func (l *Launch) Reason() string { return *l.reason.Load() }

// Err waits for the start to end, and returns why it has failed.
func (l *Launch) Err() error {
	defer time.AfterFunc(time.Minute, l.cancel).Stop()
	<-l.done
	if l.member != nil {
		l.grid.members[l.number], l.member = l.member, nil
	}
	return l.err
}

// Wait returns the member, which must start.
func (l *Launch) Wait() *Member {
	l.grid.t.Helper()
	if err := l.Err(); err != nil {
		l.grid.t.Fatalf("member %d: %v; its last reason to wait was %q", l.number, err, l.Reason())
	}
	if l.Reason() != "" {
		l.grid.t.Errorf("member %d has started, and still gives a reason to wait: %q", l.number, l.Reason())
	}
	return l.grid.members[l.number]
}

// Abort stops the member, however far it has come.
func (l *Launch) Abort() {
	l.cancel()
	if l.Err() == nil {
		l.grid.Stop(l.number)
	}
}

func (g *Grid) dirOf(number int) string { return filepath.Join(g.dir, strconv.Itoa(number)) }

// Wipe empties the directory of a member that is stopped.
func (g *Grid) Wipe(number int) {
	if err := os.RemoveAll(g.dirOf(number)); err != nil {
		g.t.Fatal(err)
	}
}
