package cluster

import (
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/topology"
	"gridis/internal/longlock"
	"gridis/internal/notify"
	"gridis/store"
	"gridis/store/codec"
	"gridis/store/replay"
	"gridis/tenant"
)

// This file is a member's map from each tenant's shards to partitions.
//
// The truth is in the partitions' logs: see holding.go. The map is the latest that this member has read there or heard
// from others. It may be out of date, which only misroutes a request: a shard is served only where a log owns it.

// A location is the partition that owns a shard. Each move gives the shard a higher epoch.
type location struct {
	partition int
	epoch     int64
}

type locations [store.ShardCount]location

// homePartition is the partition that holds all of a whole tenant. Tenants are assigned round robin.
func homePartition(t *tenant.Tenant) int { return int(t.Number() % topology.Partitions) }

// fixedPartition is where a shard of a spread or a whole tenant belongs.
func fixedPartition(t *tenant.Tenant, spread bool, shard int) int {
	if spread {
		return shard
	}
	return homePartition(t)
}

// A placement is one tenant's map, and what this member's replicas hold of the tenant.
type placement struct {
	node   *Node
	tenant *tenant.Tenant
	// ready is the store.Shards that the store holds for the replica that the map names. paused is those that are being handed over.
	ready, paused atomic.Uint32
	receiving     atomic.Uint32 // the store.Shards of the replicas' incoming moves
	copiedBytes   atomic.Int64
	published     atomic.Pointer[locations] // a copy of known, or nil while no shard has moved
	// The gates are drained before shards are handed over.
	commandGate, timerGate drainGate

	// mu comes before the shards' locks. A replica holds it for reading while it applies changes, and may then change its own holding's scratch.
	mu       longlock.RWMutex
	origin   tenant.Origin
	known    locations
	epochs   [store.ShardCount]int64 // of what the store holds
	holdings [topology.Partitions]holding
}

// placements is the placement of every tenant.
type placements struct {
	byTenant sync.Map // of *placement, by *tenant.Tenant
	// These wake followPlacements, moveShards and settleMoves.
	news, grown, unsettled chan struct{}
	movedAt                atomic.Pointer[time.Time]
	releasedBytes          atomic.Int64 // that have left this member's replicas since moveShards last had them snapshotted

	mu    sync.Mutex
	heard map[uint64]*rumour // by tenant number
}

// A rumour is locations that have yet to reach a tenant's map. The definitions here may still lack the tenant.
type rumour struct {
	locations
	at time.Time
}

func (ps *placements) init() {
	ps.news, ps.grown, ps.unsettled = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	ps.heard = map[uint64]*rumour{}
	ps.movedAt.Store(new(time.Time))
}

func (ps *placements) all(yield func(*placement) bool) {
	ps.byTenant.Range(func(_, pl any) bool { return yield(pl.(*placement)) })
}

func (ps *placements) movedWithin(d time.Duration) bool { return time.Since(*ps.movedAt.Load()) < d }

// placementOf is first called before anyone can find the tenant.
func (n *Node) placementOf(t *tenant.Tenant) *placement {
	if pl, found := n.placements.byTenant.Load(t); found {
		return pl.(*placement)
	}
	pl := &placement{node: n, tenant: t}
	pl.commandGate.open, pl.timerGate.open = true, true
	pl.begin()
	n.placements.byTenant.Store(t, pl)
	return pl
}

// begin puts the shards at the tenant's origin, with whatever the store holds.
func (pl *placement) begin() {
	pl.origin, pl.epochs, pl.holdings = pl.tenant.Origin(), [store.ShardCount]int64{}, [topology.Partitions]holding{}
	var first store.Placement
	for i := range pl.known {
		number := fixedPartition(pl.tenant, pl.origin.Spread, i)
		pl.known[i], first[i] = location{partition: number}, uint8(number)
		pl.holdings[number].owned |= 1 << i
		pl.holdings[number].stored |= 1 << i
	}
	pl.tenant.Store.SetPlacement(first)
	pl.published.Store(nil)
	pl.receiving.Store(0)
	pl.ready.Store(uint32(store.AllShards))
}

// restart is begin for a cluster that is about to be founded.
func (pl *placement) restart() {
	pl.close()
	pl.begin()
}

func (pl *placement) close() {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for i := range pl.holdings {
		pl.holdings[i].dropScratch()
	}
}

// followOrigin starts again, with no data, if the tenant's origin has changed. The default tenant's does when the
// definitions are first loaded, and any tenant's may in a log of version 1.
func (pl *placement) followOrigin() {
	pl.mu.RLock()
	same := pl.origin == pl.tenant.Origin()
	pl.mu.RUnlock()
	if same {
		return
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.withLocks(store.AllShards, func(tx *store.Tx) {
		tx.Wipe()
		pl.begin()
		pl.node.engine.Tenants.RefreshRole(pl.tenant)
	})
	for _, p := range pl.node.partitions {
		p.handovers.Add(1)
	}
}

func (pl *placement) withLocks(shards store.Shards, work func(*store.Tx)) {
	tx := pl.tenant.Store.NewTx(replay.Pacer{})
	_ = tx.Replay(shards, func() error { work(tx); return nil })
}

// note takes a location, unless a later one is known. It needs mu, and publish must follow.
func (pl *placement) note(shard int, l location) {
	if l.epoch > pl.known[shard].epoch {
		pl.known[shard] = l
	}
}

// publish puts the map and the holdings into force, under the locks of the shards for which they have changed. It needs mu.
func (pl *placement) publish() {
	t := pl.tenant
	var next store.Placement
	var ready, moved, receiving store.Shards
	hasMoved := false
	for i, l := range pl.known {
		next[i], hasMoved = uint8(l.partition), hasMoved || l.epoch > 0
		if pl.holdings[l.partition].stored.Covers(1<<i) && pl.epochs[i] == l.epoch {
			ready |= 1 << i
		}
		if next[i] != t.Store.Placement()[i] {
			moved |= 1 << i
		}
	}
	for i := range pl.holdings {
		if in := pl.holdings[i].incoming; in != nil {
			receiving |= in.shards
		}
	}
	pl.receiving.Store(uint32(receiving))
	if hasMoved {
		pl.published.Store(new(pl.known))
	}
	changed := moved | (ready ^ store.Shards(pl.ready.Load()))
	if changed == 0 {
		return
	}
	var lost store.Shards
	pl.withLocks(changed, func(*store.Tx) {
		lost = t.Store.Led() & changed
		t.Store.SetPlacement(next)
		pl.ready.Store(uint32(ready))
		pl.node.engine.Tenants.RefreshRole(t)
	})
	if lost != 0 {
		t.LeadershipLost(lost)
	}
	if moved != 0 {
		pl.node.placements.movedAt.Store(new(time.Now()))
		pl.node.usage.hasten()
	}
}

// announce sends the map to some members, unless it is still the origin. A partition's leader does when it starts
// and when it takes shards, and every member does on a new link.
func (pl *placement) announce(members ...uint64) {
	known := pl.published.Load()
	if known == nil {
		return
	}
	message := codec.Record(nil).Int(int64(pl.tenant.Number()))
	for _, l := range known {
		message = message.Int(int64(l.partition)).Int(l.epoch)
	}
	for _, member := range members {
		pl.node.mesh.Post(member, servicePlacement, message)
	}
}

// hear takes what announce has sent. It does not wait for the shards.
func (ps *placements) hear(message []byte) {
	r := codec.Read(message)
	number := uint64(r.Int())
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.heard[number] == nil {
		ps.heard[number] = &rumour{at: time.Now()}
	}
	heard := &ps.heard[number].locations
	for i := range heard {
		if l := (location{int(r.Int()), r.Int()}); l.epoch > heard[i].epoch {
			heard[i] = l
		}
	}
	notify.Send(ps.news)
}

// followPlacements passes what has been heard to the tenants' maps, and forgets tenants that have been dropped. It runs
// until the node closes.
func (n *Node) followPlacements() {
	const forgetAfter = time.Minute
	ps, tenants := &n.placements, n.engine.Tenants
	missing := map[*placement]time.Time{} // a new tenant has a placement just before it can be found
	n.every(reportPeriod, ps.news, func() {
		ps.mu.Lock()
		for number, heard := range ps.heard {
			t := tenants.Numbered(number)
			if t != nil {
				n.running.Go(func() { n.placementOf(t).learn(&heard.locations) }) // one tenant's locks must not hold up another's
			}
			if t != nil || time.Since(heard.at) > forgetAfter {
				delete(ps.heard, number)
			}
		}
		ps.mu.Unlock()
		for pl := range ps.all {
			switch since, wasMissing := missing[pl]; {
			case tenants.Numbered(pl.tenant.Number()) == pl.tenant:
				delete(missing, pl)
			case !wasMissing:
				missing[pl] = time.Now()
			case time.Since(since) > time.Second:
				delete(missing, pl)
				ps.byTenant.Delete(pl.tenant)
				n.running.Go(pl.close)
			}
		}
	})
}

func (pl *placement) learn(heard *locations) {
	if known := pl.published.Load(); known != nil && *known == *heard {
		return
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for i, l := range heard {
		pl.note(i, l)
	}
	pl.publish()
}
