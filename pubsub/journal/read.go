package journal

import (
	"github.com/zeebo/xxh3"

	"gridis/store"
)

// Page is some of the entries that follow a cursor.
type Page struct {
	// Start is the concrete place before the first entry.
	Start   Cursor
	Entries []Entry
	// Gap says that entries which followed the cursor given are lost.
	Gap bool
	// Commit must succeed before any of this is shown.
	Commit *store.Commit
}

// Page finds up to count entries, or reports false if there is no such journal.
func (s *Set) Page(tx *store.Tx, name string, from Cursor, count int) (Page, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.journals[name]
	if j == nil {
		return Page{}, false
	}
	if j.provided {
		// It lasts as long as the tenant's data does, and so does the seed, which must stay secret.
		j.origin = int64(xxh3.HashSeed(nil, tx.Seed()) >> 44)
	}
	p := Page{Start: j.resolve(from), Commit: s.latest}
	if p.Start.origin != j.origin {
		p.Start, p.Gap = j.resolve(Oldest), true
	}
	var runs [store.ShardCount]run
	for i := range j.lanes {
		l, known := &j.lanes[i], false
		if runs[i], known = l.after(p.Start.passed[i]); !known {
			runs[i], p.Start.passed[i], p.Gap = l.run, l.floor, true
		}
	}
	for len(p.Entries) < count {
		first := earliest(func(i int) *run { return &runs[i] })
		if first < 0 {
			break
		}
		p.Entries = append(p.Entries, runs[first].take())
	}
	return p, true
}

func (j *journal) resolve(c Cursor) Cursor {
	if c.word == "" {
		return c
	}
	resolved := Cursor{origin: j.origin}
	for i := range j.lanes {
		if resolved.passed[i] = j.lanes[i].floor; c.word == Now.word {
			resolved.passed[i] = j.lanes[i].last
		}
	}
	return resolved
}

type watch struct{ wake func() }

// Watch calls wake, which must not wait, once from is not the end of the journal. stop forgets it.
func (s *Set) Watch(name string, from Cursor, wake func()) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := s.journals[name]; j == nil || j.resolve(Now) != from {
		wake()
		return func() {}
	}
	w := &watch{wake}
	if s.watches[name] == nil {
		s.watches[name] = map[*watch]struct{}{}
	}
	s.watches[name][w] = struct{}{}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watches[name], w)
	}
}

func (s *Set) wake(name string) {
	if watches := s.watches[name]; watches != nil {
		delete(s.watches, name)
		for w := range watches {
			w.wake()
		}
	}
}
