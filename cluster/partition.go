package cluster

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/internal/notify"
	"gridis/persist/batch"
	"gridis/persist/snapshot"
	"gridis/store"
	"gridis/tenant"
)

// A partition is the consensus.StateMachine of the shards, of any tenants, that its log owns.
type partition struct {
	node        *Node
	number      int
	group       *consensus.Group
	commandGate drainGate
	timerGate   drainGate // held by running timers; drained first, since their commands need commandGate
	granter     leaseGranter

	leadership leadership
	outgoing   atomic.Pointer[mover]
	// handovers counts what may have changed which shards the replica has, and so spoils a snapshot under way.
	handovers atomic.Uint64
	proposing atomic.Int64 // records of moves that this member has proposed, and not yet applied

	walk       atomic.Pointer[snapshot.Walk]
	generation atomic.Uint64 // of the last entry applied
	applied    atomic.Uint64 // counts entries and batches of snapshots
	keys       atomic.Int64
	transfer   atomic.Int64 // the ID of the recordTransfer that was applied last, or 0 if there have been changes since

	// Only the group's worker uses these.
	applier batch.Applier
	entry   entryStores
}

// A stamp is the trailer of each entry in a partition's log.
type stamp struct {
	// generation is an index in the definitions' log. A follower applies the entry only after that index.
	generation uint64
	// leased says that near caches may hold leases, which the next leader must wait out.
	leased bool
}

const stampBytes = 9

func (s stamp) append(data []byte) []byte {
	data, _ = binary.Append(binary.LittleEndian.AppendUint64(data, s.generation), binary.LittleEndian, s.leased) // a bool has a fixed size
	return data
}

func cutStamp(entry []byte) (data []byte, s stamp, err error) {
	at := len(entry) - stampBytes
	if at < 0 {
		return nil, s, batch.ErrMalformed
	}
	return entry[:at], stamp{binary.LittleEndian.Uint64(entry[at:]), entry[len(entry)-1] != 0}, nil
}

func newPartition(n *Node, number int) *partition {
	p := &partition{node: n, number: number}
	p.entry.partition, p.granter.partition = p, p
	p.applier = batch.Applier{Stores: &p.entry, ShardFilter: p.entry.stored, Divert: p.entry.divert, Applied: p.feedSnapshot}
	return p
}

func (p *partition) shardsOf(t *tenant.Tenant) store.Shards {
	return t.Store.Placement().ShardsIn(1 << p.number)
}

// shardsOfStore is a batch.ShardFilter.
func (p *partition) shardsOfStore(s *store.Store) store.Shards {
	if t := p.node.engine.Tenants.Numbered(s.Number()); t != nil {
		return p.shardsOf(t)
	}
	return 0
}

// entryStores is the batch.Stores for applying one entry. It keeps the placement of the tenant last asked for locked.
type entryStores struct {
	*partition
	stamp     stamp
	placement *placement
	holding   *holding
}

func (e *entryStores) All() []*store.Store { return e.node.engine.Tenants.Stores().All() }

func (e *entryStores) Numbered(number uint64) *store.Store {
	e.unlock()
	t := e.node.engine.Tenants.Numbered(number)
	if t == nil {
		return nil
	}
	e.placement = e.node.placementOf(t)
	e.placement.mu.RLock()
	e.holding = &e.placement.holdings[e.number]
	// Another replica may have taken keys away while this one waited for the lock.
	if e.holding.owned == 0 || e.stamp.generation < e.placement.origin.PlacedAt || !e.isIntact() {
		return nil
	}
	return t.Store
}

func (e *entryStores) stored(*store.Store) store.Shards { return e.holding.stored }

func (e *entryStores) divert(tx *store.Tx, c *store.Change) bool { return e.holding.divert(tx, c) }

func (e *entryStores) unlock() {
	if e.placement != nil {
		e.placement.mu.RUnlock()
	}
	e.placement, e.holding = nil, nil
}

// feedWalks is given each transaction that this member appends as leader.
func (p *partition) feedWalks(s *store.Store, locked store.Shards, changes []store.Change) {
	p.feedSnapshot(s, locked, changes)
	p.outgoing.Load().follow(s, locked, changes)
}

func (p *partition) feedSnapshot(s *store.Store, locked store.Shards, changes []store.Change) {
	if walk := p.walk.Load(); walk != nil {
		walk.Follow(s, locked, changes)
	}
}

// snapshotPoll is how long a write waits before it asks again whether the snapshot has caught up.
const snapshotPoll = 500 * time.Microsecond

// snapshotLags reports whether writes must wait, because a snapshot under way holds too many that it has yet to store.
func (p *partition) snapshotLags() bool {
	walk := p.walk.Load()
	return walk != nil && walk.Lags()
}

// Apply implements consensus.StateMachine.
func (p *partition) Apply(ctx context.Context, entry []byte, own bool) error {
	data, s, err := cutStamp(entry)
	if len(data) > 0 {
		p.transfer.Store(transferIn(data))
	}
	if err == nil && own && isMoveRecord(data) && p.isIntact() {
		err = p.applyChanges(entry) // these take effect only once they have committed, on the leader too
	}
	if err == nil && !own {
		for p.snapshotLags() && ctx.Err() == nil {
			time.Sleep(snapshotPoll)
		}
		p.granter.inherit(s.leased)
		if err = p.node.definitions.await(ctx, s.generation); err == nil && p.isIntact() {
			err = p.applyChanges(entry)
		}
	}
	p.generation.Store(s.generation)
	p.applied.Add(1)
	return err
}

func (p *partition) applyChanges(entry []byte) (err error) {
	if entry, p.entry.stamp, err = cutStamp(entry); err != nil {
		return err
	}
	defer p.node.usage.noteWritten(len(entry))
	if isMoveRecord(entry) {
		return p.applyMoveRecord(entry)
	}
	defer p.entry.unlock()
	return p.applier.Apply(entry)
}

// Wipe implements consensus.StateMachine. It waits for the definitions to load, since only they tell which shards the
// partition began with.
func (p *partition) Wipe() {
	select {
	case <-p.node.definitions.loaded:
	case <-p.node.ctx.Done():
		return
	}
	p.generation.Store(0)
	p.transfer.Store(0)
	p.node.needsRebuild.And(^(uint32(1) << p.number))
	for _, t := range p.node.engine.Tenants.All() {
		p.node.placementOf(t).wipe(p)
	}
}

// Restored implements consensus.StateMachine.
func (p *partition) Restored() error {
	p.node.view.notifyChanged()
	return nil
}

// Snapshot implements consensus.StateMachine.
func (p *partition) Snapshot(ctx context.Context, write func([]byte) error, cuts consensus.Cuts) error {
	definitions := p.node.definitions
	handovers := p.handovers.Load()
	holdings, owned, settled := p.encodeHoldings()
	if !settled {
		return consensus.ErrAbandoned
	}
	walk := snapshot.NewWalk(p.node.engine.Tenants.Stores().All(), func(s *store.Store) store.Shards { return owned[s] }, false)
	p.walk.Store(walk)
	defer p.walk.Store(nil)
	stamped := func(b []byte) error {
		return write(stamp{definitions.generation.Load(), p.granter.everLeased.Load()}.append(b))
	}
	for _, holding := range holdings {
		if err := stamped(holding); err != nil {
			return err
		}
	}
	err := walk.Run(ctx, stamped, func(whole func() bool) bool {
		return cuts.Latest(func() bool { return whole() && p.walk.CompareAndSwap(walk, nil) })
	})
	// The snapshot may depend on uncommitted definitions, so it is valid only if they commit.
	if err == nil && definitions.latest.Load().Wait() != nil {
		err = consensus.ErrAbandoned
	}
	if err == nil {
		err = definitions.await(ctx, definitions.generation.Load())
	}
	if err == nil && (handovers != p.handovers.Load() || !p.isIntact()) {
		err = consensus.ErrAbandoned
	}
	if err != nil {
		return err
	}
	return stamped(nil)
}

// StartLeading implements consensus.StateMachine.
func (p *partition) StartLeading(ctx context.Context) {
	p.granter.awaitOldLeases(ctx)
	defer p.node.carryovers.adopt(p.transfer.Load())()
	p.leadership.begin(ctx)
	p.node.led.Or(1 << p.number)
	p.commandGate.setOpen(true)
	p.timerGate.setOpen(true)
	p.eachTenant(func(t *tenant.Tenant, _ store.Shards) {
		p.node.engine.Tenants.RefreshRole(t)
		p.node.placementOf(t).announce(p.node.Others()...)
	})
	notify.Send(p.node.placements.unsettled)
}

// Drain implements consensus.StateMachine.
func (p *partition) Drain() bool {
	drained := p.timerGate.drain(p.node, time.Second) && p.commandGate.drain(p.node, time.Second)
	p.timerGate.setOpen(!drained)
	return drained
}

// StopLeading implements consensus.StateMachine.
func (p *partition) StopLeading(successor uint64) {
	p.timerGate.setOpen(false)
	p.commandGate.setOpen(false)
	if bit := uint32(1) << p.number; p.node.led.And(^bit)&bit == 0 {
		return
	}
	p.eachTenant(func(t *tenant.Tenant, _ store.Shards) { p.node.engine.Tenants.RefreshRole(t) })
	p.leadership.end()
	p.node.view.notifyChanged()
	if successor == 0 {
		p.eachTenant((*tenant.Tenant).LeadershipLost)
	} else {
		p.carryOverTo(successor)
	}
}

func (p *partition) isServed() bool { return p.node.led.Load()&(1<<p.number) != 0 }

func (p *partition) isIntact() bool { return p.node.needsRebuild.Load()&(1<<p.number) == 0 }

// hasReplica reports whether this member has one. A recovery reads every partition, as if it had.
func (p *partition) hasReplica() bool { return !p.node.hasLog.Load() || p.group.Status().Replica != 0 }

// allPartitions has a bit for each.
const allPartitions = 1<<topology.Partitions - 1

// rebuild reloads some partitions' replicas from the disk. Until then none of them is served or snapshotted.
func (n *Node) rebuild(partitions uint32) {
	if !n.hasLog.Load() {
		return
	}
	n.needsRebuild.Or(partitions)
	n.engine.Tenants.RefreshRoles()
	for i := range store.Shards(partitions).All() {
		n.partitions[i].group.Rebuild()
	}
}

func (p *partition) eachTenant(visit func(*tenant.Tenant, store.Shards)) {
	for _, t := range p.node.engine.Tenants.All() {
		if shards := p.shardsOf(t); shards != 0 {
			visit(t, shards)
		}
	}
}

// Seal implements consensus.StateMachine.
func (p *partition) Seal() (before, after *store.Commit) {
	return p.node.definitions.latest.Load(), p.granter.invalidate()
}

// Stamp implements consensus.StateMachine.
func (p *partition) Stamp(data []byte) []byte {
	return stamp{p.node.definitions.generation.Load(), p.granter.noteStamp()}.append(data)
}

// countKeys keeps the key counts in the cluster's status current. It runs in the background because it locks shards.
func (n *Node) countKeys() {
	n.every(time.Second, nil, func() {
		for _, p := range n.partitions {
			keys := 0
			p.eachTenant(func(t *tenant.Tenant, shards store.Shards) {
				if !p.isServed() || t.Store.Account().Held() == 0 {
					return
				}
				if tx := t.Store.NewTx(tenant.Background{Clock: n.engine.Clock}); tx.Lock(shards, n.ctx.Done()) == nil {
					for slice := range tx.DBSlices() {
						if !store.IsStaged(slice.DB) {
							keys += slice.Len()
						}
					}
					tx.Unlock()
				}
			})
			p.keys.Store(int64(keys))
		}
	})
}
