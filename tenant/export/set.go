package export

import (
	"slices"
	"sync"
	"time"

	"gridis/store"
)

// Set is a tenant's exports on this member. It is safe for concurrent use, and empty when zero.
type Set struct {
	mu  sync.Mutex
	all []entry
}

type entry struct {
	id     string
	shards store.Shards
	*Export
}

// Begin starts this member's share of the copy that has an ID, in some locked shards. mayHaveTimedHashes is as their sizes
// say. hold is told of the memory that the copy holds, which it may refuse, and last of 0.
func (s *Set) Begin(tx *store.Tx, id string, shards store.Shards, options Options, mayHaveTimedHashes bool, hold func(bytes int) bool) {
	x := begin(tx, shards, options, mayHaveTimedHashes, hold)
	s.mu.Lock()
	defer s.mu.Unlock()
	x.idle = time.AfterFunc(idleLimit, func() { s.end(func(e entry) bool { return e.Export == x }) })
	s.all = append(s.all, entry{id, shards, x})
}

// Find returns the share that was last begun with these arguments.
func (s *Set) Find(id string, shards store.Shards) (*Export, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range slices.Backward(s.all) {
		if e.id == id && e.shards == shards {
			return e.Export, nil
		}
	}
	return nil, errLost
}

// End frees what this member has of a copy. The caller must hold no shard.
func (s *Set) End(id string) { s.end(func(e entry) bool { return e.id == id }) }

// Close is End for every copy.
func (s *Set) Close() { s.end(func(entry) bool { return true }) }

func (s *Set) end(chosen func(entry) bool) {
	s.mu.Lock()
	before := slices.Clone(s.all)
	s.all = slices.DeleteFunc(s.all, chosen)
	s.mu.Unlock()
	for _, e := range before {
		if chosen(e) {
			e.close()
		}
	}
}
