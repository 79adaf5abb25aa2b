package batch

import (
	"gridis/store"
	"gridis/store/replay"
)

// Stores is the store of every tenant.
type Stores interface {
	// All lists the default tenant's store first, since its definitions create the other tenants.
	All() []*store.Store
	// Numbered returns nil for a tenant that has been dropped.
	Numbered(number uint64) *store.Store
}

// ShardFilter selects the shards of each tenant that a load, a wipe or a snapshot covers.
type ShardFilter func(*store.Store) store.Shards

// AllShards is the ShardFilter of a single node.
func AllShards(*store.Store) store.Shards { return store.AllShards }

// Applier applies stored or replicated batches to the tenants' stores.
type Applier struct {
	Stores      Stores
	ShardFilter ShardFilter
	// Shared makes it apply shared definitions too. A load leaves those to a Catalog.
	Shared bool
	// Applied, if not nil, hears of changes while their locks are still held.
	Applied func(s *store.Store, locked store.Shards, changes []store.Change)
	// Divert, if not nil, sees each change first, and reports whether it has dealt with it.
	Divert func(tx *store.Tx, c *store.Change) bool

	tx      *store.Tx // of the store below
	store   *store.Store
	changes []store.Change
	places  []store.Place
}

// Apply applies a batch. Concurrent readers may see part of a transaction.
func (a *Applier) Apply(batch []byte) error {
	const changesPerLock = 64
	r, current := Read(batch), uint64(0)
	for number, more := r.NextTransaction(); more; number, more = r.NextTransaction() {
		for c := (store.Change{}); r.NextChange(&c); a.changes = append(a.changes, c) {
			// A change to a whole database goes by itself, since its locks say what it covers.
			alone := c.Op.OnDatabase() || len(a.changes) == 1 && a.changes[0].Op.OnDatabase()
			if number != current || len(a.changes) == changesPerLock || alone {
				if err := a.flush(current); err != nil {
					return err
				}
				current = number
			}
		}
	}
	if err := a.flush(current); err != nil {
		return err
	}
	return r.Err()
}

func (a *Applier) flush(tenant uint64) error {
	changes := a.changes
	a.changes = a.changes[:0]
	defer clear(changes) // they point into the batch
	if len(changes) == 0 {
		return nil
	}
	s := a.Stores.Numbered(tenant)
	if s == nil {
		return nil
	}
	shards := a.ShardFilter(s)
	if changes[0].Op.OnDatabase() {
		shards &= Scope(&changes[0])
	}
	if s != a.store {
		a.store, a.tx = s, s.NewTx(replay.Pacer{})
	}
	a.places = a.places[:0]
	for i := range changes {
		a.places = append(a.places, s.Place(changes[i].Key))
	}
	defer clear(a.places)
	s.Prefetch(changes[0].DB, a.places)
	return a.tx.Replay(shards, func() error {
		for i := range changes {
			a.tx.Prepare(0, a.places[i:i+1])
			if err := a.apply(&changes[i]); err != nil {
				return err
			}
		}
		if a.Applied != nil {
			a.Applied(s, a.tx.Locked(), changes)
		}
		return nil
	})
}

func (a *Applier) apply(c *store.Change) error {
	if a.Divert != nil && a.Divert(a.tx, c) {
		return nil
	}
	if c.Op != store.OpDefine {
		replay.Apply(a.tx, c)
		return nil
	}
	sort, err := a.store.Sort(string(c.Field))
	if err != nil || sort.Shared && !a.Shared {
		return err
	}
	return sort.Restore(a.tx, string(c.Key), c.Value)
}

// Wipe empties the selected shards of every tenant.
func Wipe(stores Stores, filter ShardFilter) {
	for _, s := range stores.All() {
		if shards := filter(s); shards != 0 {
			tx := s.NewTx(replay.Pacer{})
			_ = tx.Replay(shards, func() error { tx.Wipe(); return nil })
		}
	}
}
