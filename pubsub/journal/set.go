package journal

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/pubsub/event"
	"gridis/store"
)

// Set is one tenant's journals, by name. A name has neither '#' nor '<'.
type Set struct {
	// IDs also serves the events that no journal keeps.
	IDs event.IDs

	store    *store.Store
	mu       sync.Mutex
	journals map[string]*journal
	watches  map[string]map[*watch]struct{}
	latest   *store.Commit
	bytes    atomic.Int64
	maxBytes int64
}

// NewSet returns an empty Set.
func NewSet(data *store.Store) *Set {
	return &Set{store: data, journals: map[string]*journal{}, watches: map[string]map[*watch]struct{}{}}
}

// Bytes is the memory that the journals hold.
func (s *Set) Bytes() int64 { return s.bytes.Load() }

// SetMaxBytes bounds Bytes, or with 0 does not. Past that, the largest journal drops its oldest entries, whatever its own limit.
func (s *Set) SetMaxBytes(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxBytes = bytes
	s.fit()
}

func (s *Set) fit() {
	for s.maxBytes != 0 && s.Bytes() > s.maxBytes {
		largest := slices.MaxFunc(slices.Collect(maps.Values(s.journals)), func(a, b *journal) int { return a.bytes - b.bytes })
		if largest.bytes == 0 {
			return
		}
		// It drops more than it must, so that the search is rare.
		before := largest.memory()
		largest.trimTo(largest.bytes - largest.bytes/64 - 1)
		s.bytes.Add(largest.memory() - before)
	}
}

// Provide makes or resizes a journal that every tenant has.
func (s *Set) Provide(name string, limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resize(name, limit, 0)
	s.journals[name].provided = true
}

// Resize makes or resizes a journal, or with a limit of 0 drops it, if tx commits. It needs every shard locked.
func (s *Set) Resize(tx *store.Tx, name string, limit int) {
	if limit == 0 {
		tx.Undefine(HeaderSort, name)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	origin := int64(s.IDs.Next(tx.Now(), 0))
	// One that tx has dropped is still here, but its cursors must find a gap in the next.
	if j := s.journals[name]; j != nil && !tx.Undefined(HeaderSort, name) {
		origin = j.origin
	}
	tx.Define(HeaderSort, name, header(limit, origin))
}

// Append adds an entry, whose body is not empty, if tx commits. It needs the ID's shard locked.
func (*Set) Append(tx *store.Tx, name string, e Entry) {
	tx.Define(Sort, recordName(name, entryMark, e.ID), e.Body)
}

// Read carries out a committed transaction's calls of Resize and Append, under its locks.
// Readers of the journals see all of them or none.
func (s *Set) Read(changes []store.Change, commit *store.Commit) {
	locked := false
	for i := range changes {
		if c := &changes[i]; c.Op == store.OpDefine && (string(c.Field) == Sort || string(c.Field) == HeaderSort) {
			if !locked {
				s.mu.Lock()
				defer s.mu.Unlock()
				locked = true
				if !s.store.Shared() {
					s.latest = s.latest.Later(commit)
				}
			}
			apply := s.apply
			if string(c.Field) == HeaderSort {
				apply = s.applyHeader
			}
			_ = apply(string(c.Key), c.Value) // our own records are sound
		}
	}
}

// resize keeps the origin of a journal that exists.
func (s *Set) resize(name string, limit int, origin int64) {
	if s.journals[name] == nil {
		s.journals[name] = &journal{origin: origin}
		s.bytes.Add(s.journals[name].memory())
	}
	s.change(name, func(j *journal) {
		j.limit = limit
		j.trimTo(limit)
	})
}

func (s *Set) drop(name string) {
	s.bytes.Add(-s.journals[name].memory())
	delete(s.journals, name)
	s.wake(name)
}

// change passes over a journal that is missing: a snapshot may already lack one that the log drops later.
func (s *Set) change(name string, edit func(*journal)) {
	if j := s.journals[name]; j != nil {
		before := j.memory()
		edit(j)
		s.bytes.Add(j.memory() - before)
		s.fit()
		s.wake(name)
	}
}

// NewLone returns a Set of one journal that belongs to no tenant, and is filled by Add.
func NewLone(name string, limit int) *Set {
	s := NewSet(nil)
	s.resize(name, limit, 1)
	return s
}

// Add appends an entry to a lone journal, unless it has had it.
func (s *Set) Add(name string, e Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.change(name, func(j *journal) { j.append(e) })
}
