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

// A partition is the consensus.Machine of one shard of every spread tenant, and of all of some whole ones.
type partition struct {
	node   *Node
	number int
	group  *consensus.Group
	duty   duty
	runs   duty // of timers, whose commands need duties in turn, and so are drained first
	lessor lessor

	walk       atomic.Pointer[snapshot.Walk]
	generation atomic.Uint64 // of the last entry applied
	keys       atomic.Int64

	// These are the worker's.
	applier batch.Applier
	entry   entryStores
}

// A stamp ends each of a partition's entries.
type stamp struct {
	// generation is an index in the definitions' log. The entry is applied only once that has been.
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
	p.entry.partition, p.lessor.partition = p, p
	p.applier = batch.Applier{Stores: &p.entry, Part: func(*store.Store) store.Shards { return p.entry.part }, Applied: p.follow}
	return p
}

func (p *partition) shardsOf(t *tenant.Tenant) store.Shards {
	return shardsIn(t, t.Plan().Spread, 1<<p.number)
}

// part is a batch.Part.
func (p *partition) part(s *store.Store) store.Shards {
	if t := p.node.engine.Tenants.Numbered(s.Number()); t != nil {
		return p.shardsOf(t)
	}
	return 0
}

// entryStores is the batch.Stores of one entry: it leaves out the tenants whose placement has changed since.
type entryStores struct {
	*partition
	stamp stamp
	part  store.Shards // of the store last asked for
}

func (e *entryStores) All() []*store.Store { return e.node.engine.Tenants.Stores().All() }

func (e *entryStores) Numbered(number uint64) *store.Store {
	t := e.node.engine.Tenants.Numbered(number)
	if t == nil {
		return nil
	}
	own := t.Plan()
	if e.part = shardsIn(t, own.Spread, 1<<e.number); e.part == 0 || e.stamp.generation < own.PlacedAt {
		return nil
	}
	return t.Store
}

func (p *partition) follow(s *store.Store, locked store.Shards, changes []store.Change) {
	if walk := p.walk.Load(); walk != nil {
		walk.Follow(s, locked, changes)
	}
}

// Apply implements consensus.Machine.
func (p *partition) Apply(ctx context.Context, entry []byte, own bool) error {
	_, s, err := cutStamp(entry)
	if err == nil && !own {
		p.lessor.inherit(s.leased)
		if err = p.node.definitions.await(ctx, s.generation); err == nil && p.isSound() {
			err = p.repeat(entry)
		}
	}
	p.generation.Store(s.generation)
	return err
}

func (p *partition) repeat(entry []byte) (err error) {
	placing := &p.node.definitions.placing
	placing.RLock()
	defer placing.RUnlock()
	if entry, p.entry.stamp, err = cutStamp(entry); err != nil {
		return err
	}
	return p.applier.Apply(entry)
}

// Wipe implements consensus.Machine. Only the definitions can tell which
// shards are its own: under a placement that is out of date, it would wipe those of others.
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
	p.node.unsound.And(^(uint32(1) << p.number))
	batch.Wipe(p.node.engine.Tenants.Stores(), p.part)
}

// Restored implements consensus.Machine.
func (p *partition) Restored() error {
	p.node.view.ring()
	return nil
}

// Copy implements consensus.Machine.
func (p *partition) Copy(ctx context.Context, write func([]byte) error, cuts consensus.Cuts) error {
	definitions := p.node.definitions
	placements := definitions.placements.Load()
	walk := snapshot.NewWalk(p.node.engine.Tenants.Stores().All(), p.part, false)
	p.walk.Store(walk)
	defer p.walk.Store(nil)
	stamped := func(b []byte) error {
		return write(stamp{definitions.generation.Load(), p.lessor.everLeased.Load()}.append(b))
	}
	err := walk.Run(ctx, stamped, func(whole func() bool) bool {
		return cuts.Latest(func() bool { return whole() && p.walk.CompareAndSwap(walk, nil) })
	})
	// The copy may show definitions that have yet to commit, and must not outlive them.
	if err == nil && definitions.latest.Load().Wait() != nil {
		err = consensus.ErrAbandoned
	}
	if err == nil {
		err = definitions.await(ctx, definitions.generation.Load())
	}
	if err == nil && (placements != definitions.placements.Load() || !p.isSound()) {
		err = consensus.ErrAbandoned
	}
	if err != nil {
		return err
	}
	return stamped(nil)
}

// Lead implements consensus.Machine.
func (p *partition) Lead(ctx context.Context) {
	p.lessor.waitOutPredecessor(ctx)
	p.node.led.Or(1 << p.number)
	p.duty.setOpen(true)
	p.runs.setOpen(true)
	p.eachTenant(func(t *tenant.Tenant, _ store.Shards) { p.node.engine.Tenants.ReconsiderOne(t) })
}

// Drain implements consensus.Machine.
func (p *partition) Drain() bool {
	drained := p.runs.drain(p.node) && p.duty.drain(p.node)
	p.runs.setOpen(!drained)
	return drained
}

// Follow implements consensus.Machine.
func (p *partition) Follow() {
	p.runs.setOpen(false)
	p.duty.setOpen(false)
	if bit := uint32(1) << p.number; p.node.led.And(^bit)&bit == 0 {
		return
	}
	p.eachTenant(func(t *tenant.Tenant, _ store.Shards) { p.node.engine.Tenants.ReconsiderOne(t) })
	p.node.view.ring()
	p.eachTenant((*tenant.Tenant).Relinquish)
}

func (p *partition) isServed() bool { return p.node.led.Load()&(1<<p.number) != 0 }

func (p *partition) isSound() bool { return p.node.unsound.Load()&(1<<p.number) == 0 }

// rebuildPartitions has every replica here loaded anew, and neither served nor copied until then.
func (n *Node) rebuildPartitions() {
	n.unsound.Store(uint32(store.AllShards))
	n.engine.Tenants.Reconsider()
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

// Seal implements consensus.Machine.
func (p *partition) Seal(data []byte) (before, after *store.Commit) {
	return p.node.definitions.latest.Load(), p.lessor.invalidate(data)
}

// Stamp implements consensus.Machine.
func (p *partition) Stamp(data []byte) []byte {
	return stamp{p.node.definitions.generation.Load(), p.lessor.noteStamp()}.append(data)
}

// countKeys is for those who watch, and is done in the background because it takes locks.
func (n *Node) countKeys() {
	n.every(time.Second, nil, func() {
		for _, p := range n.partitions {
			keys := 0
			p.eachTenant(func(t *tenant.Tenant, shards store.Shards) {
				if !p.isServed() || t.Store.Account().Held() == 0 {
					return
				}
				if tx := t.Store.NewTx(tenant.Background{}); tx.Lock(shards, n.ctx.Done()) == nil {
					for part := range tx.Parts() {
						keys += part.Len()
					}
					tx.Unlock()
				}
			})
			p.keys.Store(int64(keys))
		}
	})
}
