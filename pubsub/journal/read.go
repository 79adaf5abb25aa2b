package journal

import (
	"cmp"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"gridis/pubsub/event"
	"gridis/store"
)

// Page is some of the entries that follow a cursor.
type Page struct {
	// Start is the concrete place before the first entry.
	Start   Cursor
	Entries []Entry
	// More says that other entries may follow the last.
	More bool
	// Gap says that entries which followed the cursor given are lost.
	Gap bool
	// Shards is those whose lanes it was read from.
	Shards store.Shards
}

// Merge adds a page of other lanes, from the same cursor. It leaves out the entries that might overtake one that neither has.
func (p *Page) Merge(other Page) {
	end := min(p.end(), other.end())
	for i := range other.Shards.All() {
		p.Start.passed[i] = other.Start.passed[i]
	}
	p.Entries, p.Gap, p.Shards = append(p.Entries, other.Entries...), p.Gap || other.Gap, p.Shards|other.Shards
	p.Entries, p.More = slices.DeleteFunc(p.Entries, func(e Entry) bool { return e.ID > end }), p.More || other.More
	slices.SortFunc(p.Entries, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
}

// end is the ID up to which the page has all the entries of its lanes.
func (p *Page) end() event.ID {
	if !p.More {
		return math.MaxInt64
	}
	return p.Entries[len(p.Entries)-1].ID
}

// Latest must succeed before the pages read so far are shown. With a store.SharedLog, that is up to their locks.
func (s *Set) Latest() *store.Commit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

// Page finds up to count entries in some shards' lanes, or reports false if there is no such journal.
func (s *Set) Page(tx *store.Tx, name string, from Cursor, shards store.Shards, count int) (Page, bool) {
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
	p := Page{Start: j.resolve(from), Shards: shards}
	if p.Start.origin != j.origin {
		p.Start, p.Gap = j.resolve(Oldest), true
	}
	var runs [store.ShardCount]run
	for i := range shards.All() {
		l := &j.lanes[i]
		var known bool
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
	p.More = len(p.Entries) == count
	return p, true
}

func (j *journal) resolve(c Cursor) Cursor {
	if c.word == "" {
		return c
	}
	resolved := Cursor{origin: j.origin}
	for i := range j.lanes {
		resolved.passed[i] = j.lanes[i].floor
		if c.word == Now.word {
			resolved.passed[i] = j.lanes[i].last
		}
	}
	return resolved
}

func (j *journal) goesPast(c Cursor, shards store.Shards) bool {
	for i := range shards.All() {
		if j.lanes[i].last != c.passed[i] {
			return true
		}
	}
	return j.origin != c.origin
}

type watch struct{ wake func() }

// Watch calls wake, which must not wait, once from is not the end of some shards' lanes. stop forgets it.
func (s *Set) Watch(name string, from Cursor, shards store.Shards, wake func()) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := s.journals[name]; j == nil || j.goesPast(from, shards) {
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
