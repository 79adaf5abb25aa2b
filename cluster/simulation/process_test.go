package simulation

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"gridis/cluster"
	"gridis/command/catalog"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist/disk/disktest"
	"gridis/server"
	"gridis/session"
	"gridis/tenant"
)

// A process is one run of a member, from its start to its exit or its crash.
type process struct {
	machine *machine
	host    host
	disk    *disktest.Dir
	founder bool
	ctx     context.Context
	kill    func()
	// terminate asks it to stop in good order, as SIGTERM does.
	terminate chan struct{}
	// diskFailed excuses its exit. Its machine then reboots, since what a failed sync has lost is still in the page cache.
	diskFailed atomic.Bool

	ready  atomic.Bool // node and engine may be used
	node   *cluster.Node
	engine *engine.Engine
}

// newProcess needs the machine's mutex.
func (m *machine) newProcess() *process {
	p := &process{machine: m, host: host{machine: m.number}, disk: m.disk, founder: m.founder, terminate: make(chan struct{}, 1)}
	p.ctx, p.kill = context.WithCancel(context.Background())
	p.disk.Before(p.beforeChange)
	return p
}

// beforeChange makes the disk take time, so that a power cut can fall between a write and its sync.
func (p *process) beforeChange(op disktest.Op, _ string) error {
	m := p.machine
	if op == disktest.Sync || op == disktest.SyncDir {
		time.Sleep(m.sim.plan.syncTime)
	}
	for m.stalls.Load() > 0 && p.ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if trip := m.tripwire.Load(); trip != nil && p.ctx.Err() == nil {
		if err := (*trip)(op); err != nil {
			p.diskFailed.Store(true)
			return err
		}
	}
	if p.ctx.Err() != nil {
		return syscall.EIO // so that what is left of it soon ends
	}
	return nil
}

func (p *process) options(engineOptions engine.Options) cluster.Options {
	m, s := p.machine, p.machine.sim
	options := cluster.Options{
		Dir: disktest.New(nil), Bootstrap: p.founder, Addresses: m.addresses(), Logger: engineOptions.Logger,
		Placement: tenant.Placement(s.plan.tenants[0].placement), NearCacheBytes: s.plan.tenants[0].nearCacheBytes(),
		Listeners: []net.Listener{s.net.listen(&p.host, m.addresses().Peer)},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			return s.net.dial(ctx, &p.host, address)
		},
		Seams: cluster.Seams{
			Files: p.disk, Clock: m.clock, Plaintext: true, Deliver: s.net.deliverer(m.number, s.machineOf),
			Moving: p.beforeMoveStep, Committing: p.beforeCommitStep,
		},
	}
	for number := 1; number <= max(s.plan.members, len(s.allMachines())) && !p.founder; number++ {
		options.Seeds = append(options.Seeds, addressesOf(number).Peer)
	}
	if s.plan.foundTogether {
		options.Expect = s.plan.members
		options.ScratchEngine = func() (*engine.Engine, error) { return engine.New(engineOptions) }
	}
	if s.plan.zoned {
		options.Traits.Zone = strconv.Itoa(m.number % 3)
	}
	return options
}

// run does what package node does for a member, without sockets. It returns why the member stopped.
func (p *process) run() (err error) {
	m := p.machine
	settings, err := conf.ParseFlags(m.sim.plan.flags())
	if err != nil {
		return err
	}
	options := engine.Options{Table: catalog.Table(), Settings: settings, Logger: m.sim.log.With("machine", m.number)}
	if p.node, err = cluster.New(p.ctx, p.options(options)); err != nil {
		return err
	}
	if p.engine, err = engine.New(p.node.Serve(options)); err != nil {
		return errors.Join(err, p.node.Close())
	}
	defer func() { err = errors.Join(err, p.node.Close(), p.engine.Close()) }()
	if p.ctx.Err() == nil {
		m.member.Store(p.node.Self())
	}
	if err := p.node.Start(p.ctx, p.engine, func() error { return nil }); err != nil {
		return err
	}
	return p.serve()
}

func (p *process) serve() error {
	m := p.machine
	front, err := server.Serve(session.NewRegistry(p.engine), []net.Listener{m.sim.net.listen(&p.host, m.addresses().Main)}, 0)
	if err != nil {
		return err
	}
	defer front.Close()
	p.ready.Store(true)
	defer p.ready.Store(false)
	m.sim.note("%v serves, as member %d", m, p.node.Self())
	select {
	case <-p.node.Removed():
		p.node.Leave()
		return cluster.ErrRemoved
	case <-p.terminate:
		p.node.Leave()
	case <-p.node.Broken():
	case <-p.ctx.Done():
	}
	return nil
}
