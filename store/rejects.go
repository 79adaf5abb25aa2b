package store

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// rejects is the stored definitions that could not be restored. Failing would stop every member at every start,
// so they are left out of use instead. They stay in snapshots, for a version that can read them, until their names are defined again.
type rejects struct {
	used   atomic.Bool // spares Define the mutex
	mu     sync.Mutex
	values map[definitionKey][]byte
}

type definitionKey struct{ sort, name string }

// Restore is that of the Definitions, except that it sets aside one that fails or panics.
func (s Sort) Restore(tx *Tx, name string, value []byte) error {
	if s.Essential {
		return s.Definitions.Restore(tx, name, value)
	}
	s.rejects.forget(tx, definitionKey{s.Name, name})
	if err := s.tryRestore(tx, name, value); err != nil && len(value) > 0 {
		tx.store.Logger().Error("a stored definition cannot be loaded, and is out of use until it is defined again",
			"tenant-number", tx.store.Number(), "sort", s.Name, "name", name, "error", err)
		_ = s.tryRestore(tx, name, nil) // a server that starts from a snapshot has no earlier value either
		s.rejects.put(definitionKey{s.Name, name}, bytes.Clone(value))
	}
	return nil
}

func (s Sort) tryRestore(tx *Tx, name string, value []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return s.Definitions.Restore(tx, name, value)
}

// Stored is that of the Definitions, with those that Restore has set aside.
func (s Sort) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		rejected := s.rejects.of(s.Name)
		for name, value := range s.Definitions.Stored() {
			if rejected[name] == nil && !yield(name, value) {
				return
			}
		}
		maps.All(rejected)(yield)
	}
}

func (r *rejects) put(t definitionKey, value []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil {
		r.values = map[definitionKey][]byte{}
	}
	r.values[t] = value
	r.used.Store(true)
}

func (r *rejects) forget(tx *Tx, t definitionKey) {
	if !r.used.Load() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if value, found := r.values[t]; found && tx.Undoable() {
		tx.OnUndo(0, func() { r.put(t, value) })
	}
	delete(r.values, t)
}

func (r *rejects) wipe(sort string, shards Shards) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.values, func(t definitionKey, _ []byte) bool { return t.sort == sort && shards.Covers(ShardOf([]byte(t.name))) })
}

func (r *rejects) of(sort string) map[string][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	values := map[string][]byte{}
	for t, value := range r.values {
		if t.sort == sort {
			values[t.name] = value
		}
	}
	return values
}
