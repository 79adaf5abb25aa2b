package cluster

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/persist/batch"
	"gridis/pubsub/journal"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

// definitions is the consensus.StateMachine of all that every member has: tenants, users, keysets, code, settings and the topology.
type definitions struct {
	node        *Node
	group       *consensus.Group
	commandGate drainGate
	serving     atomic.Bool
	topology    atomic.Pointer[topology.Topology]
	loaded      chan struct{}

	// latest is the last change that was made here. What may depend on it is not proposed until it has committed.
	latest atomic.Pointer[store.Commit]
	// destructive is the last of those that may have taken data with it, which only the partitions' files can give back.
	destructive atomic.Pointer[store.Commit]
	// generation is an index that is no earlier than the last change that shows here.
	generation atomic.Uint64
	propagated atomic.Uint64 // a generation that every partition is known to have

	placing    sync.RWMutex // keeps partitions from applying while a tenant's placement changes
	placed     sync.Map     // the Profile.PlacedAt, by tenant's number, that the data here is as of
	placements atomic.Uint64

	// These are the worker's.
	catalog *batch.Catalog
	loading bool
}

func newDefinitions(n *Node) *definitions {
	d := &definitions{node: n, loaded: make(chan struct{})}
	d.topology.Store(new(topology.Topology))
	return d
}

func (d *definitions) currentTopology() *topology.Topology { return d.topology.Load() }

// The topology is in the log as the value of a tenant that there never is, so that all else passes over it.
const topologyTenant = math.MaxUint64

func appendTopology(data []byte, p *topology.Topology) []byte {
	text, _ := json.Marshal(p) // it has only numbers and text
	return batch.Append(data, topologyTenant, []store.Change{{Op: store.OpPut, Value: text}})
}

func (d *definitions) append(s *store.Store, changes []store.Change) *store.Commit {
	commit := d.group.Append(func(data []byte) []byte { return batch.Append(data, s.Number(), changes) })
	if !commit.Follow(d.advance) {
		d.advance()
	}
	if extend(&d.latest, commit); slices.ContainsFunc(changes, isDestructive) {
		extend(&d.destructive, commit)
	}
	return commit
}

func isDestructive(c store.Change) bool {
	return string(c.Field) == tenant.Sort || string(c.Field) == journal.HeaderSort
}

func extend(last *atomic.Pointer[store.Commit], commit *store.Commit) {
	for old := last.Load(); !last.CompareAndSwap(old, old.Later(commit)); {
		old = last.Load()
	}
}

func (d *definitions) advance() { raise(&d.generation, d.group.Committed()) }

func raise(n *atomic.Uint64, to uint64) {
	for old := n.Load(); old < to && !n.CompareAndSwap(old, to); {
		old = n.Load()
	}
}

// await returns once the definitions here are of a generation.
func (d *definitions) await(ctx context.Context, generation uint64) error {
	for pause := 100 * time.Microsecond; d.group.Applied() < max(generation, 1); pause = min(2*pause, 20*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Apply implements consensus.StateMachine.
func (d *definitions) Apply(_ context.Context, entry []byte, own bool) error {
	if _, err := d.catalog.Note(entry); err != nil {
		return err
	}
	next, changed, err := d.read(entry)
	if err == nil && len(changed) > 0 && !d.loading {
		defer hurryScripts(d.existing(changed))()
		if d.advance(); !own {
			applier := batch.Applier{Stores: d.node.engine.Tenants.Stores(), ShardFilter: batch.AllShards, Shared: true}
			err = applier.Apply(entry)
		}
		d.afterChange(changed)
	}
	if next != nil {
		d.node.applyTopology(next, own)
	}
	return err
}

// hurryScripts keeps some tenants' scripts from holding up the worker, which all tenants' definitions wait for.
func hurryScripts(tenants []*tenant.Tenant) (done func()) {
	set := func(on bool) {
		for _, t := range tenants {
			t.Lua.Hurry(on)
		}
	}
	set(true)
	return func() { set(false) }
}

func (d *definitions) existing(numbers map[uint64]bool) (tenants []*tenant.Tenant) {
	for number := range numbers {
		if t := d.node.engine.Tenants.Numbered(number); t != nil {
			tenants = append(tenants, t)
		}
	}
	return tenants
}

// read finds the entry's last topology, if any, and the tenants whose definitions it changes.
func (d *definitions) read(entry []byte) (next *topology.Topology, changed map[uint64]bool, err error) {
	r, changed := batch.Read(entry), map[uint64]bool{}
	for number, more := r.NextTransaction(); more && err == nil; number, more = r.NextTransaction() {
		for c := new(store.Change); r.NextChange(c); {
			if number == topologyTenant {
				next = new(topology.Topology)
				err = json.Unmarshal(c.Value, next)
			} else {
				changed[number] = true
			}
		}
	}
	return next, changed, err
}

// afterChange does what follows, on every member, from changes to some tenants' definitions.
func (d *definitions) afterChange(changed map[uint64]bool) {
	for _, t := range d.existing(changed) {
		for _, conn := range t.UnauthorizedConns() {
			conn.EndOfInput()
		}
	}
	if !changed[0] {
		return
	}
	for _, t := range d.node.engine.Tenants.All() {
		if !d.isPlaced(t) {
			d.resetPlacement(t)
		}
	}
}

func (d *definitions) isPlaced(t *tenant.Tenant) bool {
	placed, known := d.placed.Load(t.Number())
	if !known {
		return t.Profile().PlacedAt == 0
	}
	return placed == t.Profile().PlacedAt
}

// resetPlacement drops what a follower may still have of a tenant from under its old placement.
func (d *definitions) resetPlacement(t *tenant.Tenant) {
	d.placing.Lock()
	defer d.placing.Unlock()
	tx := t.Store.NewTx(replay.Pacer{})
	_ = tx.Replay(store.AllShards, func() error { tx.Wipe(); return nil })
	d.placements.Add(1)
	d.placed.Store(t.Number(), t.Profile().PlacedAt)
	d.node.engine.Tenants.Suspend(t, 0)
	t.LeadershipLost(store.AllShards) // whoever waits or watches must find the new leader
}

// Wipe implements consensus.StateMachine. The definitions in force stay until Restored replaces them.
func (d *definitions) Wipe() {
	if d.destructive.Swap(nil).Wait() != nil {
		d.node.rebuildPartitions()
	}
	d.catalog, d.loading = batch.NewCatalog(d.node.engine.Tenants.Stores()), true
}

// Restored implements consensus.StateMachine.
func (d *definitions) Restored() error {
	defer hurryScripts(d.node.engine.Tenants.All())()
	d.advance()
	if err := d.catalog.Install(); err != nil {
		return err
	}
	d.catalog.Prune()
	changed := map[uint64]bool{}
	for _, t := range d.node.engine.Tenants.All() {
		changed[t.Number()] = true
	}
	d.afterChange(changed)
	d.loading = false
	d.latest.Store(nil)
	select {
	case <-d.loaded:
	default:
		close(d.loaded)
	}
	return nil
}

// Snapshot implements consensus.StateMachine.
func (d *definitions) Snapshot(_ context.Context, write func([]byte) error, cuts consensus.Cuts) error {
	var data []byte
	cuts.Applied(func() bool {
		data = appendTopology(d.catalog.Encode(), d.currentTopology())
		return true
	})
	return write(data)
}

// StartLeading implements consensus.StateMachine.
func (d *definitions) StartLeading(context.Context) {
	d.commandGate.setOpen(true)
	d.serving.Store(true)
}

// Drain implements consensus.StateMachine.
func (d *definitions) Drain() bool { return d.commandGate.drain(d.node) }

// StopLeading implements consensus.StateMachine.
func (d *definitions) StopLeading() {
	d.serving.Store(false)
	d.commandGate.setOpen(false)
	d.node.await(math.MaxInt64, d.commandGate.isFree)
}

// Seal implements consensus.StateMachine.
func (*definitions) Seal([]byte) (before, after *store.Commit) { return nil, nil }

// Stamp implements consensus.StateMachine. No entry of this group is empty.
func (*definitions) Stamp(data []byte) []byte { return data }
