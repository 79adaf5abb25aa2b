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
	"gridis/cluster/plan"
	"gridis/persist/batch"
	"gridis/pubsub/journal"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

// definitions is the consensus.Machine of all that every member has: tenants, users, keysets, code, settings and the plan.
type definitions struct {
	node    *Node
	group   *consensus.Group
	duty    duty
	serving atomic.Bool
	plan    atomic.Pointer[plan.Plan]
	loaded  chan struct{}

	// latest is the last change that was made here. What may depend on it is not proposed until it has committed.
	latest atomic.Pointer[store.Commit]
	// destructive is the last of those that may have taken data with it, which only the partitions' files can give back.
	destructive atomic.Pointer[store.Commit]
	// generation is an index that is no earlier than the last change that shows here.
	generation atomic.Uint64
	spread     atomic.Uint64 // a generation that every partition is known to have

	placing    sync.RWMutex // keeps partitions from applying while a tenant's placement changes
	placed     sync.Map     // the Plan.PlacedAt, by tenant's number, that the data here is as of
	placements atomic.Uint64

	// These are the worker's.
	catalog *batch.Catalog
	loading bool
}

func newDefinitions(n *Node) *definitions {
	d := &definitions{node: n, loaded: make(chan struct{})}
	d.plan.Store(new(plan.Plan))
	return d
}

func (d *definitions) currentPlan() *plan.Plan { return d.plan.Load() }

// The plan is in the log as the value of a tenant that there never is, so that all else passes over it.
const planTenant = math.MaxUint64

func appendPlan(data []byte, p *plan.Plan) []byte {
	text, _ := json.Marshal(p) // it has only numbers and text
	return batch.Append(data, planTenant, []store.Change{{Op: store.OpPut, Value: text}})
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

// Apply implements consensus.Machine.
func (d *definitions) Apply(_ context.Context, entry []byte, own bool) error {
	if _, err := d.catalog.Note(entry); err != nil {
		return err
	}
	next, changed, err := d.read(entry)
	if err == nil && len(changed) > 0 && !d.loading {
		defer hurry(d.existing(changed))()
		if d.advance(); !own {
			applier := batch.Applier{Stores: d.node.engine.Tenants.Stores(), Part: batch.Whole, Shared: true}
			err = applier.Apply(entry)
		}
		d.act(changed)
	}
	if next != nil {
		d.node.adopt(next, own)
	}
	return err
}

// hurry keeps some tenants' scripts from holding up the worker, which all tenants' definitions wait for.
func hurry(tenants []*tenant.Tenant) (done func()) {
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

// read finds the entry's last plan, if any, and the tenants whose definitions it changes.
func (d *definitions) read(entry []byte) (next *plan.Plan, changed map[uint64]bool, err error) {
	r, changed := batch.Read(entry), map[uint64]bool{}
	for number, more := r.NextTransaction(); more && err == nil; number, more = r.NextTransaction() {
		for c := new(store.Change); r.NextChange(c); {
			if number == planTenant {
				next = new(plan.Plan)
				err = json.Unmarshal(c.Value, next)
			} else {
				changed[number] = true
			}
		}
	}
	return next, changed, err
}

// act does what follows, on every member, from changes to some tenants' definitions.
func (d *definitions) act(changed map[uint64]bool) {
	for _, t := range d.existing(changed) {
		for _, conn := range t.Unentitled() {
			conn.EndOfInput()
		}
	}
	if !changed[0] {
		return
	}
	for _, t := range d.node.engine.Tenants.All() {
		if !d.isPlaced(t) {
			d.place(t)
		}
	}
}

func (d *definitions) isPlaced(t *tenant.Tenant) bool {
	placed, known := d.placed.Load(t.Number())
	if !known {
		return t.Plan().PlacedAt == 0
	}
	return placed == t.Plan().PlacedAt
}

// place drops what a follower may still have of a tenant from under its old placement.
func (d *definitions) place(t *tenant.Tenant) {
	d.placing.Lock()
	defer d.placing.Unlock()
	tx := t.Store.NewTx(replay.Host{})
	_ = tx.Replay(store.AllShards, func() error { tx.Wipe(); return nil })
	d.placements.Add(1)
	d.placed.Store(t.Number(), t.Plan().PlacedAt)
	d.node.engine.Tenants.Suspend(t, 0)
	t.Relinquish(store.AllShards) // whoever waits or watches must find the new leader
}

// Wipe implements consensus.Machine. The definitions in force stay until Restored replaces them.
func (d *definitions) Wipe() {
	if d.destructive.Swap(nil).Wait() != nil {
		d.node.rebuildPartitions()
	}
	d.catalog, d.loading = batch.NewCatalog(d.node.engine.Tenants.Stores()), true
}

// Restored implements consensus.Machine.
func (d *definitions) Restored() error {
	defer hurry(d.node.engine.Tenants.All())()
	d.advance()
	if err := d.catalog.Install(); err != nil {
		return err
	}
	d.catalog.Prune()
	changed := map[uint64]bool{}
	for _, t := range d.node.engine.Tenants.All() {
		changed[t.Number()] = true
	}
	d.act(changed)
	d.loading = false
	d.latest.Store(nil)
	select {
	case <-d.loaded:
	default:
		close(d.loaded)
	}
	return nil
}

// Copy implements consensus.Machine.
func (d *definitions) Copy(_ context.Context, write func([]byte) error, cuts consensus.Cuts) error {
	var data []byte
	cuts.Applied(func() bool {
		data = appendPlan(d.catalog.Encode(), d.currentPlan())
		return true
	})
	return write(data)
}

// Lead implements consensus.Machine.
func (d *definitions) Lead(context.Context) {
	d.duty.setOpen(true)
	d.serving.Store(true)
}

// Drain implements consensus.Machine.
func (d *definitions) Drain() bool { return d.duty.drain(d.node) }

// Follow implements consensus.Machine.
func (d *definitions) Follow() {
	d.serving.Store(false)
	d.duty.setOpen(false)
	d.node.await(math.MaxInt64, d.duty.isFree)
}

// Seal implements consensus.Machine.
func (*definitions) Seal([]byte) (before, after *store.Commit) { return nil, nil }

// Stamp implements consensus.Machine. No entry of this group is empty.
func (*definitions) Stamp(data []byte) []byte { return data }
