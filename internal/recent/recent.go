// Package recent keeps the latest entries of a log, within a number of entries and of bytes.
package recent

import (
	"slices"
	"sync/atomic"
)

// Entry knows the memory that it holds.
type Entry interface{ Bytes() int64 }

// List is empty and unbounded when zero. Only Bytes is safe for concurrent use.
type List[E Entry] struct {
	entries  []E // oldest first
	bytes    atomic.Int64
	maxBytes int64
}

// Bytes is the sum over the entries.
func (l *List[E]) Bytes() int64 { return l.bytes.Load() }

// Oldest lists the entries, oldest first. The slice is good until the next change.
func (l *List[E]) Oldest() []E { return l.entries }

// Newest is a copy of the entries, newest first.
func (l *List[E]) Newest() []E {
	entries := slices.Clone(l.entries)
	slices.Reverse(entries)
	return entries
}

// Add appends an entry, and keeps at most maxEntries.
func (l *List[E]) Add(e E, maxEntries int) {
	l.entries = append(l.entries, e)
	l.bytes.Add(e.Bytes())
	l.Trim(maxEntries)
}

// Remove takes out the entry at a place in Oldest.
func (l *List[E]) Remove(at int) {
	l.bytes.Add(-l.entries[at].Bytes())
	l.entries = slices.Delete(l.entries, at, at+1)
}

// SetMaxBytes bounds Bytes, or with 0 does not.
func (l *List[E]) SetMaxBytes(bytes int64) {
	l.maxBytes = bytes
	l.Trim(len(l.entries))
}

// Trim drops the oldest entries, until at most maxEntries are left and they fit.
func (l *List[E]) Trim(maxEntries int) {
	for len(l.entries) > maxEntries || l.maxBytes != 0 && l.Bytes() > l.maxBytes {
		l.bytes.Add(-l.entries[0].Bytes())
		clear(l.entries[:1])
		l.entries = l.entries[1:]
	}
	if len(l.entries) == 0 {
		l.entries = nil
	}
}
