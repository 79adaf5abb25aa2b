package scripting

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// A definition never changes once it is in a registry.
type definition interface {
	comparable
	encode() []byte
	bytes() int64
}

// registry is one sort of definition, by name. It implements store.Definitions.
// A change needs every shard, and a lookup any one.
type registry[T definition] struct {
	sort   string
	decode func(name string, value []byte) (T, error)
	// swapped, if not nil, hears of every change. Either value may be zero.
	swapped func(old, item T)

	items map[string]T
	bytes atomic.Int64
	mu    sync.Mutex // for readers that hold no shard
}

// sorted lists the definitions by name.
func (r *registry[T]) sorted() (all []T) {
	for _, name := range slices.Sorted(maps.Keys(r.items)) {
		all = append(all, r.items[name])
	}
	return all
}

func (r *registry[T]) put(tx *store.Tx, name string, item T) {
	tx.Define(r.sort, name, item.encode())
	r.replace(tx, name, item)
}

func (r *registry[T]) remove(tx *store.Tx, name string) {
	var none T
	tx.Undefine(r.sort, name)
	r.replace(tx, name, none)
}

func (r *registry[T]) clear(tx *store.Tx) {
	for name := range r.items {
		r.remove(tx, name)
		tx.Work(1)
	}
}

func (r *registry[T]) replace(tx *store.Tx, name string, item T) {
	old := r.swap(name, item)
	if tx.Undoable() {
		tx.OnUndo(0, func() { r.swap(name, old) })
	}
}

func (r *registry[T]) swap(name string, item T) (old T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var none T
	if old = r.items[name]; old != none {
		r.bytes.Add(-old.bytes())
		delete(r.items, name)
	}
	if item != none {
		if r.items == nil {
			r.items = map[string]T{}
		}
		r.bytes.Add(item.bytes())
		r.items[name] = item
	}
	if r.swapped != nil {
		r.swapped(old, item)
	}
	return old
}

// Restore implements store.Definitions.
func (r *registry[T]) Restore(tx *store.Tx, name string, value []byte) (err error) {
	var item T
	if len(value) > 0 {
		if item, err = r.decode(name, value); err != nil {
			return fmt.Errorf("restoring %s '%s': %w", r.sort, name, err)
		}
	}
	r.replace(tx, name, item)
	return nil
}

// Stored implements store.Definitions.
func (r *registry[T]) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		r.mu.Lock()
		items := maps.Clone(r.items)
		r.mu.Unlock()
		for name, item := range items {
			if !yield(name, item.encode()) {
				return
			}
		}
	}
}
