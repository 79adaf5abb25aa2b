// Package cluster makes a server one member of a cluster. docs/cluster.md says what that promises.
//
// Each of 32 partitions is a Raft group, and one more group has the definitions
// and the topology of who holds what. A Node is the engine's log, and tells it which shards it leads.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/gossip"
	"gridis/cluster/peer"
	"gridis/cluster/route"
	"gridis/cluster/topology"
	"gridis/command"
	"gridis/engine"
	"gridis/instance"
	"gridis/internal/longlock"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/pubsub"
	"gridis/pubsub/journal"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// Options configures a Node.
type Options struct {
	// Dir is the data directory, which the caller has locked.
	Dir    disk.Dir
	Secret string
	// PreviousSecret, if not "", is accepted too, while the members change from one to the other.
	PreviousSecret string
	// Bootstrap makes a directory that belongs to no cluster the first member of one. Otherwise it joins through Seeds, which are peer addresses.
	Bootstrap bool
	Seeds     []string
	// Expect, if not 0, has that many seeds found a cluster together, unless one has a cluster already. Its
	// first definitions come from a ScratchEngine, which has this server's settings and stores nothing.
	Expect        int
	ScratchEngine func() (*engine.Engine, error)
	// Waiting, if not nil, is told why New or Start has yet to return, in words that anyone may see, and "" once that reason has gone.
	Waiting func(reason string)
	// Recover and Import say that the server was started to recover a cluster, or to import RDB files. New refuses a
	// directory that is unfit for that.
	Recover, Import bool
	// AcceptLogLoss lets Recover give up this member's log from where it is missing or damaged.
	AcceptLogLoss bool

	Addresses topology.Addresses
	Listeners []net.Listener // for peers
	Dial      peer.Dialer
	// Resolve lists the addresses of a seed's host. With nil, a seed is one server.
	Resolve func(ctx context.Context, host string) ([]string, error)
	// NewAddress says that the peer port was chosen just now, so that no cluster can have a member there.
	NewAddress bool
	Traits     topology.Traits

	// Placement and NearCacheBytes apply to the default tenant.
	Placement      tenant.Placement
	NearCacheBytes int64

	// Logger takes its messages. Nil is slog's default.
	Logger *slog.Logger
	Seams  Seams
}

// Node is one member. It implements instance.Member and route.Cluster.
type Node struct {
	options    Options
	identity   identity
	files      disk.Dir
	closeFiles func() error
	reserve    *disk.Reserve
	auth       *peer.Authenticator
	engine     *engine.Engine
	routes     *route.Service

	raft         *consensus.MultiRaft
	mesh         *peer.Mesh
	detector     *gossip.Detector
	partitions   [topology.Partitions]*partition
	definitions  *definitions
	led          atomic.Uint32 // a bit for each partition that this member serves as leader
	held         atomic.Uint32 // a bit for each partition of which it has a replica
	needsRebuild atomic.Uint32 // a bit for each partition that may lack data until it is reloaded
	view         view
	usage        usage
	placements   placements
	carryovers   carryovers
	lobby        lobby
	pauses       pauses
	topologyMu   longlock.RWMutex
	events       *journal.Set
	leaseClock   *near.Clock
	hits         chan []byte // what near caches have told of their hits

	bootstrapping atomic.Bool // a new cluster's first data is being loaded, and raft is still nil
	hasLog        atomic.Bool // raft has been set
	opened        atomic.Bool // the peer port serves more than probes
	isSecond      atomic.Bool // see checkForOlderCluster
	leaving       atomic.Bool
	removed       chan struct{}
	markRemoved   func()

	ctx     context.Context
	stop    func()
	running sync.WaitGroup
}

// New finds out who this member is, which for a new one means joining. It must then be started with an engine, and closed.
// ctx bounds only this call.
func New(ctx context.Context, options Options) (*Node, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	if options.Waiting == nil {
		options.Waiting = func(string) {}
	}
	const eventBytes = 1 << 20
	n := &Node{options: options, removed: make(chan struct{}), events: journal.NewLone(pubsub.MemberChannel, eventBytes)}
	n.leaseClock = near.NewClock(options.Seams.Clock)
	n.ctx, n.stop = context.WithCancel(context.Background())
	n.routes = route.NewService(n, n.ctx.Done())
	n.usage.init()
	n.placements.init()
	n.hits = make(chan []byte, maxWaitingHits)
	defer context.AfterFunc(ctx, n.stop)()
	n.markRemoved = sync.OnceFunc(func() { close(n.removed) })
	n.definitions, n.view.changed = newDefinitions(n), make(chan struct{}, 1)
	for i := range n.partitions {
		n.partitions[i] = newPartition(n, i)
	}
	var err error
	if options.Seams.Plaintext {
		n.auth = peer.NewPlaintext(options.Dial)
	} else if n.auth, err = peer.NewAuthenticator(options.Secret, options.PreviousSecret, options.Dial); err != nil {
		return nil, err
	}
	if err := n.openFiles(); err != nil {
		return nil, err
	}
	if err := n.identify(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	n.reserve = disk.NewReserve(n.files)
	n.bootstrapping.Store(n.identity.Cluster == "")
	n.view.status.Store(&instance.GridStatus{})
	return n, nil
}

// Serve returns options with this member as the engine's log and router.
func (n *Node) Serve(options engine.Options) engine.Options {
	options.Member, options.NewRouter, options.Clock = n, n.routes.NewRouter, n.options.Seams.Clock
	return options
}

// Start returns once the definitions are loaded, so that logins work. The keys follow in the background.
// A new cluster in an empty directory gets its data from fill. Clients may be served from then on, and are answered LOADING.
// If ctx ends during the call, the node is only fit to be closed.
func (n *Node) Start(ctx context.Context, e *engine.Engine, fill func() error) (err error) {
	defer context.AfterFunc(ctx, n.stop)()
	n.engine = e
	if n.identity.Cluster == "" {
		if err := n.bootstrap(fill); err != nil {
			return err
		}
	}
	if err := n.open(); err != nil {
		return err
	}
	if err := n.awaitDefinitions(ctx); err != nil {
		return err
	}
	if err := e.ConfigureUsers(); err != nil {
		return err
	}
	n.warnOfTwo()
	n.running.Go(n.runRebalancer)
	n.running.Go(n.followPlacements)
	n.running.Go(n.moveShards)
	n.running.Go(n.settleMoves)
	n.running.Go(n.countKeys)
	n.running.Go(n.resolveTransactions)
	n.running.Go(n.reportUsage)
	n.running.Go(n.maintainReserve)
	n.running.Go(n.renewLeases)
	n.running.Go(n.countHits)
	// Give the partitions a moment to find leaders, so that the first clients of a healthy cluster need not wait.
	n.await(1500*time.Millisecond, func() bool { return n.Status().Healthy })
	n.learnPauses()
	select {
	case <-n.removed:
		return ErrRemoved
	default:
		return nil
	}
}

func (n *Node) awaitDefinitions(ctx context.Context) error {
	for slow := time.After(time.Second); ; {
		select {
		case <-n.definitions.loaded:
			n.options.Waiting("")
			return nil
		case <-slow:
			n.options.Waiting("this member is waiting for the cluster's definitions, from its disk or from their leader")
		case <-n.removed:
			return ErrRemoved
		case <-ctx.Done():
			return ctx.Err()
		case <-n.raft.Broken():
			return errors.New("cannot load the cluster's files") // Close says why
		}
	}
}

func (n *Node) open() (err error) {
	machines := make([]consensus.StateMachine, topology.Groups)
	for i, p := range n.partitions {
		machines[i] = p
	}
	machines[topology.Definitions] = n.definitions
	n.raft, err = consensus.Open(consensus.Options{
		Logger: n.options.Logger,
		Dir:    n.files, Reserve: n.reserve, Member: n.Self(), Machines: machines, Peers: consensusPeers{n}, Changed: n.view.notifyChanged,
		MaxMemory: func() int64 { return int64(n.engine.Settings().MaxMemory) },
		Compaction: func() (bytes, percent int64) {
			return int64(n.engine.Settings().CompactBytes), int64(n.engine.Settings().CompactPercent)
		},
	})
	if err != nil {
		return err
	}
	for i, p := range n.partitions {
		p.group = n.raft.Group(i)
	}
	n.definitions.group = n.raft.Group(topology.Definitions)
	n.hasLog.Store(true)
	if n.detector, err = gossip.Start(n.Self(), gossipPeers{n}, n.options.Logger); err != nil {
		return err
	}
	n.connect()
	n.bootstrapping.Store(false)
	n.raft.Start()
	n.running.Go(n.report)
	n.running.Go(n.findMembers)
	n.checkForOlderCluster() // before any client
	n.running.Go(func() { n.every(reportPeriod, nil, n.checkForOlderCluster) })
	return nil
}

// await polls done until it is true. It reports false on timeout, or if the node closes.
func (n *Node) await(timeout time.Duration, done func() bool) bool {
	for began := time.Now(); !done(); time.Sleep(min(200*time.Microsecond+time.Since(began)/4, 20*time.Millisecond)) {
		if time.Since(began) > timeout || n.ctx.Err() != nil {
			return false
		}
	}
	return true
}

// every calls work each period, and whenever also receives, until the node is closed.
func (n *Node) every(period time.Duration, also <-chan struct{}, work func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for n.ctx.Err() == nil {
		work()
		select {
		case <-ticker.C:
		case <-also:
		case <-n.ctx.Done():
		}
	}
}

// Leave transfers all of this member's leaderships, so that no request on another member fails when this one stops.
func (n *Node) Leave() {
	const timeout, linger = 10 * time.Second, 100 * time.Millisecond
	n.leaving.Store(true)
	n.view.notifyChanged()
	n.raft.TransferAll()
	if !n.await(timeout, func() bool { return !n.hasTransferees() || n.leadsNothing() }) {
		n.options.Logger.Warn("stopping although some partitions could not be handed over")
	}
	if n.hasTransferees() {
		time.Sleep(linger) // for the requests that were on their way here
		n.await(time.Second, func() bool { return !n.routes.Busy() })
	}
}

// Removed is closed once the cluster has removed this member.
func (n *Node) Removed() <-chan struct{} { return n.removed }

// Broken is closed if the member can go on no longer. Close then says why.
func (n *Node) Broken() <-chan struct{} { return n.raft.Broken() }

// Close stops the member. Call it after the clients have gone, and before the engine is closed.
func (n *Node) Close() (err error) {
	n.stop()
	for _, listener := range n.options.Listeners {
		_ = listener.Close()
	}
	if n.mesh != nil {
		n.mesh.Close()
		err = n.detector.Close()
	}
	if n.raft != nil {
		err = errors.Join(err, n.raft.Close())
	}
	n.running.Wait()
	n.routes.Wait()
	n.led.Store(0)
	if n.engine != nil {
		n.engine.Tenants.RefreshRoles()
	}
	for pl := range n.placements.all {
		pl.close()
	}
	return errors.Join(err, n.closeFiles())
}

// Self implements instance.Member.
func (n *Node) Self() uint64 { return n.identity.Member }

// Events implements instance.Member.
func (n *Node) Events() *journal.Set { return n.events }

// Save implements instance.Saver.
func (n *Node) Save() *store.Commit {
	if n.bootstrapping.Load() {
		return store.Failed(command.ErrLoading)
	}
	return n.raft.Save()
}

// Saves implements instance.Saver.
func (n *Node) Saves() persist.Status {
	if n.bootstrapping.Load() {
		return persist.Status{SavedAt: n.engine.Started}
	}
	return n.raft.Saves()
}
