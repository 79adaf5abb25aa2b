package cluster

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/persist/batch"
	"gridis/pubsub/journal"
	"gridis/store"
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

	// latest is the commit of the last change made on this member. The partitions propose nothing until it has
	// succeeded, since their changes may depend on it.
	latest atomic.Pointer[store.Commit]
	// destructive is the commit of the last change that may have deleted data, such as dropping a tenant. If it fails,
	// the partitions must be reloaded to get that data back.
	destructive atomic.Pointer[store.Commit]
	// generation is an index in this group's log, at or after the last committed change that is in force here. The
	// partitions stamp their entries with it.
	generation atomic.Uint64
	propagated atomic.Uint64 // a generation that every partition is known to have

	// Only the group's worker uses these.
	catalog *batch.Catalog
	loading bool
}

func newDefinitions(n *Node) *definitions {
	d := &definitions{node: n, loaded: make(chan struct{})}
	d.topology.Store(new(topology.Topology))
	return d
}

func (d *definitions) currentTopology() *topology.Topology { return d.topology.Load() }

// The topology is logged as a change to a tenant with this impossible number, so that other readers of the log skip it.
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
	extend(&d.latest, commit)
	if slices.ContainsFunc(changes, isDestructive) {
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

// await returns once this member has applied the definitions' log up to generation.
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
	if err := d.note(entry); err != nil {
		return err
	}
	next, changed, err := d.read(entry)
	if err == nil && len(changed) > 0 && !d.loading {
		defer hurryScripts(d.existing(changed))()
		d.advance()
		if !own {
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

// note keeps the catalog up to date with an entry.
func (d *definitions) note(entry []byte) error {
	if _, err := d.catalog.Note(entry); err != nil || d.loading {
		return err
	}
	return batch.Each(entry, func(c *store.Change) error {
		if c.Op == store.OpDefine && string(c.Field) == tenant.Sort && len(c.Value) == 0 {
			return d.prune()
		}
		return nil
	})
}

// prune goes by the catalog's own records, since a leader's registry also shows drops that may not commit.
func (d *definitions) prune() error {
	isDropped, err := tenant.DroppedBy(d.catalog.Values(0, tenant.Sort))
	if err == nil {
		d.catalog.Prune(isDropped)
	}
	return err
}

// hurryScripts stops the tenants' long scripts until done, so that they cannot delay this group's worker, which applies the
// definitions of all tenants.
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

// afterChange runs on every member once some tenants' definitions have changed. It closes connections that have lost
// their rights.
func (d *definitions) afterChange(changed map[uint64]bool) {
	for _, t := range d.existing(changed) {
		for _, conn := range t.UnauthorizedConns() {
			conn.EndOfInput()
		}
	}
	if !changed[0] {
		return
	}
	d.node.usage.hasten() // a limit may have changed
	for _, t := range d.node.engine.Tenants.All() {
		d.node.placementOf(t).followOrigin()
	}
}

// Wipe implements consensus.StateMachine. The definitions in force stay until Restored replaces them.
func (d *definitions) Wipe() {
	if d.destructive.Swap(nil).Wait() != nil {
		d.node.rebuild(allPartitions)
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
	if err := d.prune(); err != nil {
		return err
	}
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
func (d *definitions) Drain() bool { return d.commandGate.drain(d.node, time.Second) }

// StopLeading implements consensus.StateMachine.
func (d *definitions) StopLeading(uint64) {
	d.serving.Store(false)
	d.commandGate.setOpen(false)
	d.node.await(math.MaxInt64, d.commandGate.isFree)
}

// Seal implements consensus.StateMachine.
func (*definitions) Seal() (before, after *store.Commit) { return nil, nil }

// Stamp implements consensus.StateMachine. No entry of this group is empty.
func (*definitions) Stamp(data []byte) []byte { return data }
