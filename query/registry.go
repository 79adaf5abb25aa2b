// Package query is keysets: families of keys that are found by example.
//
// A Registry holds a tenant's keysets, and observes its transactions in order to
// keep indexes, apply expiry policies and tell a Listener of changed entries.
// A Search plans and runs one query, a shard at a time and in short steps.
package query

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/store"
	"gridis/store/ledger"
)

// Sort is the sort of a keyset's definition in change records.
const Sort = "keyset"

// Registry is a tenant's keysets, and a store.Definitions. The zero Registry has none.
// Any goroutine may read it, and a change needs every lock and no open savepoint.
type Registry struct {
	UIDs pattern.UIDs

	catalog  atomic.Pointer[catalog] // nil if there are no keysets
	unbuilt  atomic.Uint32           // the Shards that some index has yet to cover
	claims   ledger.Ledger
	listener Listener
	memory   Memory
}

// catalog never changes.
type catalog struct {
	all, expiring []*Keyset // by name
	constrained   []constrained
	renewsOnRead  bool
	bytes         int64
}

func newCatalog(all []*Keyset) *catalog {
	if len(all) == 0 {
		return nil
	}
	c := &catalog{all: all, constrained: constraintsOf(all)}
	for _, k := range all {
		c.bytes += k.bytes()
		if k.Expiry.Milliseconds != 0 {
			c.expiring = append(c.expiring, k)
			c.renewsOnRead = c.renewsOnRead || k.Expiry.RenewedBy&Reading != 0
		}
	}
	return c
}

// All lists the keysets by name. The list must not be changed.
func (r *Registry) All() []*Keyset {
	if c := r.catalog.Load(); c != nil {
		return c.all
	}
	return nil
}

// Bytes is the memory that the definitions and the claims hold. The indexes' items count in their shards.
func (r *Registry) Bytes() int64 {
	if c := r.catalog.Load(); c != nil {
		return c.bytes + r.claims.Bytes()
	}
	return r.claims.Bytes()
}

// Named finds a keyset by its name.
func (r *Registry) Named(name string) (*Keyset, error) {
	all := r.All()
	if at, found := position(all, name); found {
		return all[at], nil
	}
	return nil, fmt.Errorf("no such keyset '%.64s'", name)
}

// SchemaOf is nil unless there is such a keyset, and it has one.
func (r *Registry) SchemaOf(name string) *schema.Schema {
	all := r.All()
	if at, found := position(all, name); found {
		return all[at].Schema
	}
	return nil
}

// SearchIndex finds one by its name or an alias, or returns nil.
func (r *Registry) SearchIndex(name string) *Keyset {
	all := r.All()
	at, found := position(all, name)
	if !found || !all[at].IsSearchIndex() {
		at = slices.IndexFunc(all, func(k *Keyset) bool { return slices.Contains(k.Aliases, name) })
	}
	if at < 0 {
		return nil
	}
	return all[at]
}

// Resolve takes a keyset's name, or a pattern.
func (r *Registry) Resolve(word []byte) (*Keyset, error) {
	if !pattern.Is(word) {
		return r.Named(string(word))
	}
	p, err := pattern.Parse(string(word))
	if err != nil {
		return nil, err
	}
	return &Keyset{Definition: Definition{Pattern: p}}, nil
}

func position(all []*Keyset, name string) (at int, found bool) {
	return slices.BinarySearchFunc(all, name, func(k *Keyset, name string) int { return cmp.Compare(k.Name, name) })
}

// Check finds the faults of a definition that do not depend on the data.
func (r *Registry) Check(d *Definition) error {
	return cmp.Or(d.Check(), r.checkNewReferences(d), r.checkParents(d))
}

// Define creates or replaces a keyset. Indexes that it did not have start to build.
func (r *Registry) Define(tx *store.Tx, d Definition) error {
	if err := r.Check(&d); err != nil {
		return err
	}
	_, exists := position(r.All(), d.Name)
	if !exists && len(r.All()) >= MaxKeysets {
		return fmt.Errorf("a tenant can have %d keysets", MaxKeysets)
	}
	tx.Define(Sort, d.Name, d.encode())
	k := &Keyset{Definition: d}
	r.replace(tx, d.Name, k)
	if !exists {
		observerOf(tx).noteRedefined(k, Created)
	}
	return nil
}

// Drop forgets a keyset, and leaves its keys.
func (r *Registry) Drop(tx *store.Tx, k *Keyset) error {
	for _, children := range r.All() {
		if children != k && slices.ContainsFunc(children.References, func(r Reference) bool { return r.Keyset == k.Name && r.Constrains() }) {
			return fmt.Errorf("a constraint of the keyset '%s' refers to '%s': drop that first", children.Name, k.Name)
		}
	}
	tx.Undefine(Sort, k.Name)
	r.replace(tx, k.Name, nil)
	observerOf(tx).noteRedefined(k, Dropped)
	return nil
}

// Restore implements store.Definitions.
func (r *Registry) Restore(tx *store.Tx, name string, record []byte) error {
	if len(record) == 0 {
		r.replace(tx, name, nil)
		return nil
	}
	d, err := decodeDefinition(name, record)
	if err != nil {
		return fmt.Errorf("keyset %q: %w", name, err)
	}
	r.replace(tx, name, &Keyset{Definition: d})
	return nil
}

// Stored implements store.Definitions.
func (r *Registry) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, k := range r.All() {
			if !yield(k.Name, k.encode()) {
				return
			}
		}
	}
}

func (r *Registry) observe(tx *store.Tx) *observer {
	if tx.Observer() == nil {
		tx.Observe(func(tx *store.Tx) store.Observer { return &observer{registry: r, tx: tx} })
	}
	return observerOf(tx)
}

// replace gives a name to k, or with nil to nothing.
func (r *Registry) replace(tx *store.Tx, name string, k *Keyset) {
	r.observe(tx).settle()

	all := slices.Clone(r.All())
	at, found := position(all, name)
	var old []*index
	if found {
		old = all[at].indexes
		all = slices.Delete(all, at, at+1)
	}
	if k != nil {
		old = r.giveIndexes(tx, k, old)
		all = slices.Insert(all, at, k)
	}
	for _, x := range old {
		x.drop(tx)
	}
	r.catalog.Store(newCatalog(all))
	r.buildIfSmall(tx)
	if r.listener != nil {
		r.listener.Defined(tx, name, k)
	}
}
