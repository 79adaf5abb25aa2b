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

// A definition never changes once it is on a shelf.
type definition interface {
	comparable
	encode() []byte
	bytes() int64
}

// shelf is one sort of definition, by name. It implements store.Definitions.
// A change needs every shard, and a lookup any one.
type shelf[T definition] struct {
	sort   string
	decode func(name string, value []byte) (T, error)
	// swapped, if not nil, hears of every change. Either value may be zero.
	swapped func(old, item T)

	items map[string]T
	bytes atomic.Int64
	mu    sync.Mutex // for readers that hold no shard
}

func (s *shelf[T]) names() []string { return slices.Sorted(maps.Keys(s.items)) }

func (s *shelf[T]) put(tx *store.Tx, name string, item T) {
	tx.Define(s.sort, name, item.encode())
	s.replace(tx, name, item)
}

func (s *shelf[T]) remove(tx *store.Tx, name string) {
	var none T
	tx.Undefine(s.sort, name)
	s.replace(tx, name, none)
}

func (s *shelf[T]) clear(tx *store.Tx) {
	for name := range s.items {
		s.remove(tx, name)
		tx.Work(1)
	}
}

func (s *shelf[T]) replace(tx *store.Tx, name string, item T) {
	old := s.swap(name, item)
	if tx.Undoable() {
		tx.OnUndo(0, func() { s.swap(name, old) })
	}
}

func (s *shelf[T]) swap(name string, item T) (old T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var none T
	if old = s.items[name]; old != none {
		s.bytes.Add(-old.bytes())
		delete(s.items, name)
	}
	if item != none {
		if s.items == nil {
			s.items = map[string]T{}
		}
		s.bytes.Add(item.bytes())
		s.items[name] = item
	}
	if s.swapped != nil {
		s.swapped(old, item)
	}
	return old
}

// Restore implements store.Definitions.
func (s *shelf[T]) Restore(tx *store.Tx, name string, value []byte) (err error) {
	var item T
	if len(value) > 0 {
		if item, err = s.decode(name, value); err != nil {
			return fmt.Errorf("restoring %s '%s': %w", s.sort, name, err)
		}
	}
	s.replace(tx, name, item)
	return nil
}

// Stored implements store.Definitions.
func (s *shelf[T]) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		s.mu.Lock()
		items := maps.Clone(s.items)
		s.mu.Unlock()
		for name, item := range items {
			if !yield(name, item.encode()) {
				return
			}
		}
	}
}
