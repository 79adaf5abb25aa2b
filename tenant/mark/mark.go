// Package mark keeps small records that are stored with a shard's keys, and change in the same transactions.
// Replication notes in them how far a copy has come, and who is filling the staged databases.
package mark

import (
	"bytes"
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"gridis/store"
)

// Sort is that of the marks' definitions.
const Sort = "mark"

// Set is a tenant's marks. A name starts with the store.Tag of a shard, whose lock a change needs. The zero Set is empty.
type Set struct {
	count atomic.Int32

	mu    sync.Mutex
	marks map[string]Mark
}

// Mark is a value, which is never changed in place, and when this member last saw it put.
type Mark struct {
	Value []byte
	Put   time.Time
}

// Any reports whether there are any. It takes no lock.
func (s *Set) Any() bool { return s.count.Load() > 0 }

// Get returns a zero Mark if there is none.
func (s *Set) Get(name string) Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.marks[name]
}

// Put sets a mark, or with an empty value removes it.
func (s *Set) Put(tx *store.Tx, name string, value []byte) {
	tx.Define(Sort, name, value)
	_ = s.Restore(tx, name, value) // it cannot fail
}

// Restore implements store.Definitions.
func (s *Set) Restore(tx *store.Tx, name string, value []byte) error {
	if tx.Undoable() {
		old := s.Get(name)
		tx.OnUndo(0, func() { s.replace(name, old) })
	}
	s.replace(name, Mark{bytes.Clone(value), time.Now()})
	return nil
}

func (s *Set) replace(name string, m Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.marks == nil {
		s.marks = map[string]Mark{}
	}
	s.marks[name] = m
	if len(m.Value) == 0 {
		delete(s.marks, name)
	}
	s.count.Store(int32(len(s.marks)))
}

func (s *Set) values() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := map[string][]byte{}
	for name, m := range s.marks {
		values[name] = m.Value
	}
	return values
}

// KeptIn is for the Keep of the store that the marks belong to.
func (s *Set) KeptIn(data *store.Store) store.Sort {
	return store.Sort{Name: Sort, Essential: true, Definitions: stored{s, data}, Wipe: func(tx *store.Tx) {
		for name := range s.values() {
			if tx.Locked().Covers(store.ShardOf([]byte(name))) {
				s.replace(name, Mark{})
			}
		}
	}}
}

// stored implements store.Definitions.
type stored struct {
	*Set
	data *store.Store
}

func (s stored) Stored() iter.Seq2[string, []byte] {
	var values map[string][]byte
	// A transaction that has just removed the last mark may yet be undone, so even none is worth the locks, once there have been any.
	s.mu.Lock()
	used := s.marks != nil
	s.mu.Unlock()
	if used {
		s.data.Settled(func() { values = s.values() })
	}
	return maps.All(values)
}
