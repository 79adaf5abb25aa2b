package batch

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"gridis/store"
	"gridis/store/replay"
)

// Catalog is the latest value of every shared definition: tenants, users,
// keysets and code. They are installed before any keys, so that logins work
// during a load and indexes grow along with their keys.
type Catalog struct {
	stores  Stores
	tenants map[uint64]map[definitionKey]definition
	serial  uint64
}

type definitionKey struct{ sort, name string }

type definition struct {
	definitionKey
	value  []byte
	serial uint64 // a definition may need those that came before it
}

// NewCatalog returns an empty catalog.
func NewCatalog(stores Stores) *Catalog {
	return &Catalog{stores: stores, tenants: map[uint64]map[definitionKey]definition{}}
}

// Note takes in a batch's shared definitions, and returns the highest database that its other changes use.
func (cat *Catalog) Note(batch []byte) (highestDB int, err error) {
	// The default tenant's store has every sort of definition.
	sorts := cat.stores.Numbered(0)
	r := Read(batch)
	for number, more := r.NextTransaction(); more; number, more = r.NextTransaction() {
		for c := (store.Change{}); r.NextChange(&c); {
			if c.Op == store.OpSwap {
				highestDB = max(highestDB, c.DB, int(c.N))
			} else if c.Op != store.OpDefine {
				highestDB = max(highestDB, c.DB)
			} else if sort, err := sorts.Sort(string(c.Field)); err != nil {
				return 0, err
			} else if sort.Shared {
				cat.set(number, definitionKey{sort.Name, string(c.Key)}, c.Value)
			}
		}
	}
	return highestDB, r.Err()
}

func (cat *Catalog) set(tenant uint64, t definitionKey, value []byte) {
	if len(value) == 0 {
		delete(cat.tenants[tenant], t)
		return
	}
	if cat.tenants[tenant] == nil {
		cat.tenants[tenant] = map[definitionKey]definition{}
	}
	cat.serial++
	cat.tenants[tenant][t] = definition{t, bytes.Clone(value), cat.serial}
}

func (cat *Catalog) inOrder(tenant uint64) []definition {
	return slices.SortedFunc(maps.Values(cat.tenants[tenant]), func(a, b definition) int { return cmp.Compare(a.serial, b.serial) })
}

// Encode returns a batch from which Note makes the same catalog.
func (cat *Catalog) Encode() []byte {
	var w Writer
	for _, tenant := range slices.Sorted(maps.Keys(cat.tenants)) {
		w.Begin(tenant)
		for _, d := range cat.inOrder(tenant) {
			w.Add(&store.Change{Op: store.OpDefine, Field: []byte(d.sort), Key: []byte(d.name), Value: d.value})
		}
		w.End()
	}
	return w.Bytes
}

// Install makes the stores' shared definitions the catalog's, touching only those that differ.
func (cat *Catalog) Install() error {
	if err := cat.installIn(cat.stores.Numbered(0)); err != nil {
		return err
	}
	for _, s := range cat.stores.All()[1:] {
		if err := cat.installIn(s); err != nil {
			return err
		}
	}
	return nil
}

// Values lists a tenant's definitions of one sort, in no order.
func (cat *Catalog) Values(tenant uint64, sort string) (values [][]byte) {
	for key, d := range cat.tenants[tenant] {
		if key.sort == sort {
			values = append(values, d.value)
		}
	}
	return values
}

// Prune forgets the definitions of tenants that have been dropped.
func (cat *Catalog) Prune(isDropped func(tenant uint64) bool) {
	maps.DeleteFunc(cat.tenants, func(tenant uint64, _ map[definitionKey]definition) bool { return isDropped(tenant) })
}

// installIn is Install for one store.
func (cat *Catalog) installIn(s *store.Store) error {
	wanted := cat.inOrder(s.Number())
	tx := s.NewTx(replay.Pacer{})
	return tx.Replay(store.AllShards, func() error {
		for _, sort := range s.Sorts() {
			if sort.Shared {
				if err := install(tx, sort, wanted); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func install(tx *store.Tx, sort store.Sort, wanted []definition) error {
	present := maps.Collect(sort.Stored())
	for _, d := range wanted {
		if d.sort != sort.Name {
			continue
		}
		if !bytes.Equal(present[d.name], d.value) {
			if err := sort.Restore(tx, d.name, d.value); err != nil {
				return err
			}
		}
		delete(present, d.name)
	}
	for name := range present {
		if err := sort.Restore(tx, name, nil); err != nil {
			return err
		}
	}
	return nil
}
