package cluster

import (
	"context"
	"encoding/binary"
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/persist/batch"
	"gridis/persist/snapshot"
	"gridis/store"
	"gridis/tenant"
)

// A partition is the consensus.StateMachine of one shard of every spread tenant, and of all of some whole ones.
type partition struct {
	node        *Node
	number      int
	group       *consensus.Group
	commandGate drainGate
	timerGate   drainGate // held by running timers; drained first, since their commands need commandGate
	granter     leaseGranter

	walk       atomic.Pointer[snapshot.Walk]
	generation atomic.Uint64 // of the last entry applied
	keys       atomic.Int64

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
	p.applier = batch.Applier{Stores: &p.entry, ShardFilter: func(*store.Store) store.Shards { return p.entry.shards }, Applied: p.feedSnapshot}
	return p
}

func (p *partition) shardsOf(t *tenant.Tenant) store.Shards {
	return shardsIn(t, t.Profile().Spread, 1<<p.number)
}

// shardsOfStore is a batch.ShardFilter.
func (p *partition) shardsOfStore(s *store.Store) store.Shards {
	if t := p.node.engine.Tenants.Numbered(s.Number()); t != nil {
		return p.shardsOf(t)
	}
	return 0
}

// entryStores is the batch.Stores for applying one entry. It leaves out tenants that are not in the partition, or whose
// placement has changed since the entry's stamp.
type entryStores struct {
	*partition
	stamp  stamp
	shards store.Shards // of the store last asked for
}

func (e *entryStores) All() []*store.Store { return e.node.engine.Tenants.Stores().All() }

func (e *entryStores) Numbered(number uint64) *store.Store {
	t := e.node.engine.Tenants.Numbered(number)
	if t == nil {
		return nil
	}
	own := t.Profile()
	if e.shards = shardsIn(t, own.Spread, 1<<e.number); e.shards == 0 || e.stamp.generation < own.PlacedAt {
		return nil
	}
	return t.Store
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
	_, s, err := cutStamp(entry)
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
	return err
}

func (p *partition) applyChanges(entry []byte) (err error) {
	placing := &p.node.definitions.placing
	placing.RLock()
	defer placing.RUnlock()
	if entry, p.entry.stamp, err = cutStamp(entry); err != nil {
		return err
	}
	defer p.node.usage.noteWritten(len(entry))
	return p.applier.Apply(entry)
}

// Wipe implements consensus.StateMachine. It waits for the definitions to load, since only they tell which shards are
// the partition's. Under an outdated placement it would wipe those of other partitions.
func (p *partition) Wipe() {
	definitions := p.node.definitions
	select {
	case <-definitions.loaded:
	case <-p.node.ctx.Done():
		return
	}
	definitions.placing.RLock()
	defer definitions.placing.RUnlock()
	p.generation.Store(0)
	p.node.needsRebuild.And(^(uint32(1) << p.number))
	batch.Wipe(p.node.engine.Tenants.Stores(), p.shardsOfStore)
}

// Restored implements consensus.StateMachine.
func (p *partition) Restored() error {
	p.node.view.notifyChanged()
	return nil
}

// Snapshot implements consensus.StateMachine.
func (p *partition) Snapshot(ctx context.Context, write func([]byte) error, cuts consensus.Cuts) error {
	definitions := p.node.definitions
	placements := definitions.placements.Load()
	walk := snapshot.NewWalk(p.node.engine.Tenants.Stores().All(), p.shardsOfStore, false)
	p.walk.Store(walk)
	defer p.walk.Store(nil)
	stamped := func(b []byte) error {
		return write(stamp{definitions.generation.Load(), p.granter.everLeased.Load()}.append(b))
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
	if err == nil && (placements != definitions.placements.Load() || !p.isIntact()) {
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
	p.node.led.Or(1 << p.number)
	p.commandGate.setOpen(true)
	p.timerGate.setOpen(true)
	p.eachTenant(func(t *tenant.Tenant, _ store.Shards) { p.node.engine.Tenants.RefreshRole(t) })
}

// Drain implements consensus.StateMachine.
func (p *partition) Drain() bool {
	drained := p.timerGate.drain(p.node) && p.commandGate.drain(p.node)
	p.timerGate.setOpen(!drained)
	return drained
}

// StopLeading implements consensus.StateMachine.
func (p *partition) StopLeading() {
	p.timerGate.setOpen(false)
	p.commandGate.setOpen(false)
	if bit := uint32(1) << p.number; p.node.led.And(^bit)&bit == 0 {
		return
	}
	p.eachTenant(func(t *tenant.Tenant, _ store.Shards) { p.node.engine.Tenants.RefreshRole(t) })
	p.node.view.notifyChanged()
	p.eachTenant((*tenant.Tenant).LeadershipLost)
}

func (p *partition) isServed() bool { return p.node.led.Load()&(1<<p.number) != 0 }

func (p *partition) isIntact() bool { return p.node.needsRebuild.Load()&(1<<p.number) == 0 }

// rebuildPartitions reloads every partition's replica from the disk. Until then none is served or snapshotted.
func (n *Node) rebuildPartitions() {
	n.needsRebuild.Store(uint32(store.AllShards))
	n.engine.Tenants.RefreshRoles()
	for _, p := range n.partitions {
		p.group.Rebuild()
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
func (p *partition) Seal(data []byte) (before, after *store.Commit) {
	return p.node.definitions.latest.Load(), p.granter.invalidate(data)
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
						keys += slice.Len()
					}
					tx.Unlock()
				}
			})
			p.keys.Store(int64(keys))
		}
	})
}
